find_package(LLVM 22.1 REQUIRED CONFIG)
# Linked statically, LLVM starts in less than half the time and needs nothing installed.
llvm_map_components_to_libnames(llvm_libraries
  orcjit jitlink instcombine scalaropts x86codegen x86desc x86info)

smelt_library(smelt_jit FOLDERS . ../codegen USES smelt_loops
  USES_PRIVATELY ${llvm_libraries} Threads::Threads)
target_include_directories(smelt_jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
