find_package(GTest REQUIRED)
include(GoogleTest)

# smelt_test(NAME FOLDERS folder... USES target...)
function(smelt_test name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;USES" ${ARGN})
  add_executable(${name})
  smelt_sources(${name} ${ARG_FOLDERS})
  target_link_libraries(${name} PRIVATE ${ARG_USES} GTest::gmock GTest::gtest_main)
  # GoogleTest's macros take three times as long to compile when optimised.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
