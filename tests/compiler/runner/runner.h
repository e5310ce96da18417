// Compiles and runs functions of the loop level. Whatever fails throws, and so fails the test.

#ifndef SMELT_TESTS_COMPILER_RUNNER_RUNNER_H_
#define SMELT_TESTS_COMPILER_RUNNER_RUNNER_H_

#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/loops/builder.h"
#include "compiler/target.h"
#include "runtime/code/code_image.h"

namespace smelt {

template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// This machine's CPU, and the levels with narrower vectors.
const std::vector<Target>& RunnableTargets();

// The i64 vector 0, 1, 2, ...
loops::Value LaneNumbers(loops::Builder& builder, int lanes);

class CompiledFunction {
 public:
  // Where the target claims has_scale without AVX-512, plain arithmetic stands in for it.
  explicit CompiledFunction(loops::Builder&& builder);

  // Runs the units below `units`, and returns the status.
  int Run(const std::vector<void*>& buffers, const std::vector<int64_t>& sizes = {},
          int64_t units = 1) const;

 private:
  CodeImage image_;
  int64_t entry_;
};

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_RUNNER_RUNNER_H_
