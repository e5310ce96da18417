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
  orcjit jitlink instcombine scalaropts x86codegen x86desc x86info 
  aarch64codegen aarch64desc aarch64info nvptxcodegen nvptxdesc nvptxinfo)

if(SMELT_PRIVATE_LIBRARIES)
  # What LLVM asks for goes in statically too. It never calls Z3 here.
  get_target_property(needs LLVMSupport INTERFACE_LINK_LIBRARIES)
  list(FILTER needs EXCLUDE REGEX "libz3")
  list(TRANSFORM needs REPLACE "^zstd::.*" -l:libzstd.a)
  set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${needs}")
  find_library(SMELT_STATIC_ZLIB libz.a REQUIRED)
  set_target_properties(ZLIB::ZLIB PROPERTIES
    IMPORTED_LOCATION ${SMELT_STATIC_ZLIB} IMPORTED_LOCATION_RELEASE ${SMELT_STATIC_ZLIB})
endif()

smelt_library(smelt_jit FOLDERS . ../codegen USES smelt_loops
  USES_PRIVATELY ${llvm_libraries} Threads::Threads)
target_include_directories(smelt_jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
