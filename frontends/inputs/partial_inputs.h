#ifndef SMELT_FRONTENDS_INPUTS_PARTIAL_INPUTS_H_
#define SMELT_FRONTENDS_INPUTS_PARTIAL_INPUTS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// What a user has given of a graph's inputs. The rest can be made up.
struct PartialInputs {
  Signature signature;
  // In the signature's order.
  std::vector<std::optional<Tensor>> given;
  // Those of the given inputs among them.
  SymbolValues sizes;
};

// The symbols that need a size, sorted. Those that would follow from others are left out.
std::vector<std::string> UnknownSymbols(const Graph& graph, SymbolValues sizes);

// Every symbol's value in a run, strides included, once the graph's guards have passed.
absl::StatusOr<SymbolValues> SymbolsOfRun(const PartialInputs& inputs);

// Those not given are made up, in their declared layouts.
absl::StatusOr<std::vector<Tensor>> CompleteInputs(const Graph& graph, const PartialInputs& inputs);

// If an output has a NaN that made-up inputs may have caused.
std::optional<std::string> NanWarning(const PartialInputs& inputs,
                                      const std::vector<Tensor>& outputs);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_INPUTS_PARTIAL_INPUTS_H_
