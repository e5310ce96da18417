"""Run by test_gpu.py."""

import ctypes
import pickle

import ml_dtypes
import numpy as np
import pytest
import smelt
from numpy.testing import assert_array_equal

capsule_pointer = ctypes.pythonapi.PyCapsule_GetPointer
capsule_pointer.argtypes = [ctypes.py_object, ctypes.c_char_p]
capsule_pointer.restype = ctypes.POINTER(ctypes.c_uint64)
driver = ctypes.CDLL("libcuda.so.1")


def copy(to, source, size, stream=1, waits=True):
    context, stream = ctypes.c_void_p(), ctypes.c_void_p(stream)
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxPushCurrent_v2(context) == 0
    assert driver.cuMemcpyAsync(*map(ctypes.c_uint64, (to, source, size)), stream) == 0
    assert not waits or driver.cuStreamSynchronize(stream) == 0
    assert driver.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0


def address_of(array):
    capsule = array.__dlpack__()
    return capsule_pointer(capsule, b"dltensor")[0]


class Foreign:
    """Another library's array on the GPU. It fills its memory in the consumer's stream."""

    def __init__(self, host):
        self.host = host
        self.streams = []
        self.memory = ctypes.c_uint64()
        context = ctypes.c_void_p()
        assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        assert driver.cuCtxPushCurrent_v2(context) == 0
        assert driver.cuMemAlloc_v2(ctypes.byref(self.memory), ctypes.c_size_t(host.nbytes)) == 0
        assert driver.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None):
        if stream is not None:
            self.streams.append(stream)
            copy(self.memory.value, self.host.ctypes.data, self.host.nbytes, stream, waits=False)
        # A DLTensor starts with its address, and then its device.
        capsule = self.host.__dlpack__()
        fields = capsule_pointer(capsule, b"dltensor")
        fields[0], fields[1] = self.memory.value, 2
        return capsule


def to_host(array, like, stream=1):
    host = np.zeros_like(like)
    copy(host.ctypes.data, address_of(array), host.nbytes, stream)
    return host


def centre(x):
    return x - x.mean(axis=0), x.argmax(axis=1)


X = np.arange(24, dtype=np.float32).reshape(6, 4) % 7
Y, BEST = X - X.mean(axis=0, dtype=np.float64).astype(np.float32), X.argmax(axis=1)
assert driver.cuInit(0) == 0
on_gpu = smelt.jit(centre, device="auto")

# The host's arrays give the host's.
y, best = pickle.loads(pickle.dumps(on_gpu))(X)
assert_array_equal(y, Y, strict=True)
assert_array_equal(best, BEST, strict=True)

# The GPU's give the GPU's, complete for any stream.
x = Foreign(X)
y, best = on_gpu(x, stream=77)
assert x.streams == [77]
assert repr(y) == "<smelt.GpuArray float32[6, 4] on cuda:0>"
assert_array_equal(to_host(y, Y), Y)
assert_array_equal(to_host(best, BEST), BEST)
with pytest.raises(TypeError, match="GPU's memory"):
    np.asarray(y)
halves = smelt.jit(lambda v: v.astype(ml_dtypes.bfloat16), device="cuda")(y)
assert_array_equal(to_host(halves, Y.astype(halves.dtype)), Y.astype(ml_dtypes.bfloat16))

# With `out` and `stream`, the call does not wait.
doubled = Foreign(2 * X)
on_gpu(doubled, out=(y, best), stream=77)
assert_array_equal(to_host(y, Y), Y)
assert_array_equal(to_host(y, Y, stream=77), 2 * Y)

# Without a stream it is the default one, and `out` may be the host's.
x, y = Foreign(X), np.zeros_like(Y)
on_gpu(x, out=(y, None))
assert x.streams == [1]
assert_array_equal(y, Y)

with pytest.raises(ValueError, match="it is in a GPU's memory"):
    smelt.jit(centre)(x)
