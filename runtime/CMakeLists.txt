smelt_library(smelt_runtime FOLDERS . USES smelt_types Threads::Threads)
