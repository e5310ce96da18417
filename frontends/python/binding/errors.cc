#include "frontends/python/binding/errors.h"

#include <cstring>

#include "smelt/smelt.hpp"

namespace smelt::python {
namespace {

PyObject* ExceptionFor(smelt_code code) {
  if (code == SMELT_INVALID_ARGUMENT || code == SMELT_DAMAGED_FILE) return PyExc_ValueError;
  if (code == SMELT_FILE_ERROR) return PyExc_OSError;
  if (code == SMELT_UNSUPPORTED) return PyExc_NotImplementedError;
  if (code == SMELT_OUT_OF_MEMORY) return PyExc_MemoryError;
  if (code == SMELT_DEADLINE_EXCEEDED) return PyExc_TimeoutError;
  return PyExc_RuntimeError;
}

}  // namespace

void Check(smelt_status* status) {
  if (status == nullptr) return;
  const Status owned(status);
  PyErr_SetObject(ExceptionFor(owned.code()), Text(owned.message()).ptr());
  throw nb::python_error();
}

nb::object Text(const char* text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

}  // namespace smelt::python
