find_program(SMELT_JSONSCHEMA jsonschema REQUIRED HINTS /usr/bin)
smelt_test(cli_test FOLDERS .
  USES smelt_frontends smelt_compiler smelt_test_support PkgConfig::httplib)
add_dependencies(cli_test
  smelt first first_in_c build_in_code train_logistic_regression scoring_service gpu_simulator)
target_compile_definitions(cli_test PRIVATE
  SMELT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  SMELT_JSONSCHEMA="${SMELT_JSONSCHEMA}"
  SMELT_SIMULATOR_DIR="$<TARGET_FILE_DIR:gpu_simulator>"
  SMELT_PROGRAM="$<TARGET_FILE:smelt>"
  SMELT_BUILT_EXAMPLES="$<TARGET_FILE_DIR:first>")
