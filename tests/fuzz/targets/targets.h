#ifndef SMELT_TESTS_FUZZ_TARGETS_TARGETS_H_
#define SMELT_TESTS_FUZZ_TARGETS_TARGETS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace smelt {

struct FuzzTarget {
  absl::string_view name;
  // Reads the bytes and does with the result what a service would. A refusal is fine, unless its
  // code is kInternal.
  absl::Status (*run)(absl::string_view bytes);
  // Files that are right.
  std::vector<std::string> (*seeds)();
};

absl::Span<const FuzzTarget> FuzzTargets();

// Replaces one number or string of a JSON graph, which mostly leaves it JSON.
std::string WithOneWordChanged(const std::string& text, unsigned seed);

}  // namespace smelt

#endif  // SMELT_TESTS_FUZZ_TARGETS_TARGETS_H_
