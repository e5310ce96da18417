// The words in which composites, derivatives, passes and importers write new nodes. Those that
// would change nothing, such as a cast to the same dtype, give their operand back.

#ifndef SMELT_IR_REWRITE_FORMULA_H_
#define SMELT_IR_REWRITE_FORMULA_H_

#include <cstdint>
#include <limits>
#include <optional>

#include "ir/rewrite/node_ref.h"

namespace smelt::formula {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

NodeRef Constant(NodeMaker& maker, DType dtype, const Scalar& value);
// A scalar of the dtype of `like`.
NodeRef Number(NodeRef like, double value);
// The value of `size`, as a scalar that depends on no other node.
NodeRef Size(NodeMaker& maker, const Dim& size, DType dtype);

NodeRef Apply(ElementOp op, NodeRef x);
NodeRef Apply(ElementOp op, NodeRef a, NodeRef b);
NodeRef Apply(ElementOp op, NodeRef a, double b);
NodeRef Where(NodeRef condition, NodeRef chosen, NodeRef otherwise);
// With no condition, `chosen`.
NodeRef Where(std::optional<NodeRef> condition, NodeRef chosen, double otherwise);
NodeRef CastTo(NodeRef x, DType dtype);
// A real number is its own.
NodeRef Conjugate(NodeRef x);
// f16 and bf16 as f32.
NodeRef Widen(NodeRef x);

// Keeps the reduced axes.
NodeRef Reduce(ReduceKind kind, NodeRef x, const Axes& axes,
               std::optional<NodeRef> mask = std::nullopt);

NodeRef Reshape(NodeRef x, const Shape& shape);
NodeRef Unsqueeze(NodeRef x, const Axes& axes);
NodeRef BroadcastTo(NodeRef x, const Shape& shape);
NodeRef Slice(NodeRef x, int64_t axis, const Dim& start, const Dim& length, int64_t step = 1);

NodeRef Flip(NodeRef x, int64_t axis);
NodeRef Transpose(NodeRef x, const Axes& perm);
NodeRef Concat(const NodeRefs& parts, int64_t axis);
NodeRef Pad(NodeRef x, const Axes& axes, const Shape& before, const Shape& after,
            const Scalar& fill);
NodeRef Take(NodeRef data, NodeRef indices, int64_t axis);
NodeRef TakeAlongAxis(NodeRef data, NodeRef indices, int64_t axis);
NodeRef Scan(ScanKind kind, NodeRef x, int64_t axis, bool reverse = false);

// `size` along `axis`, and 1 along the others.
Shape Line(int rank, int64_t axis, const Dim& size);
// 0, 1, 2, ... in that shape.
NodeRef Positions(NodeMaker& maker, DType dtype, int rank, int64_t axis, const Dim& size);
// The i64 positions along an axis of `x`.
NodeRef PositionsIn(NodeRef x, int64_t axis);

// `indices` has one for each line along `axis`. This gives lines of `size` that are true only
// there.
NodeRef IsAtIndex(NodeRef indices, int64_t axis, const Dim& size);

// Of any dtype. The result has `size` along `axis`.
NodeRef Scatter(ScatterKind kind, NodeRef updates, NodeRef indices, int64_t axis, const Dim& size,
                bool non_negative = false);

// Operand `position`, if there are that many.
std::optional<NodeRef> OptionalOperand(const NodeRefs& operands, int position);

inline NodeRef operator-(NodeRef x) { return Apply(ElementOp::kNeg, x); }
inline NodeRef operator+(NodeRef a, NodeRef b) { return Apply(ElementOp::kAdd, a, b); }
inline NodeRef operator-(NodeRef a, NodeRef b) { return Apply(ElementOp::kSub, a, b); }
inline NodeRef operator*(NodeRef a, NodeRef b) { return Apply(ElementOp::kMul, a, b); }
inline NodeRef operator/(NodeRef a, NodeRef b) { return Apply(ElementOp::kDiv, a, b); }
inline NodeRef operator+(NodeRef a, double b) { return a + Number(a, b); }
inline NodeRef operator-(NodeRef a, double b) { return a - Number(a, b); }
inline NodeRef operator-(double a, NodeRef b) { return Number(b, a) - b; }
inline NodeRef operator*(NodeRef a, double b) { return a * Number(a, b); }

}  // namespace smelt::formula

#endif  // SMELT_IR_REWRITE_FORMULA_H_
