smelt_test(frontends_test FOLDERS . USES smelt_data_files)
target_compile_definitions(frontends_test PRIVATE SMELT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
