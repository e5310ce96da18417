# These see only the public headers and the shared libraries.
find_package(TBB REQUIRED)
find_package(LLVM REQUIRED CONFIG)

add_library(api_test_options INTERFACE)
target_link_libraries(api_test_options INTERFACE smelt_options)
target_compile_definitions(api_test_options INTERFACE SMELT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

smelt_test(running_api_test FOLDERS running USES api_test_options smelt::runtime TBB::tbb)
smelt_test(compiling_api_test FOLDERS compiling USES api_test_options smelt::smelt)

# LLVM comes first, so that its symbols would win.
smelt_test(other_llvm_test FOLDERS other_llvm USES api_test_options LLVM smelt::smelt)
target_include_directories(other_llvm_test SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})

# These replace malloc, or build programs without the sanitizers.
if(SMELT_SANITIZE)
  return()
endif()
smelt_test(process_test FOLDERS process USES api_test_options smelt::smelt)
add_test(NAME Packaging.ConsumersUseTheInstalledLibraries
  COMMAND ${PROJECT_SOURCE_DIR}/tests/api/consumer/installed ${PROJECT_BINARY_DIR} ${SMELT_PRIVATE_LIBRARIES})
find_program(SMELT_QEMU qemu-x86_64)
if(SMELT_QEMU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME Packaging.EachCpuPicksItsCode
    COMMAND ${PROJECT_SOURCE_DIR}/tests/api/consumer/emulated $<TARGET_FILE:smelt>)
endif()
