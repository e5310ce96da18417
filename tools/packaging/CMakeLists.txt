# The two shared libraries, and the ways to install and find them.

include(CMakePackageConfigHelpers)

# How everything that is installed is linked.
add_library(smelt_shipped INTERFACE)
target_link_options(smelt_shipped INTERFACE LINKER:--as-needed,--gc-sections)
add_library(smelt_old_glibc OBJECT EXCLUDE_FROM_ALL old_glibc.c)
if(SMELT_SYSROOT)
  # An old system's C++ runtime is too old, so that goes in too.
  target_link_options(smelt_shipped INTERFACE --sysroot=${SMELT_SYSROOT} -B${SMELT_SYSROOT}/usr/lib64
    -L${SMELT_SYSROOT}/usr/lib64 -L${SMELT_SYSROOT}/lib64 -static-libstdc++ -pthread LINKER:--icf=all)
  target_link_libraries(smelt_shipped INTERFACE $<TARGET_OBJECTS:smelt_old_glibc> dl rt)
  add_dependencies(smelt_shipped smelt_old_glibc)
endif()

# smelt_shared_library(FILE_NAME EXPORT_NAME api...) holds all of the static libraries `api`.
function(smelt_shared_library file_name export_name)
  set(target lib${file_name})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${target} SHARED ${objects})
  add_library(smelt::${export_name} ALIAS ${target})
  target_link_libraries(${target} PRIVATE ${ARGN} smelt_shipped)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
  # The pool's threads never end, so dlclose must leave their code in place.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports},-z,nodelete
    $<$<BOOL:${SMELT_SYSROOT}>:LINKER:-z,defs>)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file_name} EXPORT_NAME ${export_name} VERSION ${PROJECT_VERSION} SOVERSION 0
    LINKER_LANGUAGE CXX LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS ${target} EXPORT smelt INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

  # Relative to the file itself, so that any prefix will do.
  file(RELATIVE_PATH to_include
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(smelt.pc.in ${file_name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file_name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

smelt_shared_library(smelt smelt smelt_compiling_api smelt_running_api)
smelt_shared_library(smelt_runtime runtime smelt_running_api)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/smelt)
install(EXPORT smelt NAMESPACE smelt:: FILE smeltConfig.cmake DESTINATION ${config_folder})
write_basic_package_version_file(smeltConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/smeltConfigVersion.cmake DESTINATION ${config_folder})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/include/smelt TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The smelt project")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiler and executor for static computation graphs")
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The command line, both libraries and their headers.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
