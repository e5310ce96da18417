#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "compiler/passes/simplify_rules.h"
#include "ir/interpreter/cursor.h"
#include "ir/interpreter/evaluate.h"
#include "ir/rewrite/formula.h"

namespace smelt::formula {
namespace {

// Folding goes element by element, and what it makes is kept in the program.
constexpr int64_t kMostFoldedElements = 64;

bool HasOneValue(TensorView value) {
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (value.strides[axis] == 0) value.shape[axis] = 1;
  }
  ElementCursor cursor(value);
  for (int64_t left = value.size(); left > 0; --left) {
    if (std::memcmp(cursor.Next(), value.data, ByteSize(value.dtype)) != 0) return false;
  }
  return true;
}

// The interpreter's maths functions and complex arithmetic are more accurate than compiled ones.
// Folding them would make a result depend on the size of its tensor.
bool HasOneRightResult(NodeRef node) {
  using enum ElementOp;
  constexpr std::array kApproximatedIfComplex = {kMul, kDiv, kAbs};
  if (node.op().kind() != OpKind::kElementwise)
    return !Is(node.op(), kCombining) || !Is(node.op(), kIndexed);
  const ElementOp op = node.op().element_op();
  if (IsComplex(node.operand(0).dtype()) && std::ranges::count(kApproximatedIfComplex, op) > 0) {
    return false;
  }
  return !Is(op, kApproximated);
}

}  // namespace

NodeRef SimplestConstant(NodeMaker& maker, const Tensor& value) {
  if (HasOneValue(value)) {
    return BroadcastTo(Constant(maker, value.dtype, value.Get(0)), value.type().shape);
  }
  const absl::StatusOr<Tensor> dense = Tensor::WithLayout(value, Layout::kRowMajor);
  maker.Fail(dense.status());
  return maker.Add(OpKind::kConstant, {}, {{Attr::kValue, dense.value_or(value)}});
}

NodeRef Folded(NodeRef node) {
  const std::optional<int64_t> size = ElementCount(node.shape()).constant();
  if (!size || *size == 0 || *size > kMostFoldedElements || !HasOneRightResult(node)) return node;
  std::vector<Tensor> values;
  for (const NodeRef operand : node.operands()) {
    if (operand.op() != OpKind::kConstant) return node;
    values.push_back(operand.attribute<Tensor>(Attr::kValue));
  }
  const absl::StatusOr<Tensor> value =
      EvaluateNode(node.maker().graph(), node.node(), values, SymbolValues());
  // A bad index is for the run to report.
  return value.ok() ? SimplestConstant(node.maker(), *value) : node;
}

}  // namespace smelt::formula
