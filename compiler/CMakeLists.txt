file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

smelt_library(smelt_compiler FOLDERS . USES smelt_types USES_PRIVATELY smelt_jit)
