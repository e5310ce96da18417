#ifndef SMELT_FRONTENDS_PYTHON_BINDING_GPU_ARRAY_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_GPU_ARRAY_H_

#include <nanobind/nanobind.h>

#include "frontends/python/binding/errors.h"
#include "smelt/smelt.h"

namespace smelt::python {

// A smelt.GpuArray for an output, with any contents.
nb::object NewGpuArray(int32_t gpu, const smelt_port& port, nb::handle shape);

// Notes that work on it is under way in a stream, for its next user to wait for.
void MarkIfGpuArray(nb::handle value, intptr_t stream);

void DefineGpuArrays(nb::module_& module);

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_GPU_ARRAY_H_
