smelt_test(ir_test FOLDERS . USES smelt_test_support)
