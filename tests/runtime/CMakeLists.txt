smelt_test(runtime_test FOLDERS . USES smelt_runtime)
