foreach(part loops maths jit passes)
  add_subdirectory(${part})
endforeach()

smelt_library(smelt_compiler FOLDERS . kernel fusion reducers tree schedule lowering lines gpu streaming
  USES smelt_ir smelt_runtime USES_PRIVATELY smelt_passes smelt_maths smelt_jit)
