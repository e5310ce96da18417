smelt_library(smelt_maths FOLDERS . USES smelt_loops smelt_ir)
