smelt_test(maths_test FOLDERS . USES smelt_maths smelt_function_runner)
