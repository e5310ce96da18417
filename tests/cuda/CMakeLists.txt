# The first runs on a real GPU too. The others use the simulator's controls.
smelt_test(gpu_kernels_test FOLDERS kernels USES smelt_hunt gpu_simulator)
smelt_test(gpu_simulated_test FOLDERS simulated USES smelt_hunt gpu_simulator)
smelt_test(gpu_runs_test FOLDERS runs USES api_test_options smelt::runtime gpu_simulator)

add_executable(save_gpu_cases EXCLUDE_FROM_ALL bundle/save_cases.cc)
target_link_libraries(save_gpu_cases PRIVATE smelt_hunt)
target_compile_options(save_gpu_cases PRIVATE -O0)

find_program(SMELT_PTXAS ptxas HINTS /usr/local/cuda/bin)
if(SMELT_PTXAS)
  file(GLOB graphs ../../docs/examples/*.json ../api/data/*.json)
  list(FILTER graphs EXCLUDE REGEX inputs.json$)
  add_test(NAME Ptx.AssemblesForTheExamples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/assemble.py
    --ptxas ${SMELT_PTXAS} $<TARGET_FILE:smelt> ${graphs})
  add_test(NAME Ptx.AssemblesForTheRuntimesCopy
    COMMAND ${SMELT_PTXAS} --gpu-name=sm_80 --output-file /dev/null
      ${PROJECT_SOURCE_DIR}/runtime/cuda/strided_copy.ptx)
endif()
