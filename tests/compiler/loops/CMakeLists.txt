smelt_test(loops_test FOLDERS . USES smelt_loops)
