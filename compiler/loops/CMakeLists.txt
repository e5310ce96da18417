smelt_library(smelt_loops FOLDERS . USES smelt_types)
