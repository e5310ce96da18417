// The functions of libcuda.so.1 that smelt calls. Work in a stream runs as late as CUDA allows,
// when something waits for it, so that a missing wait gives a wrong result.

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "tests/cuda/simulator/controls.h"
#include "tests/cuda/simulator/grid.h"

namespace smelt::simulator {
namespace {

// The CUresults.
enum Result : uint16_t {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidContext = 201,
  kInvalidPtx = 218,
  kInvalidHandle = 400,
  kNotFound = 500,
  kNotReady = 600,
  kLaunchFailed = 719,
  kCaptureUnsupported = 900,
  kCaptureIsolation = 905,
  kUnknown = 999,
};

constexpr size_t kMostBytes = size_t{1} << 30;
constexpr unsigned kMostSharedBytes = 48 << 10;

struct Stream {
  std::deque<std::function<void()>> work;
  int64_t done = 0;
};

struct Event {
  bool is_timed;
  // It happens when that stream has done so much.
  void* stream = nullptr;
  int64_t after = 0;
  std::optional<std::chrono::steady_clock::time_point> time;
};

struct Capture {
  void* stream;
  std::vector<std::function<void()>> work;
  bool is_broken = false;
};

struct Machine {
  std::mutex mutex;
  bool is_initialized = false;
  std::map<int, int> retained;
  GlobalMemory memory;
  std::map<void*, Stream> streams;
  std::map<void*, std::shared_ptr<Kernel>> modules;
  std::map<void*, std::shared_ptr<Event>> events;
  std::string fault;
  std::optional<Capture> capture;
};

Machine& machine() {
  static auto* const the_machine = new Machine;
  return *the_machine;
}

// Each is a GPU's number.
thread_local std::vector<int> context_stack;

enum class Needs : uint8_t { kNothing, kDriver, kContext };

template <typename Body>
Result Call(Needs needs, Body body) {
  const std::scoped_lock lock(machine().mutex);
  if (controls().calls++ == controls().failing_call) return kUnknown;
  if (needs != Needs::kNothing && !machine().is_initialized) return kNotInitialized;
  if (needs == Needs::kContext &&
      (context_stack.empty() || machine().retained[context_stack.back()] == 0))
    return kInvalidContext;
  try {
    return body();
  } catch (const Fault& fault) {
    machine().fault = fault.what();
    machine().streams.clear();
    return kLaunchFailed;
  }
}

Result Counted(bool succeeds, int change, Result otherwise) {
  if (succeeds) controls().live_resources += change;
  return succeeds ? kSuccess : otherwise;
}

constexpr int kRelaxedCapture = 2;
thread_local int capture_mode = 0;

bool IsCapturing(void* stream) {
  const std::optional<Capture>& capture = machine().capture;
  return capture && capture->stream == stream;
}
bool ForbidsUnsafeCalls() { return machine().capture && capture_mode != kRelaxedCapture; }

Result BreakCapture(Result reason = kCaptureUnsupported) {
  if (auto& capture = machine().capture) capture->is_broken = true;
  return reason;
}

Result Enqueue(void* stream, std::function<void()> work) {
  if (auto& capture = machine().capture; capture && capture->stream == stream) {
    capture->work.push_back(std::move(work));
    return kSuccess;
  }
  machine().streams[stream].work.push_back(std::move(work));
  return kSuccess;
}

Result Drain(void* handle, int64_t until = INT64_MAX) {
  for (Stream& stream = machine().streams[handle]; stream.done < until && !stream.work.empty();) {
    const std::function<void()> work = std::move(stream.work.front());
    stream.work.pop_front();
    ++stream.done;
    work();
  }
  return kSuccess;
}

uint8_t* Resolve(const void* pointer, size_t size) {
  const auto address = std::bit_cast<uint64_t>(pointer);
  if (!GlobalMemory::IsDeviceAddress(address)) return std::bit_cast<uint8_t*>(address);
  GlobalMemory::Allocation* allocation = machine().memory.Find(address);
  if (allocation == nullptr) throw Fault("a copy has an illegal address");
  return allocation->region.Claim(address - allocation->address, size);
}

void* LoadModule(const char* ptx) {
  auto kernel = std::make_shared<Kernel>(Parse(ptx));
  for (const auto& [address_register, bytes] : kernel->tables) {
    const uint64_t address = machine().memory.Allocate(bytes.size(), context_stack.back());
    std::ranges::copy(bytes, Resolve(std::bit_cast<void*>(address), bytes.size()));
    kernel->registers[address_register] = address;
  }
  return machine().modules.emplace(kernel.get(), kernel).first->first;
}

}  // namespace

Controls& controls() {
  static Controls the_controls;
  return the_controls;
}

int ContextDepth() { return static_cast<int>(context_stack.size()); }

int64_t PendingWork(void* stream) { return std::ssize(machine().streams[stream].work); }

void BeginCapture(void* stream) { machine().capture = {stream}; }

std::function<void()> EndCapture() {
  const std::optional<Capture> capture = std::exchange(machine().capture, std::nullopt);
  if (!capture || capture->is_broken) return nullptr;
  return [graph = *capture] {
    for (const std::function<void()>& work : graph.work) Enqueue(graph.stream, work);
  };
}

extern "C" {

int cuDriverGetVersion(int* version) {
  return Call(Needs::kNothing, [&] { return *version = controls().driver_version, kSuccess; });
}

int cuStreamIsCapturing(void* stream, int* status) {
  return Call(Needs::kContext, [&] { return *status = IsCapturing(stream) ? 1 : 0, kSuccess; });
}

int cuThreadExchangeStreamCaptureMode(int* mode) {
  return Call(Needs::kDriver, [&] { return std::swap(*mode, capture_mode), kSuccess; });
}

int cuGetErrorString(int result, const char** words) {
  *words = result == kLaunchFailed ? machine().fault.c_str() : "a simulated error";
  return kSuccess;
}

int cuInit(unsigned /*flags*/) {
  return Call(Needs::kNothing, [] {
    machine().is_initialized = controls().gpus > 0;
    return machine().is_initialized ? kSuccess : kNoDevice;
  });
}

int cuDeviceGetCount(int* count) {
  return Call(Needs::kDriver, [&] { return *count = controls().gpus, kSuccess; });
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return Call(Needs::kDriver,
              [&] { return ordinal < controls().gpus ? kSuccess : kInvalidDevice; });
}

int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  return Call(Needs::kDriver, [&] {
    // The clock in kHz, the processors, and the compute capability.
    const std::map<int, int> known = {
        {13, 1000}, {16, 1}, {75, controls().capability_major}, {76, 0}};
    return known.contains(attribute) ? (*value = known.at(attribute), kSuccess) : kInvalidValue;
  });
}

int cuDevicePrimaryCtxRetain(intptr_t* context, int device) {
  *context = device + 1;
  return Call(Needs::kDriver,
              [&] { return Counted(++machine().retained[device] > 0, 1, kUnknown); });
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  return Call(Needs::kDriver,
              [&] { return Counted(machine().retained[device]-- > 0, -1, kInvalidContext); });
}

int cuCtxPushCurrent_v2(intptr_t context) {
  return Call(Needs::kDriver,
              [&] { return context_stack.push_back(static_cast<int>(context - 1)), kSuccess; });
}

int cuCtxPopCurrent_v2(void** /*context*/) {
  const Result result = Call(Needs::kContext, [] { return kSuccess; });
  if (!context_stack.empty()) context_stack.pop_back();
  return result;
}

// It takes the two options that smelt gives: a log and its size.
int cuModuleLoadDataEx(void** module, const char* ptx, unsigned /*count*/, int* /*options*/,
                       void** values) {
  return Call(Needs::kContext, [&] {
    try {
      *module = LoadModule(ptx);
      return Counted(true, 1, kUnknown);
    } catch (const Fault& fault) {
      std::snprintf(static_cast<char*>(values[0]), std::bit_cast<size_t>(values[1]), "%s",
                    fault.what());
      return kInvalidPtx;
    }
  });
}

int cuModuleUnload(void* module) {
  return Call(Needs::kContext,
              [&] { return Counted(machine().modules.erase(module) > 0, -1, kInvalidHandle); });
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  return Call(Needs::kContext, [&] {
    *function = module;
    return machine().modules.at(module)->name == name ? kSuccess : kNotFound;
  });
}

int cuMemAlloc_v2(uint64_t* address, size_t size) {
  return Call(Needs::kContext, [&] {
    if (ForbidsUnsafeCalls()) return BreakCapture();
    if (size > kMostBytes) return kOutOfMemory;
    if (size > 0) *address = machine().memory.Allocate(size, context_stack.back());
    return Counted(size > 0, 1, kInvalidValue);
  });
}

int cuMemAllocManaged(uint64_t* address, size_t size, unsigned /*flags*/) {
  const int result = cuMemAlloc_v2(address, size);
  if (result == kSuccess) machine().memory.Find(*address)->is_managed = true;
  return result;
}

int cuMemFree_v2(uint64_t address) {
  return Call(Needs::kContext,
              [&] { return Counted(machine().memory.Free(address), -1, kInvalidValue); });
}

int cuPointerGetAttribute(int* value, int attribute, uint64_t address) {
  return Call(Needs::kContext, [&] {
    const GlobalMemory::Allocation* allocation = machine().memory.Find(address);
    if (allocation == nullptr) return kInvalidValue;
    // The type of memory, whether it is managed, and its GPU.
    const std::map<int, int> known = {{2, 2}, {8, allocation->is_managed}, {9, allocation->gpu}};
    return known.contains(attribute) ? (*value = known.at(attribute), kSuccess) : kInvalidValue;
  });
}

int cuMemcpyAsync(void* to, const void* from, size_t size, void* stream) {
  return Call(Needs::kContext, [&] {
    controls().bytes_copied += static_cast<int64_t>(size);
    return Enqueue(stream, [=] { std::memcpy(Resolve(to, size), Resolve(from, size), size); });
  });
}

int cuMemsetD8Async(void* to, unsigned char byte, size_t size, void* stream) {
  return Call(Needs::kContext,
              [&] { return Enqueue(stream, [=] { std::memset(Resolve(to, size), byte, size); }); });
}

int cuLaunchKernel(void* function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void* stream, uint64_t** parameters, void** /*extra*/) {
  return Call(Needs::kContext, [&] {
    if (!machine().modules.contains(function)) return kInvalidHandle;
    const std::shared_ptr<Kernel>& kernel = machine().modules.at(function);
    if (blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > kernel->most_threads ||
        grid_y * grid_z * block_y * block_z != 1 || shared_bytes > kMostSharedBytes)
      return kInvalidValue;
    ++controls().launches;
    Grid grid{context_stack.back(), blocks, threads, shared_bytes};
    for (size_t i = 0; i < kernel->parameters.size(); ++i)
      grid.parameters.push_back(*parameters[i]);
    return Enqueue(stream, [loaded = std::weak_ptr(kernel), grid] {
      if (loaded.expired()) throw Fault("a kernel was unloaded before it ran");
      RunGrid(*loaded.lock(), grid, machine().memory);
    });
  });
}

int cuStreamSynchronize(void* stream) {
  const Result result =
      Call(Needs::kContext, [&] { return IsCapturing(stream) ? BreakCapture() : Drain(stream); });
  // A wait fails only when the work is lost.
  if (result == kUnknown) machine().streams.erase(stream);
  return result;
}

int cuCtxSynchronize() {
  return Call(Needs::kContext, [] {
    for (const auto& [stream, work] : machine().streams) Drain(stream);
    return kSuccess;
  });
}

int cuStreamWaitEvent(void* stream, void* event, unsigned /*flags*/) {
  return Call(Needs::kContext, [&] {
    // No event here is recorded within a capture.
    if (IsCapturing(stream)) return BreakCapture(kCaptureIsolation);
    return Enqueue(stream, [now = *machine().events.at(event)] { Drain(now.stream, now.after); });
  });
}

int cuEventCreate(void** event, unsigned flags) {
  return Call(Needs::kContext, [&] {
    const auto made = std::make_shared<Event>(Event{flags == 0});
    *event = made.get();
    return Counted(machine().events.emplace(*event, made).second, 1, kUnknown);
  });
}

int cuEventDestroy_v2(void* event) {
  return Call(Needs::kContext,
              [&] { return Counted(machine().events.erase(event) > 0, -1, kInvalidHandle); });
}

int cuEventRecord(void* handle, void* stream) {
  return Call(Needs::kContext, [&] {
    // CUDA allows it, but then refuses every wait for that event from outside the capture.
    if (IsCapturing(stream)) return BreakCapture();
    const std::shared_ptr<Event> event = machine().events.at(handle);
    *event = {event->is_timed, stream, machine().streams[stream].done + PendingWork(stream) + 1};
    return Enqueue(stream, [event] { event->time = std::chrono::steady_clock::now(); });
  });
}

int cuEventSynchronize(void* handle) {
  return Call(Needs::kContext, [&] {
    if (ForbidsUnsafeCalls()) return BreakCapture();
    const Event& event = *machine().events.at(handle);
    return Drain(event.stream, event.after);
  });
}

int cuEventElapsedTime(float* milliseconds, void* start, void* end) {
  return Call(Needs::kContext, [&] {
    const Event& first = *machine().events.at(start);
    const Event& last = *machine().events.at(end);
    if (!first.is_timed || !last.is_timed) return kInvalidHandle;
    if (!first.time || !last.time) return kNotReady;
    *milliseconds = std::chrono::duration<float, std::milli>(*last.time - *first.time).count();
    return kSuccess;
  });
}

}  // extern "C"

}  // namespace smelt::simulator
