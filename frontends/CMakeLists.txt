# Debian's CMake package for libzip fails unless its command-line tools are installed too.
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

smelt_library(smelt_frontends FOLDERS . json npy
  USES smelt_ir smelt_runtime
  USES_PRIVATELY absl::cleanup nlohmann_json::nlohmann_json PkgConfig::libzip)

smelt_library(smelt_compiling_api FOLDERS api USES smelt_frontends smelt_compiler smelt_running_api)
