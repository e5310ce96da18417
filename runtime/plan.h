// All that the compiler hands to the runtime. It is plain data, and the two meet nowhere else.

#ifndef SMELT_RUNTIME_PLAN_H_
#define SMELT_RUNTIME_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "ir/types/device.h"
#include "ir/types/signature.h"

namespace smelt {

// Does the units of work from `begin` up to `end`, which is larger. How units are dealt to calls
// and threads never changes a result. `scratch` is the thread's own and aligned to a cache line.
// Returns 0, or 1 + a position in Call::failures. For a fault of smelt's own, which only checked
// code finds, it counts from their end instead: -1 is the last.
using KernelFunction = int32_t (*)(std::byte* const* buffers, const int64_t* sizes, int64_t begin,
                                   int64_t end, std::byte* scratch);

// The KernelFunctions that the runtime brings along. Compiled files hold these numbers.
enum Routine : int8_t { kSortRoutine = -1 };

// What a kernel on a CPU leaves at the start of scratch, for a failure whose text ends in the mark.
struct BadIndex {
  static constexpr absl::string_view kMark = "\x01";

  int64_t bits;
  int64_t is_signed;
  // Among the indices, in row-major order.
  int64_t position;
};

// On a GPU a thread block does one unit, and scratch is its shared memory. A kernel's parameters
// have 64 bits each: these, then the buffers, then the sizes.
enum GpuParameter : uint8_t {
  kUnitOfFirstBlock,
  // The address of a u64 that a failure lowers, atomically, to the next plus its status as a u32.
  kFailureWord,
  kFailureBase,
  kFixedGpuParameters
};

inline constexpr size_t kMostGpuParameters = 32764 / sizeof(int64_t);

struct Buffer {
  enum class Kind : uint8_t { kInput, kOutput, kConstant, kTemporary };

  Kind kind;
  // Which input, output, constant or arena slot. Temporaries that are never alive together share a
  // slot, which is as large as the largest of them and aligned to a cache line.
  int index;
  // Of a temporary.
  Dim bytes;
};

// One function, whose units may run in any order and at the same time.
struct Phase {
  // The function's offset in Plan::code, or a Routine.
  int64_t entry = 0;
  // Positions in Plan::buffers.
  std::vector<int> buffers;
  std::vector<Dim> sizes;
  Dim units;
  // Roughly the CPU cycles of all units together. It sizes the tasks.
  Dim cycles;
  Dim scratch_bytes;
  // On a GPU.
  int block_threads = 0;

  bool is_routine() const { return entry < 0; }
};

// One way to run a kernel.
struct Variant {
  // A run takes the first variant for which this is positive. The last always applies.
  Dim condition = 1;
  // Each ends before the next starts: a sweep, then perhaps a merge of its partial results.
  std::vector<Phase> phases;
  // The schedule in words.
  std::string schedule;
  // Inputs that are declared dense, and that it reads by their stride symbols. It applies only if
  // one of them arrives as a view and is not copied.
  std::vector<int> views;
};

struct Call {
  // The user's names of the nodes computed here.
  std::vector<std::string> nodes;
  // Earlier calls that must end first.
  std::vector<int> dependencies;
  std::vector<Variant> variants;
  // Whole messages, for data that a kernel refuses and then for accesses that checked code does.
  std::vector<std::string> failures;
  // The bytes that it must read and write.
  Dim bytes_moved;
};

struct Plan {
  Signature signature;
  // Position-independent machine code with its constant pools. It refers to nothing outside. For a
  // GPU, each function is its name and a module of PTX, with a zero byte after each.
  std::vector<std::byte> code;
  // What the code needs of the CPU, from kCpuFeatures.
  std::vector<std::string> cpu_features;
  // Dense and row-major.
  std::vector<Tensor> constants;
  std::vector<Buffer> buffers;
  // Each comes after its dependencies.
  std::vector<Call> calls;
  Device device = Device::kCpu;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_PLAN_H_
