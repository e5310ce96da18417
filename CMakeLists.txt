cmake_minimum_required(VERSION 3.22)
project(smelt VERSION 0.1.0 LANGUAGES C CXX)

include(CMakeDependentOption)
include(GNUInstallDirs)

option(SMELT_BUILD_TOOLS "Build the command line" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(SMELT_BUILD_TESTS "Build the tests, examples and benchmarks"
  ${PROJECT_IS_TOP_LEVEL} SMELT_BUILD_TOOLS OFF)
option(SMELT_BUILD_PYTHON "Build the Python extension; pip turns it on" OFF)
option(SMELT_SANITIZE "With Clang: use AddressSanitizer and UBSan, and build the fuzzer" OFF)
option(SMELT_WERROR "Treat warnings as errors" OFF)
set(SMELT_PRIVATE_LIBRARIES "" CACHE PATH "The folder that tools/private-libraries has filled")
set(SMELT_SYSROOT "" CACHE PATH "An older system's root, for what is installed to link against")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The hot loops are generated at run time, so -O3 would only lengthen the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(SMELT_PRIVATE_LIBRARIES)
  set(absl_DIR ${SMELT_PRIVATE_LIBRARIES}/lib/cmake/absl)
else()
  message(STATUS "smelt's libraries will load the system's Abseil and protobuf; see docs/building.md")
endif()
find_package(absl REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_library(smelt_options INTERFACE)
target_include_directories(smelt_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/include)
target_compile_features(smelt_options INTERFACE cxx_std_20)
# Contraction would make the interpreter's bits depend on the host compiler.
target_compile_options(smelt_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare -ffp-contract=off
  -ffunction-sections -fdata-sections
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized> # False alarms in GCC 12.
  $<$<BOOL:${SMELT_WERROR}>:-Werror>)

if(SMELT_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
  # Debian's LLVM has no sanitizers, and its headers change their behaviour under them.
  set(is_checked "$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,smelt_jit>>")
  add_compile_options("$<${is_checked}:-fsanitize=address,undefined,fuzzer-no-link>"
    -fno-sanitize-recover=all -fno-sanitize=vptr,function -fno-sanitize-coverage=stack-depth)
  add_link_options(-fsanitize=address,undefined)
  add_compile_definitions(SMELT_SANITIZED)
endif()

# smelt_sources(TARGET folder...) adds the .cc files that lie directly in the folders.
# With CMAKE_UNITY_BUILD, each folder compiles as one file, in a third of the time.
function(smelt_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# smelt_library(NAME FOLDERS folder... [USES target...] [USES_PRIVATELY target...])
function(smelt_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;USES;USES_PRIVATELY" ${ARGN})
  add_library(${name} STATIC)
  smelt_sources(${name} ${ARG_FOLDERS})
  target_link_libraries(${name} PUBLIC smelt_options ${ARG_USES} PRIVATE ${ARG_USES_PRIVATELY})
endfunction()

add_subdirectory(ir)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(frontends)
add_subdirectory(tools/packaging)
if(SMELT_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(SMELT_BUILD_PYTHON)
  add_subdirectory(frontends/python)
endif()
if(SMELT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(docs/examples)
  add_subdirectory(tests)
endif()
