find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(test_conformance name)
  add_test(NAME Conformance.${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run.py
    $<TARGET_FILE:smelt> -- ${ARGN})
endfunction()
test_conformance(Compiled)
test_conformance(Interpreted --interpret)
test_conformance(OnTheSimulatedGpu --device cuda)
set_tests_properties(Conformance.OnTheSimulatedGpu PROPERTIES
  ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/cuda/simulator)
