#ifndef SMELT_FRONTENDS_INPUTS_RANDOM_INPUTS_H_
#define SMELT_FRONTENDS_INPUTS_RANDOM_INPUTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Makes up inputs: floats standard normal, bools fair, integers from 0 to 99 or within the axes
// that they index. Integers with "mask" in their name are all 1. The values depend on the input's
// name and type, and not on its layout.
class RandomInputs {
 public:
  // Both must outlive it.
  RandomInputs(const Graph& graph, const SymbolValues& symbols);

  // `input` is a position in Graph::inputs.
  absl::StatusOr<Tensor> Make(int input) const;

 private:
  void Limit(NodeId id, int64_t largest);

  const Graph& graph_;
  const SymbolValues& symbols_;
  // For each node whose values are used as indices, the largest that is valid.
  std::vector<std::optional<int64_t>> largest_;
};

}  // namespace smelt

#endif  // SMELT_FRONTENDS_INPUTS_RANDOM_INPUTS_H_
