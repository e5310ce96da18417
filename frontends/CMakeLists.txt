find_package(nlohmann_json 3.11 REQUIRED)
# Debian's CMake package for libzip fails unless its command-line tools are installed too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

smelt_library(smelt_frontends FOLDERS files json npy
  USES smelt_ir
  USES_PRIVATELY absl::cleanup absl::flat_hash_map absl::flat_hash_set nlohmann_json::nlohmann_json
                 PkgConfig::libzip)
