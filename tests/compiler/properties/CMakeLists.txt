smelt_test(properties_test FOLDERS . USES smelt_hunt gpu_simulator)
