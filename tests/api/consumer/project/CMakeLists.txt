# A user's project. The scripts beside this folder copy it out of the checkout, with two examples.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)

if(SMELT_URL)
  include(FetchContent)
  FetchContent_Declare(smelt GIT_REPOSITORY ${SMELT_URL} GIT_TAG ${SMELT_COMMIT})
  FetchContent_MakeAvailable(smelt)
else()
  find_package(smelt 0.1 REQUIRED)
endif()

add_executable(first first.cc)
target_link_libraries(first PRIVATE smelt::smelt)
set_target_properties(first PROPERTIES CXX_STANDARD 17)

add_executable(first_in_c first_in_c.c)
target_link_libraries(first_in_c PRIVATE smelt::runtime)
