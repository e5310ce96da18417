#include "ir/interpreter/interpreter.h"

#include <utility>

#include "ir/composites/expand.h"
#include "ir/derivatives/differentiate.h"
#include "ir/derivatives/reduce_grad.h"
#include "ir/interpreter/evaluate.h"
#include "ir/interpreter/in_order.h"
#include "ir/types/status.h"

namespace smelt {

absl::StatusOr<Graph> ToPrimitives(const Graph& graph) {
  SMELT_ASSIGN_OR_RETURN(const Graph expanded, ExpandComposites(graph));
  SMELT_ASSIGN_OR_RETURN(const Graph differentiated, Differentiate(expanded));
  return LowerReduceGrads(differentiated);
}

absl::StatusOr<std::vector<Tensor>> Interpret(const Graph& graph,
                                              absl::Span<const TensorView> inputs) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(graph), inputs));
  SMELT_ASSIGN_OR_RETURN(const Graph primitives, ToPrimitives(graph));
  std::vector<Tensor> values(primitives.size());
  for (int i = 0; i < inputs.size(); ++i) values[primitives.inputs[i].node] = {inputs[i]};
  SMELT_RETURN_IF_ERROR(
      EvaluateInOrder(primitives, values, [&](NodeId id, const std::vector<Tensor>& operands) {
        return EvaluateNode(primitives, primitives[id], operands, symbols);
      }));

  // Always copies: a value may be a view of an input, a constant or another output.
  std::vector<Tensor> outputs;
  for (const GraphOutput& output : primitives.outputs) {
    const Tensor& value = values[output.node];
    absl::StatusOr<Tensor> copy = Tensor::Allocate(value.dtype, value.shape, output.layout);
    if (!copy.ok()) {
      return WithContext(Describe(graph.source, primitives[output.node].origin), copy.status());
    }
    CopyElements(value, *copy);
    outputs.push_back(*std::move(copy));
  }
  return outputs;
}

}  // namespace smelt
