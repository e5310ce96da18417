#include "compiler/streaming/terms.h"

#include <algorithm>
#include <array>

#include "ir/rewrite/formula.h"

namespace smelt {
namespace {

using enum ElementOp;

// Each costs a sweep of its own.
constexpr size_t kMostTerms = 8;

// Whether scaling all the operands for which this holds scales the result.
bool IsLinearIn(const Node& node, size_t position) {
  const Op op = node.op;
  if (op == kAdd || op == kSub || op == OpKind::kConcat) return true;
  if (op == kWhere) return position > 0;
  if (op == OpKind::kPad) {
    const Scalar* fill = node.attributes.Find<Scalar>(Attr::kFill);
    return fill == nullptr || *fill == Scalar(0.0);
  }
  return position == 0 && Is(op, kLinear);
}

bool IsZero(NodeRef x) {
  while (x.op() == OpKind::kBroadcastTo) x = x.operand(0);
  return x.op() == OpKind::kConstant && x.rank() == 0 &&
         x.attribute<Tensor>(Attr::kValue).Get(0) == Scalar(0.0);
}

// Terms with one scale become one.
void AddTerm(const ScaledTerm& term, ScaledTerms& terms) {
  const auto same = std::ranges::find(terms, term.scale, &ScaledTerm::scale);
  if (same == terms.end()) return terms.push_back(term);
  same->tensor = formula::Apply(kAdd, same->tensor, term.tensor);
}

ScaledTerms OfProduct(ElementOp op, const ScaledTerms& left, const ScaledTerms& right) {
  // Multiplying two sums out would subtract large squares from each other.
  if (right.size() > 1 && (op == kDiv || left.size() > 1)) return {};
  ScaledTerms terms;
  for (const ScaledTerm& a : left) {
    for (const ScaledTerm& b : right) {
      std::optional<NodeRef> scale = a.scale;
      if (b.scale)
        scale = formula::Apply(op, a.scale ? *a.scale : formula::Number(*b.scale, 1), *b.scale);
      AddTerm({scale, formula::Apply(op, a.tensor, b.tensor)}, terms);
    }
  }
  return terms;
}

ScaledTerms OfLinear(const Node& node, absl::Span<const ScaledTerms> operands, NodeMaker& maker) {
  std::vector<std::optional<NodeRef>> scales;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!IsLinearIn(node, i)) {
      if (!IsUnscaled(operands[i])) return {};
      continue;
    }
    for (const auto& [scale, tensor] : operands[i]) {
      if ((scale || !IsZero(tensor)) && std::ranges::count(scales, scale) == 0)
        scales.push_back(scale);
      if (scales.size() > kMostTerms) return {};
    }
  }
  ScaledTerms terms;
  for (const std::optional<NodeRef>& scale : scales) {
    NodeRefs tensors;
    for (size_t i = 0; i < operands.size(); ++i) {
      const NodeRef first = operands[i].front().tensor;
      const auto own = IsLinearIn(node, i)
                           ? std::ranges::find(operands[i], scale, &ScaledTerm::scale)
                           : operands[i].begin();
      tensors.push_back(own != operands[i].end()
                            ? own->tensor
                            : formula::BroadcastTo(formula::Number(first, 0), first.shape()));
    }
    terms.push_back({scale, maker.Add(node.op, tensors, node.attributes)});
  }
  return terms;
}

}  // namespace

ScaledTerms ApplyToTerms(const Node& node, absl::Span<const ScaledTerms> operands,
                         NodeMaker& maker) {
  if (std::ranges::all_of(operands, IsUnscaled)) {
    NodeRefs tensors;
    for (const ScaledTerms& operand : operands) tensors.push_back(operand.front().tensor);
    return {{std::nullopt, maker.Add(node.op, tensors, node.attributes)}};
  }
  if (!IsFloat(node.type.dtype) || std::ranges::any_of(operands, &ScaledTerms::empty)) return {};
  if (node.op == kMul || node.op == kDiv)
    return OfProduct(node.op.element_op(), operands[0], operands[1]);
  return OfLinear(node, operands, maker);
}

}  // namespace smelt
