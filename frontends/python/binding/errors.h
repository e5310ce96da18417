#ifndef SMELT_FRONTENDS_PYTHON_BINDING_ERRORS_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_ERRORS_H_

#include <nanobind/nanobind.h>

#include "smelt/smelt.h"

namespace smelt::python {

namespace nb = nanobind;

// Raises the ordinary exception that suits a failure, and frees the status.
void Check(smelt_status* status);

// The same for a call that may take long, during which other threads run.
template <typename Call>
void CheckWithoutGil(Call call) {
  smelt_status* status = nullptr;
  {
    const nb::gil_scoped_release release;
    status = call();
  }
  Check(status);
}

// A file's name in a message need not be UTF-8.
nb::object Text(const char* text);

}  // namespace smelt::python

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_ERRORS_H_
