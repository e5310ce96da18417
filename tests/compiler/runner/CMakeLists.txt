smelt_library(smelt_function_runner FOLDERS . USES smelt_jit smelt_runtime)
