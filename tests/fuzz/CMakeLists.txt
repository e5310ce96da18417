smelt_library(smelt_fuzz FOLDERS targets
  USES smelt_running_api USES_PRIVATELY smelt_hunt smelt_onnx_text smelt_data_files)
target_compile_definitions(smelt_fuzz PRIVATE SMELT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(smelt_fuzz PRIVATE -O0)

smelt_test(fuzz_test FOLDERS . USES smelt_fuzz)

# Every build compiles it, but only Clang has libFuzzer to link it with.
add_library(fuzz_entry OBJECT program/entry.cc)
target_link_libraries(fuzz_entry PUBLIC smelt_fuzz)
if(SMELT_SANITIZE)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_entry)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
