#ifndef SMELT_TESTS_COMPILER_HUNT_MISCOMPILE_H_
#define SMELT_TESTS_COMPILER_HUNT_MISCOMPILE_H_

#include <optional>
#include <string>
#include <vector>

#include "compiler/compile.h"
#include "tests/compiler/hunt/schedule_features.h"
#include "tests/support/random_graph.h"

namespace smelt {

// What the results are held against.
enum class Judge : uint8_t {
  kInterpreter,
  kFastReference,
  // The interpreter is then held against the fast reference too.
  kBoth,
};

struct Setting {
  // Empty for this machine's. Where that lacks AVX-512, "x86-64-v4" gives the schedules and the
  // loops for it, in this machine's instructions.
  std::string cpu;
  bool fixes_symbols = false;
  Fusing fusing = Fusing::kOn;
  // It also runs on one thread.
  int threads = 7;
  Device device = Device::kCpu;
  // Whether checked code runs first.
  bool is_checked = false;
  std::optional<Thresholds> thresholds;
  Judge judge = Judge::kInterpreter;
  // If present, code for this CPU must give the same bits.
  std::optional<std::string> twin_cpu;
  // If present, so must the inputs when PaddedDim() is cut to this length.
  std::optional<int64_t> unpadded;
  // Which axes of each strided input have their strides fixed, a bit for each.
  unsigned fixed_strides = 0;
  // Whether the inputs must give the same bits in either order of axes, dense and as slices.
  bool varies_strides = false;
};

CompileOptions OptionsFor(const Example& example, const Setting& setting);

// What a search has tried.
struct Trial {
  // For each kernel of a CPU that is like no other.
  std::vector<Features> schedules;
  // With the fast reference: the outputs, and those of them whose bounds were tight.
  int outputs = 0;
  int tight_outputs = 0;
};

// How compiled code breaks the numerical promises on the example, or fails to
// compile or to run. Empty if it does not. An access to a guard page is a crash.
std::string FindMiscompile(const Example& example, const Setting& setting, Trial* trial = nullptr);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_MISCOMPILE_H_
