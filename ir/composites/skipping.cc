#include <limits>

#include "ir/composites/definitions.h"
#include "ir/interpreter/reduce.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"

namespace smelt::formula {

std::optional<NodeRef> Counted(const Node& node, NodeRef x, std::optional<NodeRef> mask) {
  if (!node.attributes.Holds(Attr::kSkipNan) || !(IsFloat(x.dtype()) || IsComplex(x.dtype())))
    return mask;
  const NodeRef is_number = Apply(ElementOp::kEq, x, x);
  return mask ? Apply(ElementOp::kAnd, *mask, is_number) : is_number;
}

NodeRef PlainScan(const Node& node, NodeRef x) {
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const bool reverse = node.attributes.Holds(Attr::kReverse);
  const Scalar identity = EmptyReduction({.op = ReductionOf(node.op), .type = {x.dtype()}});
  if (const std::optional<NodeRef> counted = Counted(node, x, std::nullopt))
    x = Where(*counted, x, Constant(x.maker(), x.dtype(), identity));
  if (node.attributes.Holds(Attr::kExclusive)) {
    const NodeRef padded = Pad(x, {axis}, {reverse ? 0 : 1}, {reverse ? 1 : 0}, identity);
    x = Slice(padded, axis, reverse ? 1 : 0, x.shape()[axis]);
  }
  return x.maker().Add(node.op, {x}, {{Attr::kAxis, axis}, {Attr::kReverse, reverse}});
}

NodeRef NanIfNoneCounts(const Node& node, NodeRef result, NodeRef counted) {
  if ((node.op != ReduceKind::kMin && node.op != ReduceKind::kMax) || !IsFloat(result.dtype()))
    return result;
  const NodeRef any = result.maker().Add(ReduceKind::kAny, {counted}, node.attributes);
  return Where(any, result, std::numeric_limits<double>::quiet_NaN());
}

}  // namespace smelt::formula
