find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(nanobind CONFIG REQUIRED)

# smelt is linked in and exports nothing, so no other LLVM in the process can meet its own.
# What depends on Python's version is in the package nanobind-backend.
nanobind_add_module(smelt_python NOMINSIZE NB_SUPPRESS_WARNINGS BACKEND_MODULE nanobind_backend
  BACKEND_PYPI nanobind_backend)
smelt_sources(smelt_python binding)
target_link_libraries(smelt_python PRIVATE smelt_compiling_api smelt_shipped Python::NumPy)
target_link_options(smelt_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(smelt_python PROPERTIES OUTPUT_NAME _core)

install(TARGETS smelt_python DESTINATION smelt COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS smelt DESTINATION smelt/bin COMPONENT python EXCLUDE_FROM_ALL)
