#ifndef SMELT_IR_TOLERANCE_COMPARE_H_
#define SMELT_IR_TOLERANCE_COMPARE_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

struct Agreement {
  int64_t elements = 0;
  // Those for which the numerical promises allow any value.
  int64_t unbounded = 0;
};

// Runs another graph, with the same inputs, the way that the outputs in question were computed.
using GraphRunner = absl::FunctionRef<absl::StatusOr<std::vector<Tensor>>(const Graph&)>;

// Fails if `outputs` are further from the interpreter's than the numerical promises allow. To name
// the first node that differs, it then has `run` compute every named node.
//
// `stored` names the nodes that pass between kernels. `run` computes those too, so that each kernel
// is checked on its own real inputs. They count among the elements.
absl::StatusOr<Agreement> CompareWithInterpreter(const Graph& graph,
                                                 absl::Span<const TensorView> inputs,
                                                 absl::Span<const Tensor> outputs, GraphRunner run,
                                                 const std::set<std::string>& stored = {});

}  // namespace smelt

#endif  // SMELT_IR_TOLERANCE_COMPARE_H_
