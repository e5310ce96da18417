smelt_library(smelt_onnx_text FOLDERS text
  USES smelt_frontends smelt_onnx_messages smelt_test_support GTest::gtest)
target_compile_options(smelt_onnx_text PRIVATE -O0)

smelt_test(onnx_test FOLDERS . USES smelt_onnx_text smelt_compiler)
target_compile_definitions(onnx_test PRIVATE SMELT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
