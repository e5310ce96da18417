smelt_library(smelt_hunt FOLDERS . USES smelt_compiler smelt_runtime smelt_test_support)

add_executable(hunt program/hunt.cc)
target_link_libraries(hunt PRIVATE smelt_hunt smelt_frontends CLI11::CLI11 gpu_simulator)
target_compile_options(hunt PRIVATE -O0)
add_test(NAME Hunt.ASliceFindsNoMiscompile COMMAND hunt --first 1000000 --count 200)
add_test(NAME Hunt.ASliceFindsNoneOnTheGpu COMMAND hunt --cuda --first 2000000 --count 100)
