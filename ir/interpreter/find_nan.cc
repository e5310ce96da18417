#include "ir/interpreter/find_nan.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/interpreter/cursor.h"
#include "ir/interpreter/evaluate.h"
#include "ir/interpreter/in_order.h"
#include "ir/interpreter/interpreter.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

bool HoldsNan(const Scalar& value) {
  const auto number = std::get<std::complex<double>>(Cast(value, DType::kC128));
  return std::isnan(number.real()) || std::isnan(number.imag());
}

struct Sighting {
  bool has_nan = false;
  // The first NaN that came from no other, in words. Empty if there is none.
  std::string first_made;
};

// What an elementwise node computes at one position, such as "log(-1)". Nothing if a NaN goes in.
std::optional<std::string> Formula(const Node& node, const std::vector<Tensor>& operands,
                                   const Extents& shape, int64_t position) {
  std::vector<std::string> elements;
  for (const Tensor& operand : operands) {
    const Scalar element = BroadcastView(operand, shape).Get(position);
    if (HoldsNan(element)) return std::nullopt;
    elements.push_back(ToString(element, operand.dtype));
  }
  return absl::StrCat(Name(node.op), "(", absl::StrJoin(elements, ", "), ")");
}

class NanSearch {
 public:
  explicit NanSearch(const Graph& graph) : graph_(graph), sightings_(graph.size()) {}

  void Look(NodeId id, const std::vector<Tensor>& operands, const Tensor& value) {
    if (!IsFloat(value.dtype) && !IsComplex(value.dtype)) return;
    const Node& node = graph_[id];
    const bool is_handed_one = std::ranges::any_of(
        node.operands, [&](NodeId operand) { return sightings_[operand].has_nan; });
    Sighting& sighting = sightings_[id];
    ElementCursor cursor(value);
    for (int64_t position = 0, size = value.size(); position < size; ++position) {
      if (!HoldsNan(cursor.Read())) continue;
      sighting.has_nan = true;
      std::string cause;
      if (node.op.kind() == OpKind::kElementwise) {
        const std::optional<std::string> formula = Formula(node, operands, value.shape, position);
        if (!formula) continue;
        cause = ", from " + *formula;
      } else if (is_handed_one) {
        return;
      } else if (!operands.empty()) {
        cause = absl::StrCat(", from a ", Name(node.op), " of operands that have none");
      }
      sighting.first_made =
          absl::StrCat(operands.empty() ? "it holds" : "it makes", " a NaN",
                       value.rank() > 0 ? " at " + IndexText(value.shape, position) : "", cause);
      return;
    }
  }

  std::optional<NanSource> Conclude() const {
    // Following NaNs forwards: the output that each node's reach, and whether they leave its
    // origin.
    std::vector<const GraphOutput*> reached(graph_.size());
    std::vector<bool> is_seen(graph_.size());
    for (const GraphOutput& output : graph_.outputs) reached[output.node] = &output;
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      for (const NodeId operand : graph_[id].operands) {
        const bool passes_on = sightings_[id].has_nan;
        if (passes_on && reached[operand] == nullptr) reached[operand] = reached[id];
        if (graph_[operand].origin.name != graph_[id].origin.name || (passes_on && is_seen[id]))
          is_seen[operand] = true;
      }
    }
    std::optional<NanSource> harmless;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (sightings_[id].first_made.empty()) continue;
      const std::string message =
          absl::StrCat(Describe(graph_.source, graph_[id].origin), ": ", sightings_[id].first_made);
      if (reached[id] != nullptr)
        return NanSource{
            absl::StrCat(message, "; a NaN reaches output ", Quoted(reached[id]->name)), true};
      if (!harmless && is_seen[id]) harmless = {message + "; no NaN reaches an output"};
    }
    return harmless;
  }

 private:
  const Graph& graph_;
  std::vector<Sighting> sightings_;
};

}  // namespace

absl::StatusOr<std::optional<NanSource>> FindNan(const Graph& graph,
                                                 absl::Span<const TensorView> inputs) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(graph), inputs));
  SMELT_ASSIGN_OR_RETURN(const Graph primitives, ToPrimitives(graph));
  NanSearch search(primitives);
  std::vector<Tensor> values(primitives.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const NodeId id = primitives.inputs[i].node;
    search.Look(id, {}, values[id] = {inputs[i]});
  }
  SMELT_RETURN_IF_ERROR(
      EvaluateInOrder(primitives, values, [&](NodeId id, const std::vector<Tensor>& operands) {
        absl::StatusOr<Tensor> value = EvaluateNode(primitives, primitives[id], operands, symbols);
        if (value.ok()) search.Look(id, operands, *value);
        return value;
      }));
  return search.Conclude();
}

}  // namespace smelt
