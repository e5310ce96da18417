smelt_test(properties_test FOLDERS . USES smelt_hunt smelt_frontends gpu_simulator)
target_compile_definitions(properties_test PRIVATE SMELT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
