#ifndef SMELT_FRONTENDS_PYTHON_BINDING_STREAMS_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_STREAMS_H_

#include <nanobind/nanobind.h>

namespace smelt::python {

// Adds the classes Stream and State, which _stream.py wraps.
void DefineStreams(nanobind::module_& module);

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_STREAMS_H_
