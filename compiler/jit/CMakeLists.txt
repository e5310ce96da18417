# A request must name the minor version too, and can name only one.
if(NOT LLVM_DIR)
  find_package(LLVM 22.1 QUIET CONFIG)
endif()
if(NOT LLVM_DIR)
  find_package(LLVM 19.1 QUIET CONFIG)
endif()
find_package(LLVM REQUIRED CONFIG)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "smelt needs LLVM 19 or 22, and found ${LLVM_VERSION} in ${LLVM_DIR}")
endif()
message(STATUS "smelt uses LLVM ${LLVM_VERSION}")

# Linked statically, LLVM starts in less than half the time and needs nothing installed.
llvm_map_components_to_libnames(llvm_libraries
  orcjit jitlink instcombine scalaropts x86codegen x86desc x86info nvptxcodegen nvptxdesc nvptxinfo)

smelt_library(smelt_jit FOLDERS . ../codegen USES smelt_loops
  USES_PRIVATELY ${llvm_libraries} Threads::Threads)
target_include_directories(smelt_jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
