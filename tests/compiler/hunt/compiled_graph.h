#ifndef SMELT_TESTS_COMPILER_HUNT_COMPILED_GRAPH_H_
#define SMELT_TESTS_COMPILER_HUNT_COMPILED_GRAPH_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/compile.h"
#include "runtime/program.h"
#include "tests/compiler/hunt/guarded_bytes.h"

namespace smelt {

struct RunSetup {
  // In place of a number of threads: with RunStepwise.
  static constexpr int kStepwise = 0;

  int threads = 1;
  // How many elements lie between each buffer and the guard page at its `edge`.
  int misalignment = 0;
  // Whether an output that may share its input's buffer does.
  bool in_place = false;
  // Whether the buffers are in a GPU's memory during the run.
  bool on_gpu = false;
  Edge edge = Edge::kStart;
};

absl::StatusOr<std::shared_ptr<const Program>> CompileAndLoad(const Graph& graph,
                                                              const CompileOptions& options);

// Runs on copies of the inputs that have their strides, into outputs full of rubbish, all between
// guard pages. Fails if the run changes an input, or writes just outside an output.
absl::StatusOr<std::vector<Tensor>> RunFenced(const std::shared_ptr<const Program>& program,
                                              const std::vector<Tensor>& inputs,
                                              const RunSetup& setup = {});

}  // namespace smelt

#endif  // SMELT_TESTS_COMPILER_HUNT_COMPILED_GRAPH_H_
