#ifndef SMELT_TESTS_COMPILER_HUNT_MISCOMPILE_H_
#define SMELT_TESTS_COMPILER_HUNT_MISCOMPILE_H_

#include <string>

#include "compiler/fusing.h"
#include "ir/types/device.h"
#include "tests/support/random_graph.h"

namespace smelt {

struct Setting {
  // Empty for this machine's.
  std::string cpu;
  bool fixes_symbols = false;
  Fusing fusing = Fusing::kOn;
  // It also runs on one thread, and on two.
  int threads = 7;
  Device device = Device::kCpu;
};

// How compiled code breaks the promises of accuracy or repeatability on the example, or fails to
// compile or to run. Empty if it does not.
std::string FindMiscompile(const Example& example, const Setting& setting);

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_MISCOMPILE_H_
