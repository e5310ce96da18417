smelt_test(onnx_test FOLDERS .
  USES smelt_frontends smelt_onnx_messages smelt_compiler smelt_test_support)
target_compile_definitions(onnx_test PRIVATE SMELT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
