#include "ir/interpreter/find_nan.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "absl/strings/str_join.h"
#include "ir/interpreter/cursor.h"
#include "ir/interpreter/evaluate.h"
#include "ir/interpreter/in_order.h"
#include "ir/interpreter/interpreter.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

// A NaN's *birth* is its node and its position there as one number, so the least is the earliest.
constexpr int kPositionBits = 38;
constexpr int64_t kNoBirth = std::numeric_limits<int64_t>::max();

struct Followed {
  Tensor value;
  // An i64 for each element.
  Tensor births;
};

bool HoldsNan(const Scalar& value) {
  const auto number = std::get<std::complex<double>>(Cast(value, DType::kC128));
  return std::isnan(number.real()) || std::isnan(number.imag());
}

int64_t EarliestOf(const Tensor& births) {
  int64_t earliest = kNoBirth;
  ElementCursor cursor(births);
  for (int64_t left = births.size(); left > 0; --left)
    earliest = std::min(earliest, std::get<int64_t>(cursor.Read()));
  return earliest;
}

// For each element, the earliest NaN that went into it: the node itself, or a minimum, on births.
absl::StatusOr<Tensor> InheritedBirths(const Graph& graph, Node node,
                                       const std::vector<Followed>& operands, const Extents& shape,
                                       const SymbolValues& symbols) {
  std::vector<Tensor> births;
  for (int i = 0; i < std::ssize(operands); ++i)
    births.push_back(RoleOf(node.op, i) == OperandRole::kData ? operands[i].births
                                                              : operands[i].value);
  if (births.empty() || node.op == OpKind::kDim)
    return Tensor::Filled(DType::kI64, shape, kNoBirth);
  if (node.op.kind() == OpKind::kSort)
    return Tensor::Filled(DType::kI64, shape, EarliestOf(births[0]));
  node.type.dtype = DType::kI64;
  if (node.op.kind() == OpKind::kReduce) {
    node.op = ReduceKind::kMin;
  } else if (node.op.kind() == OpKind::kScan) {
    node.op = ScanKind::kMin;
  } else if (node.op.kind() == OpKind::kScatter) {
    node.op = ScatterKind::kMin;
  } else if (node.attributes.Has(Attr::kFill)) {
    node.attributes.Set(Attr::kFill, Scalar(kNoBirth));
  } else if (node.op.kind() == OpKind::kElementwise && node.op != ElementOp::kWhere) {
    if (births.size() == 1) return births[0];
    node.op = ElementOp::kMinimum;
  }
  return EvaluateNode(graph, node, births, symbols);
}

class NanSearch {
 public:
  NanSearch(const Graph& graph, const SymbolValues& symbols)
      : graph_(graph), symbols_(symbols), earliest_(graph.size(), kNoBirth) {}

  // If `wanted` is a birth, it also notes what that NaN was made from.
  absl::Status Run(absl::Span<const TensorView> inputs, int64_t wanted) {
    std::vector<Followed> values(graph_.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const NodeId id = graph_.inputs[i].node;
      SMELT_ASSIGN_OR_RETURN(values[id], Follow(id, {}, {inputs[i]}, wanted));
    }
    return EvaluateInOrder(
        graph_, values,
        [&](NodeId id, const std::vector<Followed>& operands) -> absl::StatusOr<Followed> {
          std::vector<Tensor> plain;
          for (const Followed& operand : operands) plain.push_back(operand.value);
          SMELT_ASSIGN_OR_RETURN(const Tensor value,
                                 EvaluateNode(graph_, graph_[id], plain, symbols_));
          return Follow(id, operands, value, wanted);
        });
  }

  int64_t earliest(NodeId id) const { return earliest_[id]; }
  const std::string& story() const { return story_; }

 private:
  absl::StatusOr<Followed> Follow(NodeId id, const std::vector<Followed>& operands,
                                  const Tensor& value, int64_t wanted) {
    if (!FirstNan(value))
      return Followed{value, Tensor::Filled(DType::kI64, value.shape, kNoBirth)};
    SMELT_ASSIGN_OR_RETURN(const Tensor inherited,
                           InheritedBirths(graph_, graph_[id], operands, value.shape, symbols_));
    SMELT_ASSIGN_OR_RETURN(const Tensor births, Tensor::Allocate(DType::kI64, value.shape));
    for (int64_t position = 0; position < value.size(); ++position) {
      const int64_t own = (int64_t{id} << kPositionBits) + position;
      births.Set(position, HoldsNan(value.Get(position))
                               ? std::min(std::get<int64_t>(inherited.Get(position)), own)
                               : kNoBirth);
      if (own == wanted) story_ = Story(graph_[id], operands, value.shape, position);
    }
    earliest_[id] = EarliestOf(births);
    return Followed{value, births};
  }

  std::string Story(const Node& node, const std::vector<Followed>& operands, const Extents& shape,
                    int64_t position) const {
    std::string text = absl::StrCat(Describe(graph_.source, node.origin),
                                    operands.empty() ? ": it holds a NaN" : ": it makes a NaN",
                                    shape.empty() ? "" : " at " + IndexText(shape, position));
    if (operands.empty()) return text;
    if (node.op.kind() != OpKind::kElementwise)
      return absl::StrCat(text, ", from a ", Name(node.op),
                          " of infinities or of too few elements");
    const auto append = [&](std::string* out, const Followed& operand) {
      *out += ToString(BroadcastView(operand.value, shape).Get(position), operand.value.dtype);
    };
    return absl::StrCat(text, ", from ", Name(node.op), "(", absl::StrJoin(operands, ", ", append),
                        ")");
  }

  const Graph& graph_;
  const SymbolValues& symbols_;
  // For each node, among its elements.
  std::vector<int64_t> earliest_;
  std::string story_;
};

}  // namespace

std::optional<int64_t> FirstNan(const TensorView& tensor) {
  if (!IsFloat(tensor.dtype) && !IsComplex(tensor.dtype)) return std::nullopt;
  ElementCursor cursor(tensor);
  for (int64_t position = 0, size = tensor.size(); position < size; ++position) {
    if (HoldsNan(cursor.Read())) return position;
  }
  return std::nullopt;
}

absl::StatusOr<std::optional<NanSource>> FindNan(const Graph& graph,
                                                 absl::Span<const TensorView> inputs) {
  SymbolValues symbols;
  SMELT_RETURN_IF_ERROR(symbols.Bind(SignatureOf(graph), inputs));
  SMELT_ASSIGN_OR_RETURN(const Graph primitives, ToPrimitives(graph));
  NanSearch search(primitives, symbols);
  SMELT_RETURN_IF_ERROR(search.Run(inputs, kNoBirth));

  const GraphOutput output = std::ranges::min(
      primitives.outputs, {}, [&](const GraphOutput& each) { return search.earliest(each.node); });
  int64_t birth = search.earliest(output.node);
  const bool reaches_output = birth != kNoBirth;
  for (const Node& node : primitives.nodes) {
    for (const NodeId operand : node.operands) {
      if (!reaches_output && primitives[operand].origin.name != node.origin.name)
        birth = std::min(birth, search.earliest(operand));
    }
  }
  if (birth == kNoBirth) return std::nullopt;
  SMELT_RETURN_IF_ERROR(search.Run(inputs, birth));
  return NanSource{search.story() + (reaches_output ? "; it reaches output " + Quoted(output.name)
                                                    : "; no NaN reaches an output"),
                   reaches_output};
}

}  // namespace smelt
