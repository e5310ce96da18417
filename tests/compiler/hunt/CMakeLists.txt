smelt_library(smelt_hunt FOLDERS . fast_reference USES smelt_compiler smelt_frontends smelt_runtime smelt_test_support)
target_compile_options(smelt_hunt PRIVATE -fopenmp-simd)

add_executable(hunt)
smelt_sources(hunt program)
target_link_libraries(hunt PRIVATE smelt_hunt smelt_frontends CLI11::CLI11 gpu_simulator)
target_compile_options(hunt PRIVATE -O0)
add_test(NAME Hunt.ASliceFindsNoMiscompile COMMAND hunt --slice --first 1000000 --count 400)
add_test(NAME Hunt.ASliceFindsNoneInLargePrograms COMMAND hunt --large --slice --first 1000000 --count 100)
# Its order has 16 strands, which must not be put under a flat axis of 48.
add_test(NAME Hunt.StepsStayNarrowUnderAFlatAxis COMMAND hunt --large --slice --first 12634 --count 1)
add_test(NAME Hunt.OneChunkOfOneRowIsVerified COMMAND hunt --large --slice --first 50146 --count 1)
add_test(NAME Hunt.ASliceFindsNoneOnTheGpu COMMAND hunt --cuda --first 2000000 --count 100)
