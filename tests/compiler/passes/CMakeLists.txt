smelt_test(passes_test FOLDERS . USES smelt_passes smelt_test_support)
