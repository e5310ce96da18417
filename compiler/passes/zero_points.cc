#include "compiler/passes/zero_points.h"

#include <algorithm>
#include <optional>

#include "ir/rewrite/formula.h"
#include "ir/rewrite/rewriter.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace formula {
namespace {

// An i32 value as bytes less a zero point.
struct Quantised {
  NodeRef bytes;
  // Of the same rank. Nothing for 0.
  std::optional<NodeRef> zero;
};

NodeRef Source(NodeRef x) {
  while (IsView(x.op()) || x.op() == ElementOp::kCast) x = x.operand(0);
  return x;
}

bool IsZero(NodeRef x) {
  if (Source(x).op() != OpKind::kConstant) return false;
  const auto value = Source(x).attribute<Tensor>(Attr::kValue);
  for (int64_t i = 0; i < value.size(); ++i) {
    if (ToDouble(value.Get(i)) != 0) return false;
  }
  return true;
}

// With bytes of `dtype`, and a zero point that does not vary along the `summed` axis.
std::optional<Quantised> AsQuantised(NodeRef x, DType dtype, int64_t summed) {
  Axes perm = AxisRange(0, x.rank());
  if (x.op() == OpKind::kTranspose) {
    perm = x.attribute<Axes>(Attr::kPerm);
    x = x.operand(0);
  }
  const NodeRef wide = x.op() == ElementOp::kSub ? x.operand(0) : x;
  if (wide.op() != ElementOp::kCast || wide.shape() != x.shape()) return std::nullopt;
  Quantised own{wide.operand(0)};
  if (own.bytes.dtype() != DType::kI8 && own.bytes.dtype() != DType::kU8) return std::nullopt;
  if (x != wide && !IsZero(x.operand(1))) own.zero = x.operand(1);
  if (own.bytes.dtype() != dtype) {
    const double shift = dtype == DType::kU8 ? 128 : -128;
    own.bytes = CastTo(wide + shift, dtype);
    own.zero = own.zero.value_or(Number(x, 0)) + shift;
  }
  own.bytes = Transpose(own.bytes, perm);
  if (!own.zero) return own;
  own.zero = Transpose(Reshape(*own.zero, PadToRank(own.zero->shape(), x.rank())), perm);
  return own.zero->shape()[summed] == 1 ? std::optional(own) : std::nullopt;
}

std::optional<NodeRef> ProductOfBytes(NodeRef left, NodeRef right) {
  if (left.rank() < 2 || right.rank() != 2) return std::nullopt;
  const NodeRef centred = right.op() == OpKind::kTranspose ? right.operand(0) : right;
  if (Source(centred.op() == ElementOp::kSub ? centred.operand(0) : centred).op() !=
      OpKind::kConstant)
    return std::nullopt;
  const int64_t last = left.rank() - 1;
  const std::optional<Quantised> a = AsQuantised(left, DType::kU8, last);
  const std::optional<Quantised> w = AsQuantised(right, DType::kI8, 0);
  if (!a || !w) return std::nullopt;

  const auto sum = [](NodeRef x, int64_t axis) {
    return CastTo(Reduce(ReduceKind::kSum, x, {axis}), DType::kI32);
  };
  const NodeRef wide = CastTo(a->bytes, DType::kI32);
  NodeRef product = left.maker().Add(Composite::kMatmul, {wide, CastTo(w->bytes, DType::kI32)});
  if (a->zero) product = product - (sum(w->bytes, 0) * *a->zero);
  if (!w->zero) return product;
  NodeRef rows = sum(a->bytes, last);
  if (a->zero) rows = rows - (*a->zero * Size(left.maker(), left.shape().back(), DType::kI32));
  return product - (rows * *w->zero);
}

}  // namespace
}  // namespace formula

absl::StatusOr<Graph> MoveZeroPoints(Graph graph) {
  const auto is_candidate = [](const Node& node) {
    return node.op == Composite::kMatmul && node.type.dtype == DType::kI32;
  };
  if (std::ranges::none_of(graph.nodes, is_candidate)) return graph;
  Rewriter rewriter(graph);
  return rewriter.Run([&](NodeId id, const NodeRefs& operands) {
    const std::optional<NodeRef> product =
        is_candidate(graph[id]) ? formula::ProductOfBytes(operands[0], operands[1]) : std::nullopt;
    return product ? *product : rewriter.Copy(operands);
  });
}

}  // namespace smelt
