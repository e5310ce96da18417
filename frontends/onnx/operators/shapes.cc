#include <algorithm>
#include <optional>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.

Outputs Identity(Call& call) { return call.inputs(); }

Outputs ReshapeTo(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(Shape shape, call.Sizes(call.input(1)));
  const bool zero_copies = !call.Flag("allowzero", false);
  for (int axis = 0; zero_copies && axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 0) continue;
    SMELT_RETURN_IF_ERROR(WrapAxis(axis, x.rank()).status());
    shape[axis] = x.shape()[axis];
  }
  return One(Reshape(x, shape));
}

Outputs Flatten(Call& call) {
  const NodeRef x = call.input(0);
  if (call.Integer("axis", 1) == x.rank()) return One(Flattened(x, x.rank()));
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Axis(1));
  return One(Flattened(x, axis));
}

Outputs Transpose(Call& call) {
  Attributes attributes;
  if (const std::optional<Axes> perm = call.Integers("perm")) attributes.Set(Attr::kPerm, *perm);
  return One(call.emitter().Add(OpKind::kTranspose, call.inputs(), attributes));
}

template <Composite kOp>
Outputs WithAxes(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const std::optional<Axes> axes, call.NumberList("axes", 1, 13));
  Attributes attributes;
  if (axes && (kOp == Composite::kUnsqueeze || !axes->empty())) attributes.Set(Attr::kAxes, *axes);
  return One(call.emitter().Add(kOp, {call.input(0)}, attributes));
}

// The shape broadcasts too.
Outputs Expand(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const Shape given, call.Sizes(call.input(1)));
  const int rank = std::max(x.rank(), static_cast<int>(given.size()));
  const Shape own = PadToRank(x.shape(), rank);
  Shape shape = PadToRank(given, rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] == 1) shape[axis] = own[axis];
  }
  return One(BroadcastTo(x, shape));
}

Outputs Concat(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Integer("axis"));
  return One(call.emitter().Add(OpKind::kConcat, call.inputs(), {{Attr::kAxis, axis}}));
}

}  // namespace

std::vector<Operator> ShapeOperators() {
  return {
      {"Identity", 1, 1, Identity},
      {"Reshape", 2, 2, ReshapeTo},
      {"Flatten", 1, 1, Flatten},
      {"Transpose", 1, 1, Transpose},
      {"Squeeze", 1, 2, WithAxes<Composite::kSqueeze>},
      {"Unsqueeze", 1, 2, WithAxes<Composite::kUnsqueeze>},
      {"Expand", 2, 2, Expand},
      {"Concat", 1, Operator::kAnyNumber, Concat},
  };
}

}  // namespace smelt::onnx_import
