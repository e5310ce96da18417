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

Outputs Squeeze(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const std::optional<Axes> given, call.NumberList("axes", 1, 13));
  if (given && !given->empty())
    return One(call.emitter().Add(Composite::kSqueeze, {x}, {{Attr::kAxes, *given}}));
  // A slice of one element has the size min(n, 1).
  Axes ones;
  Attributes attributes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Dim size = x.shape()[axis];
    if (size != 0 && (1 - size).IsNonNegative()) {
      ones.push_back(axis);
    } else if (!size.is_constant()) {
      attributes.Set(Attr::kStrict, true);
    }
  }
  attributes.Set(Attr::kAxes, ones);
  return One(call.emitter().Add(Composite::kSqueeze, {x}, attributes));
}

Outputs UnsqueezeAxes(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const std::optional<Axes> axes, call.NumberList("axes", 1, 13));
  Attributes attributes;
  if (axes) attributes.Set(Attr::kAxes, *axes);
  return One(call.emitter().Add(Composite::kUnsqueeze, {call.input(0)}, attributes));
}

// The shape broadcasts too.
Outputs Expand(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const Shape given, call.Sizes(call.input(1)));
  const Shape shape = call.emitter().Broadcast(given, x.shape());
  // Where the size of x counts, a given one that is no number must still be 1 or the same.
  const Shape padded = PadToRank(given, static_cast<int>(shape.size()));
  NodeRef result = x;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (padded[axis] == 1 || padded[axis] == shape[axis]) continue;
    const NodeRef yes = BroadcastTo(Constant(call.emitter(), DType::kBool, int64_t{1}), given);
    result = Where(Spread(call.emitter(), yes, shape), x, x);
    break;
  }
  return One(Spread(call.emitter(), result, shape));
}

Outputs Tile(Call& call) {
  NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const Shape repeats, call.Sizes(call.input(1)));
  if (std::ssize(repeats) != x.rank())
    return UserError("expected a number of repeats for each axis of ", ToString(x.node().type),
                     "; found ", repeats.size());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] == 1) continue;
    Shape shape = x.shape();
    shape.insert(shape.begin() + axis, repeats[axis]);
    x = Regrouped(BroadcastTo(Unsqueeze(x, {axis}), shape), axis, axis + 2,
                  {shape[axis] * shape[axis + 1]});
  }
  return One(x);
}

absl::StatusOr<int64_t> BlockSize(Call& call) {
  if (call.input(0).rank() != 4)
    return UserError("expected 4 axes; found ", ToString(call.input(0).node().type));
  SMELT_ASSIGN_OR_RETURN(const int64_t size, call.Integer("blocksize"));
  if (size < 1) return UserError(R"("blocksize" must be positive; found )", size);
  return size;
}

Outputs DepthToSpace(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const Dim block, BlockSize(call));
  const NodeRef x = call.input(0);
  const Shape shape = x.shape();
  const Dim channels = shape[1] / block / block;
  const NodeRef blocks =
      call.Word("mode", {"DCR", "CRD"}) == "DCR"
          ? formula::Transpose(Regrouped(x, 1, 2, {block, block, channels}), {0, 3, 4, 1, 5, 2})
          : formula::Transpose(Regrouped(x, 1, 2, {channels, block, block}), {0, 1, 4, 2, 5, 3});
  return One(Regrouped(blocks, 2, 6, {shape[2] * block, shape[3] * block}));
}

Outputs SpaceToDepth(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const Dim block, BlockSize(call));
  const Shape shape = call.input(0).shape();
  const NodeRef blocks =
      Regrouped(call.input(0), 2, 4, {shape[2] / block, block, shape[3] / block, block});
  return One(
      Regrouped(formula::Transpose(blocks, {0, 3, 5, 1, 2, 4}), 1, 4, {shape[1] * block * block}));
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
      {"Squeeze", 1, 2, Squeeze},
      {"Unsqueeze", 1, 2, UnsqueezeAxes},
      {"Expand", 2, 2, Expand},
      {"Tile", 2, 2, Tile},
      {"DepthToSpace", 1, 1, DepthToSpace},
      {"SpaceToDepth", 1, 1, SpaceToDepth},
      {"Concat", 1, Operator::kAnyNumber, Concat},
  };
}

}  // namespace smelt::onnx_import
