smelt_test(properties_test FOLDERS . USES smelt_compiler smelt_runtime smelt_test_support)
