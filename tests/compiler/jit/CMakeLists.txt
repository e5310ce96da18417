smelt_test(jit_test FOLDERS . USES smelt_function_runner)
