smelt_test(support_test FOLDERS . USES smelt_test_support)
