smelt_test(types_test FOLDERS . USES smelt_types)
