smelt_test(cli_test FOLDERS . USES smelt_frontends)
add_dependencies(cli_test smelt train_logistic_regression)
target_compile_definitions(cli_test PRIVATE
  SMELT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  SMELT_PROGRAM="$<TARGET_FILE:smelt>"
  SMELT_TRAINING_EXAMPLE="$<TARGET_FILE:train_logistic_regression>")
