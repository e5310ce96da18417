#include "runtime/cuda/gpu.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/inlined_vector.h"
#include "ir/types/device.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::cuda {
namespace {

// From cuda.h.
constexpr int kKilohertz = 13;
constexpr int kProcessors = 16;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr int kPointerMemoryType = 2;
constexpr int kPointerIsManaged = 8;
constexpr int kPointerDeviceOrdinal = 9;
constexpr unsigned kHostMemory = 1;
constexpr int kJitErrorLog = 5;
constexpr int kJitErrorLogBytes = 6;
constexpr unsigned kEventWithoutTiming = 2;

constexpr std::pair kOldestCapability = {7, 5};
// CUDA 12.1, the first to load PTX 8.1.
constexpr int kOldestDriver = 12010;

std::string VersionText(int version) {
  return absl::StrCat(version / 1000, ".", version % 1000 / 10);
}

absl::StatusOr<std::pair<int, int>> CapabilityOf(const Driver& driver, int device) {
  std::pair<int, int> capability;
  SMELT_RETURN_IF_ERROR(driver.device_attribute(&capability.first, kCapabilityMajor, device));
  SMELT_RETURN_IF_ERROR(driver.device_attribute(&capability.second, kCapabilityMinor, device));
  return capability;
}

absl::StatusOr<int> FindDevice(int index) {
  SMELT_ASSIGN_OR_RETURN(const Driver* const driver, OpenDriver());
  int count = 0;
  SMELT_RETURN_IF_ERROR(driver->init(0));
  int version = 0;
  SMELT_RETURN_IF_ERROR(driver->version(&version));
  if (version < kOldestDriver)
    return UserError("the NVIDIA driver is for CUDA ", VersionText(version), ", and smelt needs ",
                     VersionText(kOldestDriver));
  SMELT_RETURN_IF_ERROR(driver->device_count(&count));
  if (index < 0 || index >= count)
    return UserError("GPU ", index, " was asked for, and the driver has ", count);
  int device = 0;
  SMELT_RETURN_IF_ERROR(driver->get_device(&device, index));
  SMELT_ASSIGN_OR_RETURN(const auto capability, CapabilityOf(*driver, device));
  if (capability >= kOldestCapability) return device;
  return UserError("GPU ", index, " has compute capability ", capability.first, ".",
                   capability.second, ", and smelt needs ", kOldestCapability.first, ".",
                   kOldestCapability.second);
}

absl::Status Unusable(const absl::Status& reason) {
  return reason.ok() ? reason
                     : absl::FailedPreconditionError(
                           absl::StrCat("there is no usable CUDA GPU: ", reason.message()));
}

}  // namespace

absl::Status CheckGpu(int index) { return Unusable(FindDevice(index).status()); }

absl::StatusOr<std::shared_ptr<const Gpu>> Gpu::Open(int index) {
  const absl::StatusOr<int> device = FindDevice(index);
  SMELT_RETURN_IF_ERROR(Unusable(device.status()));
  std::shared_ptr<Gpu> gpu(new Gpu(**OpenDriver(), index, *device));
  Handle context = nullptr;
  SMELT_RETURN_IF_ERROR(gpu->driver_.retain_context(&context, *device));
  gpu->context_ = context;
  return gpu;
}

// Giving something back fails only if the context is lost or the process is ending. The next call
// that can report the first will meet it too.
Gpu::~Gpu() {
  if (context_ != nullptr) driver_.release_context(device_).IgnoreError();
}

absl::StatusOr<double> Gpu::PeakOperationsPerMicrosecond() const {
  SMELT_ASSIGN_OR_RETURN(const auto capability, CapabilityOf(driver_, device_));
  const double results_per_cycle = capability < std::pair(8, 6) ? 64 : 128;
  int kilohertz = 0;
  int processors = 0;
  SMELT_RETURN_IF_ERROR(driver_.device_attribute(&kilohertz, kKilohertz, device_));
  SMELT_RETURN_IF_ERROR(driver_.device_attribute(&processors, kProcessors, device_));
  return results_per_cycle * processors * kilohertz / 1e3;
}

absl::Status Gpu::Use(absl::FunctionRef<absl::Status()> body) const {
  SMELT_RETURN_IF_ERROR(driver_.push_context(context_));
  absl::Status status;
  {
    const absl::Cleanup pop = [&] {
      Handle popped = nullptr;
      status.Update(driver_.pop_context(&popped));
    };
    status = body();
  }
  return status;
}

absl::StatusOr<Resource> Gpu::Make(absl::FunctionRef<absl::Status(Handle*)> create,
                                   const Entry<Handle>& destroy) const {
  Resource resource;
  SMELT_RETURN_IF_ERROR(Use([&] {
    Handle made = nullptr;
    SMELT_RETURN_IF_ERROR(create(&made));
    resource.reset(made, [gpu = shared_from_this(), &destroy](Handle handle) {
      gpu->Use([&] { return destroy(handle); }).IgnoreError();
    });
    return absl::OkStatus();
  }));
  return resource;
}

absl::StatusOr<Resource> Gpu::Allocate(int64_t bytes) const {
  const auto allocate = [&](Handle* memory) {
    // The driver refuses to allocate nothing.
    return WithContext(absl::StrCat("cannot allocate ", bytes, " bytes on GPU ", index_),
                       driver_.allocate(memory, std::max<int64_t>(bytes, 1)));
  };
  return Make(allocate, driver_.free);
}

absl::StatusOr<Tensor> Gpu::AllocateLike(const TensorView& dense) const {
  Tensor tensor = {dense};
  SMELT_ASSIGN_OR_RETURN(tensor.owner, Allocate(dense.size() * ByteSize(dense.dtype)));
  tensor.data = static_cast<std::byte*>(tensor.owner.get());
  tensor.gpu = index_;
  return tensor;
}

absl::Status Gpu::CopyNow(const TensorView& from, const TensorView& to) const {
  return Use([&] {
    SMELT_RETURN_IF_ERROR(Copy(to.data, from.data, from.size() * ByteSize(from.dtype), nullptr));
    return driver_.wait_for_stream(nullptr);
  });
}

absl::StatusOr<LoadedKernel> Gpu::Load(const char* ptx, const char* name) const {
  const auto load = [&](Handle* module) {
    std::array<char, 1024> log = {};
    std::array options = {kJitErrorLog, kJitErrorLogBytes};
    std::array<void*, 2> values = {log.data(), std::bit_cast<void*>(log.size() - 1)};
    absl::Status status =
        driver_.load_module(module, ptx, options.size(), options.data(), values.data());
    if (status.ok() || log.front() == '\0') return status;
    return absl::Status(status.code(), absl::StrCat(status.message(), ": ", Printable(log.data())));
  };
  LoadedKernel kernel;
  SMELT_ASSIGN_OR_RETURN(kernel.module, Make(load, driver_.unload_module));
  SMELT_RETURN_IF_ERROR(
      Use([&] { return driver_.get_function(&kernel.function, kernel.module.get(), name); }));
  return kernel;
}

absl::StatusOr<Resource> Gpu::CreateEvent(Timed timed) const {
  const unsigned flags = timed == Timed::kYes ? 0 : kEventWithoutTiming;
  return Make([&](Handle* event) { return driver_.create_event(event, flags); },
              driver_.destroy_event);
}

absl::Status Gpu::CheckOwns(const void* address) const {
  unsigned type = 0;
  int owner = 0;
  absl::Status status = driver_.pointer_attribute(&type, kPointerMemoryType, address);
  if (status.ok()) status = driver_.pointer_attribute(&owner, kPointerDeviceOrdinal, address);
  // Any GPU can use managed memory, whichever it was allocated for.
  unsigned is_managed = 0;
  if (status.ok() && owner != index_)
    status = driver_.pointer_attribute(&is_managed, kPointerIsManaged, address);
  if (status.ok() && type != kHostMemory && (owner == index_ || is_managed != 0)) return status;
  return UserError("it is not in the memory of GPU ", index_, status.ok() ? "" : ": ",
                   status.message());
}

absl::StatusOr<bool> Gpu::IsCapturing(Handle stream) const {
  int status = 0;
  SMELT_RETURN_IF_ERROR(driver_.capture_status(stream, &status));
  return status != 0;
}

absl::Status Gpu::Copy(void* to, const void* from, int64_t bytes, Handle stream) const {
  return bytes == 0 ? absl::OkStatus() : driver_.copy(to, from, bytes, stream);
}

absl::Status Gpu::Launch(Handle function, int64_t thread_blocks, int threads, int64_t shared_bytes,
                         absl::Span<int64_t> parameters, Handle stream) const {
  absl::InlinedVector<void*, 32> addresses;
  for (int64_t& parameter : parameters) addresses.push_back(&parameter);
  return driver_.launch(function, thread_blocks, 1, 1, threads, 1, 1, shared_bytes, stream,
                        addresses.data(), nullptr);
}

absl::StatusOr<std::vector<double>> Gpu::Time(int count, Handle stream,
                                              absl::FunctionRef<absl::Status(int)> enqueue) const {
  std::vector<Resource> events(count + 1);
  for (Resource& event : events) {
    SMELT_ASSIGN_OR_RETURN(event, CreateEvent(Timed::kYes));
  }
  SMELT_RETURN_IF_ERROR(driver_.record_event(events.front().get(), stream));
  for (int i = 0; i < count; ++i) {
    SMELT_RETURN_IF_ERROR(enqueue(i));
    SMELT_RETURN_IF_ERROR(driver_.record_event(events[i + 1].get(), stream));
  }
  SMELT_RETURN_IF_ERROR(driver_.wait_for_event(events.back().get()));
  std::vector<double> microseconds;
  for (int i = 0; i < count; ++i) {
    float milliseconds = 0;
    SMELT_RETURN_IF_ERROR(
        driver_.milliseconds_between(&milliseconds, events[i].get(), events[i + 1].get()));
    microseconds.push_back(1e3 * milliseconds);
  }
  return microseconds;
}

}  // namespace smelt::cuda
