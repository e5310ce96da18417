pkg_check_modules(xxhash REQUIRED libxxhash>=0.8)
pkg_check_modules(highway REQUIRED libhwy-contrib>=1.0.3)

smelt_library(smelt_runtime FOLDERS . code run sort threads files compiled_file cuda stream
  USES smelt_types Threads::Threads USES_PRIVATELY absl::cleanup ${CMAKE_DL_LIBS})
target_include_directories(smelt_runtime SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS} ${highway_INCLUDE_DIRS})
# Its plain loops are hot, and must be vectorised. Highway's tables of shuffles are local constants,
# which GCC would otherwise copy to the stack for each vector.
set_source_files_properties(sort/sort_lines.cc PROPERTIES COMPILE_OPTIONS "-O3;-fmerge-all-constants")

# The text of the one kernel that the runtime brings along, as a C++ string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cuda/strided_copy.ptx)
file(READ cuda/strided_copy.ptx ptx)
file(CONFIGURE OUTPUT generated/strided_copy.ptx.inc CONTENT "R\"(@ptx@)\"" @ONLY)
target_include_directories(smelt_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

smelt_library(smelt_running_api FOLDERS api USES smelt_runtime absl::cleanup)
target_compile_definitions(smelt_running_api PRIVATE SMELT_VERSION="${PROJECT_VERSION}")
