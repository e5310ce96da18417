// The CUDA driver, opened at run time: nothing of CUDA is needed to build smelt or to load it.

#ifndef SMELT_RUNTIME_CUDA_DRIVER_H_
#define SMELT_RUNTIME_CUDA_DRIVER_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"

namespace smelt::cuda {

// CUcontext, CUmodule, CUfunction, CUstream and CUevent.
using Handle = void*;

// The status for a CUresult that is not success.
absl::Status DriverError(const char* function, int result);

// One of the driver's functions. It gives a status, so no call can go unchecked.
template <typename... Parameters>
struct Entry {
  const char* name;
  void* address = nullptr;

  [[nodiscard]] absl::Status operator()(Parameters... parameters) const {
    const int result = reinterpret_cast<int (*)(Parameters...)>(address)(parameters...);
    return result == 0 ? absl::OkStatus() : DriverError(name, result);
  }
};

// The names are those that cuda.h maps the documented ones to. A CUdeviceptr is a pointer here.
struct Driver {
  Entry<unsigned> init = {"cuInit"};
  Entry<int, const char**> get_error_string = {"cuGetErrorString"};
  Entry<int*> version = {"cuDriverGetVersion"};
  Entry<int*> device_count = {"cuDeviceGetCount"};
  Entry<int*, int> get_device = {"cuDeviceGet"};
  Entry<int*, int, int> device_attribute = {"cuDeviceGetAttribute"};
  Entry<Handle*, int> retain_context = {"cuDevicePrimaryCtxRetain"};
  Entry<int> release_context = {"cuDevicePrimaryCtxRelease_v2"};
  Entry<Handle> push_context = {"cuCtxPushCurrent_v2"};
  Entry<Handle*> pop_context = {"cuCtxPopCurrent_v2"};
  Entry<Handle*, const void*, unsigned, int*, void**> load_module = {"cuModuleLoadDataEx"};
  Entry<Handle> unload_module = {"cuModuleUnload"};
  Entry<Handle*, Handle, const char*> get_function = {"cuModuleGetFunction"};
  Entry<void**, size_t> allocate = {"cuMemAlloc_v2"};
  Entry<void*> free = {"cuMemFree_v2"};
  Entry<void*, int, const void*> pointer_attribute = {"cuPointerGetAttribute"};
  Entry<void*, const void*, size_t, Handle> copy = {"cuMemcpyAsync"};
  Entry<void*, unsigned char, size_t, Handle> fill = {"cuMemsetD8Async"};
  // The function, the grid, the block, shared bytes, the stream, parameters, and null.
  Entry<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
        void**, void**>
      launch = {"cuLaunchKernel"};
  Entry<> wait_for_all = {"cuCtxSynchronize"};
  Entry<Handle> wait_for_stream = {"cuStreamSynchronize"};
  Entry<Handle, Handle, unsigned> make_stream_wait = {"cuStreamWaitEvent"};
  Entry<Handle, int*> capture_status = {"cuStreamIsCapturing"};
  Entry<int*> swap_capture_mode = {"cuThreadExchangeStreamCaptureMode"};
  Entry<Handle*, unsigned> create_event = {"cuEventCreate"};
  Entry<Handle> destroy_event = {"cuEventDestroy_v2"};
  Entry<Handle, Handle> record_event = {"cuEventRecord"};
  Entry<Handle> wait_for_event = {"cuEventSynchronize"};
  Entry<float*, Handle, Handle> milliseconds_between = {"cuEventElapsedTime"};
};

// The first call opens libcuda.so.1, which then stays.
absl::StatusOr<const Driver*> OpenDriver();

}  // namespace smelt::cuda

#endif  // SMELT_RUNTIME_CUDA_DRIVER_H_
