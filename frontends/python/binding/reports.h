#ifndef SMELT_FRONTENDS_PYTHON_BINDING_REPORTS_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_REPORTS_H_

#include <nanobind/nanobind.h>

namespace smelt::python {

void DefineReports(nanobind::module_& module);

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_REPORTS_H_
