pkg_check_modules(xxhash REQUIRED libxxhash>=0.8)

smelt_library(smelt_runtime FOLDERS . files compiled_file cuda stream
  USES smelt_types Threads::Threads USES_PRIVATELY absl::cleanup ${CMAKE_DL_LIBS})
target_include_directories(smelt_runtime SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})

smelt_library(smelt_running_api FOLDERS api USES smelt_runtime absl::cleanup)
target_compile_definitions(smelt_running_api PRIVATE SMELT_VERSION="${PROJECT_VERSION}")
