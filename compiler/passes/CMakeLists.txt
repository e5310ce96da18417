smelt_library(smelt_passes FOLDERS . USES smelt_ir)
