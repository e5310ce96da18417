smelt_library(smelt_test_support FOLDERS . USES smelt_ir)
