// Python 3.10 has the buffer protocol just as later versions do, but its stable headers hide it.

#ifndef SMELT_FRONTENDS_PYTHON_BINDING_BUFFER_PROTOCOL_H_
#define SMELT_FRONTENDS_PYTHON_BINDING_BUFFER_PROTOCOL_H_

#include <Python.h>

// NOLINTBEGIN(readability-identifier-naming): the names are Python's.
#ifndef PyBUF_STRIDES
extern "C" {

struct Py_buffer {
  void* buf;
  PyObject* obj;
  Py_ssize_t len;
  Py_ssize_t itemsize;
  int readonly;
  int ndim;
  char* format;
  Py_ssize_t* shape;
  Py_ssize_t* strides;
  Py_ssize_t* suboffsets;
  void* internal;
};

inline constexpr int PyBUF_WRITABLE = 0x1;
inline constexpr int PyBUF_FORMAT = 0x4;
inline constexpr int PyBUF_STRIDES = 0x18;

PyAPI_FUNC(int) PyObject_CheckBuffer(PyObject* object);
PyAPI_FUNC(int) PyObject_GetBuffer(PyObject* object, Py_buffer* view, int flags);
PyAPI_FUNC(void) PyBuffer_Release(Py_buffer* view);
}
#endif
// NOLINTEND(readability-identifier-naming)

#endif  // SMELT_FRONTENDS_PYTHON_BINDING_BUFFER_PROTOCOL_H_
