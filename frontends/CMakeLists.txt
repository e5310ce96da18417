add_subdirectory(onnx)

smelt_library(smelt_frontends FOLDERS . inputs json npy onnx onnx/operators text
  USES smelt_ir smelt_runtime
  USES_PRIVATELY absl::cleanup absl::random_distributions nlohmann_json::nlohmann_json smelt_onnx_messages)

smelt_library(smelt_compiling_api FOLDERS api report report/page
  USES smelt_frontends smelt_compiler smelt_running_api
  USES_PRIVATELY absl::cleanup nlohmann_json::nlohmann_json smelt_jit)
# An unoptimised floor would flatter everything.
set_source_files_properties(report/floor.cc PROPERTIES COMPILE_OPTIONS -O2)
# The compile cache tells builds apart by it.
target_link_options(smelt_compiling_api INTERFACE LINKER:--build-id)

# Only the command line reads these.
if(SMELT_BUILD_TOOLS)
  # Debian's CMake package for libzip fails unless its command-line tools are installed too.
  pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
  set(libzip PkgConfig::libzip)
  if(SMELT_PRIVATE_LIBRARIES)
    set(libzip ${SMELT_PRIVATE_LIBRARIES}/lib/libzip.a -l:libbz2.a -l:libz.a)
  endif()
  smelt_library(smelt_data_files FOLDERS data USES smelt_frontends USES_PRIVATELY absl::cleanup ${libzip})
  target_compile_definitions(smelt_data_files PRIVATE CSV_IO_NO_THREAD)
  # The CSV library cuts long names short on purpose.
  target_compile_options(smelt_data_files PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-truncation>)
endif()
