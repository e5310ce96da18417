# Debian's CMake package for libzip fails unless its command-line tools are installed too.
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

add_subdirectory(onnx)

smelt_library(smelt_frontends FOLDERS . json npy onnx onnx/operators
  USES smelt_ir smelt_runtime
  USES_PRIVATELY absl::cleanup nlohmann_json::nlohmann_json PkgConfig::libzip smelt_onnx_messages)

smelt_library(smelt_compiling_api FOLDERS api USES smelt_frontends smelt_compiler smelt_running_api)
