smelt_test(streaming_test FOLDERS . USES smelt_compiler smelt_test_support)
