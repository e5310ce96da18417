#include "frontends/inputs/partial_inputs.h"

#include <algorithm>

#include "frontends/inputs/random_inputs.h"
#include "ir/interpreter/find_nan.h"
#include "ir/shapes/equalities.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {

std::vector<std::string> UnknownSymbols(const Graph& graph, SymbolValues sizes) {
  std::vector<std::string> unknown;
  DeduceSizes(graph, sizes);
  for (const std::string& symbol : OrderedSymbols(graph)) {
    if (sizes.Find(symbol)) continue;
    unknown.push_back(symbol);
    // Any size shows which others would follow. Later ones are larger, as a total is than its
    // parts.
    sizes.Set(symbol, std::ssize(unknown) + 1);
    DeduceSizes(graph, sizes);
  }
  std::ranges::sort(unknown);
  return unknown;
}

absl::StatusOr<SymbolValues> SymbolsOfRun(const PartialInputs& inputs) {
  std::vector<TensorView> views;
  for (size_t i = 0; i < inputs.given.size(); ++i) {
    const Port& port = inputs.signature.inputs[i];
    SMELT_ASSIGN_OR_RETURN(const Extents shape, inputs.sizes.Evaluate(port.type.shape));
    const TensorView dense = {port.type.dtype, shape,
                              DenseStrides(port.type.dtype, shape, port.layout)};
    const std::optional<Tensor>& given = inputs.given[i];
    views.push_back(given ? *given : dense);
  }
  SymbolValues symbols = inputs.sizes;
  SMELT_RETURN_IF_ERROR(symbols.Bind(inputs.signature, views));
  return symbols;
}

absl::StatusOr<std::vector<Tensor>> CompleteInputs(const Graph& graph,
                                                   const PartialInputs& inputs) {
  SMELT_ASSIGN_OR_RETURN(const SymbolValues symbols, SymbolsOfRun(inputs));
  const RandomInputs made_up(graph, symbols);
  std::vector<Tensor> all;
  for (int i = 0; i < inputs.given.size(); ++i) {
    const std::optional<Tensor>& given = inputs.given[i];
    SMELT_ASSIGN_OR_RETURN(all.emplace_back(), given ? *given : made_up.Make(i));
  }
  return all;
}

std::optional<std::string> NanWarning(const PartialInputs& inputs,
                                      const std::vector<Tensor>& outputs) {
  if (std::ranges::all_of(inputs.given, [](const auto& given) { return given.has_value(); }))
    return std::nullopt;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].gpu || !FirstNan(outputs[i])) continue;
    return absl::StrCat("warning: output ", Quoted(inputs.signature.outputs[i].name),
                        " has a NaN on made-up inputs; give real ones");
  }
  return std::nullopt;
}

}  // namespace smelt
