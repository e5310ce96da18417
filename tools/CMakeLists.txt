find_package(CLI11 REQUIRED)

smelt_library(smelt_cli FOLDERS cli cli/stream
  USES smelt_compiling_api smelt_data_files nlohmann_json::nlohmann_json
  USES_PRIVATELY CLI11::CLI11 absl::cleanup)
# Parsing a command line takes no time, and optimising CLI11 takes a lot.
set_source_files_properties(cli/command_line.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(smelt smelt.cc)
target_link_libraries(smelt PRIVATE smelt_cli smelt_shipped)
set_target_properties(smelt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS smelt)

if(NOT SMELT_BUILD_TESTS)
  return()
endif()

add_executable(sweep bench/sweep.cc bench/problems.cc)
target_link_libraries(sweep PRIVATE smelt_compiling_api CLI11::CLI11 absl::str_format)
set_source_files_properties(bench/sweep.cc PROPERTIES COMPILE_OPTIONS -O0)

foreach(limit floor peak)
  add_executable(${limit} bench/${limit}.cc)
  target_link_libraries(${limit} PRIVATE smelt_compiling_api absl::str_format)
  target_compile_options(${limit} PRIVATE -O0)
endforeach()

add_executable(start_up bench/start_up.cc)
target_link_libraries(start_up PRIVATE smelt::runtime CLI11::CLI11)
target_compile_options(start_up PRIVATE -O0)
