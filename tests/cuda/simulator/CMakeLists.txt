# It stands in for the driver in a program that links it, or has its folder in LD_LIBRARY_PATH. With
# the real driver's folder there instead, a test that uses no controls runs on a real GPU.
add_library(gpu_simulator SHARED)
smelt_sources(gpu_simulator .)
target_link_libraries(gpu_simulator PRIVATE smelt_options absl::strings)
target_link_options(gpu_simulator INTERFACE LINKER:--no-as-needed,--enable-new-dtags)
set_target_properties(gpu_simulator PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
