// What a test that links the simulator can set and see.

#ifndef SMELT_TESTS_CUDA_SIMULATOR_CONTROLS_H_
#define SMELT_TESTS_CUDA_SIMULATOR_CONTROLS_H_

#include <cstdint>
#include <functional>

namespace smelt::simulator {

struct Controls {
  int gpus = 2;
  int capability_major = 8;
  int driver_version = 12010;
  // The calls so far. The one whose number is `failing_call` fails.
  int64_t calls = 0;
  int64_t failing_call = -1;
  // Memory, modules, events and retained contexts.
  int64_t live_resources = 0;
  int64_t launches = 0;
  int64_t bytes_copied = 0;

  // If set, the next two count what warps ask of global memory: their loads and stores, and the
  // sectors of 32 bytes that each touches.
  bool counts_traffic = false;
  int64_t requests = 0;
  int64_t sectors = 0;
};

Controls& controls();

// Of this thread.
int ContextDepth();
// What is in the stream and has not run.
int64_t PendingWork(void* stream);

// As a CUDA graph's capture in the global mode. The end gives a function that launches the graph
// into that stream, or nothing if a call has broken the capture's rules.
void BeginCapture(void* stream);
std::function<void()> EndCapture();

}  // namespace smelt::simulator

#endif  // SMELT_TESTS_CUDA_SIMULATOR_CONTROLS_H_
