smelt_library(smelt_types FOLDERS types
  USES absl::status absl::statusor absl::strings absl::str_format absl::span absl::inlined_vector
       absl::hash absl::function_ref)

smelt_library(smelt_ir FOLDERS . shapes rewrite composites derivatives interpreter tolerance
  USES smelt_types)
target_compile_options(smelt_ir PRIVATE -fopenmp-simd)
