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
CUDA, MANAGED = 2, 13


def copy(to, source, size, stream=1, waits=True):
    context, stream = ctypes.c_void_p(), ctypes.c_void_p(stream)
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxPushCurrent_v2(context) == 0
    assert driver.cuMemcpyAsync(*map(ctypes.c_uint64, (to, source, size)), stream) == 0
    assert not waits or driver.cuStreamSynchronize(stream) == 0
    assert driver.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0


def address_of(array, stream):
    capsule = array.__dlpack__(stream=stream)
    return capsule_pointer(capsule, b"dltensor")[0]


class Foreign:
    """Another library's array on the GPU. It fills its memory in the consumer's stream."""

    def __init__(self, host, kind=CUDA):
        self.host = host
        self.kind = kind
        self.streams = []
        self.memory = ctypes.c_uint64()
        context = ctypes.c_void_p()
        assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        assert driver.cuCtxPushCurrent_v2(context) == 0
        place = ctypes.byref(self.memory), ctypes.c_size_t(host.nbytes)
        if kind == MANAGED:
            assert driver.cuMemAllocManaged(*place, 1) == 0
        else:
            assert driver.cuMemAlloc_v2(*place) == 0
        assert driver.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0

    def __dlpack_device__(self):
        return self.kind, 0

    def __dlpack__(self, stream=None):
        if stream is not None:
            self.streams.append(stream)
            copy(self.memory.value, self.host.ctypes.data, self.host.nbytes, stream, waits=False)
        # A DLTensor starts with its address, and then its device.
        capsule = self.host.__dlpack__()
        fields = capsule_pointer(capsule, b"dltensor")
        fields[0], fields[1] = self.memory.value, self.kind
        return capsule


def to_host(array, like, stream=1, waits=True):
    host = np.zeros_like(like)
    copy(host.ctypes.data, address_of(array, stream if waits else -1), host.nbytes, stream)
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
assert_array_equal(to_host(y, Y, waits=False), Y)
# A consumer in another stream gets the new values, and so does another call.
assert_array_equal(to_host(y, Y, stream=78), 2 * Y)
again = Foreign(X)
on_gpu(again, out=(y, best), stream=77)
assert_array_equal(to_host(smelt.jit(lambda v: -v, device="cuda")(y), Y), -Y)

# Managed memory is numbered 0, and any GPU can use it.
host = np.zeros_like(Y)
smelt.jit(centre, device="cuda:1")(Foreign(X, MANAGED), out=(host, np.zeros_like(BEST)))
assert_array_equal(host, Y)
with pytest.raises(ValueError, match="it is on GPU 0, and the run is on GPU 1"):
    smelt.jit(centre, device="cuda:1")(Foreign(X))

# Without a stream it is the default one, and `out` may be the host's.
x, y = Foreign(X), np.zeros_like(Y)
on_gpu(x, out=(y, None))
assert x.streams == [1]
assert_array_equal(y, Y)

with pytest.raises(ValueError, match="it is in a GPU's memory"):
    smelt.jit(centre)(x)
