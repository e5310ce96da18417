# It stands in for the driver: for a test that links it, or with its folder in LD_LIBRARY_PATH.
add_library(gpu_simulator SHARED)
smelt_sources(gpu_simulator .)
target_link_libraries(gpu_simulator PRIVATE smelt_options absl::strings)
set_target_properties(gpu_simulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
