#include <algorithm>
#include <optional>

#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;
using enum ReduceKind;

constexpr float kDefaultEpsilon = 1e-5F;

template <Composite kOp>
NodeRef Softmax(Call& call, NodeRef x, int64_t axis) {
  return call.emitter().Add(kOp, {x}, {{Attr::kAxis, axis}});
}

NodeRef Hardmax(Call& call, NodeRef x, int64_t axis) {
  const NodeRef always = Constant(call.emitter(), DType::kBool, int64_t{1});
  return CastTo(
      Apply(kEq, Reduce(kArgMax, x, {axis}, always), Positions(call.emitter(), x.shape(), axis)),
      x.dtype());
}

// Before opset 13, these work over all the axes from `axis` on.
template <NodeRef (*kFormula)(Call& call, NodeRef x, int64_t axis)>
Outputs AlongAxis(Call& call) {
  const NodeRef x = call.input(0);
  const bool flattens = call.opset() < 13;
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Axis(flattens ? 1 : -1));
  if (!flattens || axis == x.rank() - 1) return One(kFormula(call, x, axis));
  return One(Reshape(kFormula(call, Flattened(x, axis), 1), x.shape()));
}

NodeRef Normalised(Call& call, Composite op, NodeRefs operands, int64_t axis, DType stash) {
  const DType result = operands[1].dtype();
  DType dtype = operands[0].dtype();
  if (dtype != result || stash == DType::kF64)
    dtype = result == DType::kF64 || stash == DType::kF64 ? DType::kF64 : ComputeType(dtype);
  for (NodeRef& operand : operands) operand = CastTo(operand, dtype);
  return CastTo(
      call.emitter().Add(
          op, operands,
          {{Attr::kAxis, axis}, {Attr::kEpsilon, Scalar(call.Float("epsilon", kDefaultEpsilon))}}),
      result);
}

Outputs LayerNormalization(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const int64_t axis, call.Axis(-1));
  SMELT_ASSIGN_OR_RETURN(const DType stash, StashType(call));
  // Adding -0 changes nothing, so the compiler drops it.
  const NodeRef bias = call.optional_input(2).value_or(Number(x, -0.0));
  const NodeRef y = Normalised(call, Composite::kLayerNorm, {x, call.input(1), bias}, axis, stash);
  // The compiler shares these with those of the composite.
  const Axes axes = AxisRange(axis, x.rank());
  const auto wide = [&] { return stash == DType::kF64 ? CastTo(x, stash) : Widen(x); };
  const NodeRef mean = Reduce(kMean, wide(), axes);
  const NodeRef centred = wide() - mean;
  const NodeRef scale = Apply(
      kRsqrt, Reduce(kMean, centred * centred, axes) + call.Float("epsilon", kDefaultEpsilon));
  return NodeRefs{y, CastTo(mean, stash), CastTo(scale, stash)};
}

Outputs RmsNormalization(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const DType stash, StashType(call));
  return One(Normalised(call, Composite::kRmsNorm, call.inputs(), call.Integer("axis", -1), stash));
}

// Normalises `x` over its axes from 2 on.
NodeRef NormalisedGroups(Call& call, NodeRef x, const Shape& parameters, DType stash) {
  return Normalised(call, Composite::kLayerNorm,
                    {x, FromChannels(call.input(1), parameters, x.rank()),
                     FromChannels(call.input(2), parameters, x.rank())},
                    2, stash);
}

Outputs InstanceNormalization(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_RETURN_IF_ERROR(RequireRank(x, 3));
  return One(NormalisedGroups(call, x, {x.shape()[1]}, DType::kF32));
}

Outputs GroupNormalization(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_RETURN_IF_ERROR(RequireRank(x, 2));
  SMELT_ASSIGN_OR_RETURN(const DType stash, StashType(call));
  SMELT_ASSIGN_OR_RETURN(const int64_t groups, call.Integer("num_groups"));
  if (groups < 1) return UserError(R"("num_groups" must be positive; found )", groups);
  Shape grouped = x.shape();
  grouped[1] = grouped[1] / groups;
  grouped.insert(grouped.begin() + 1, groups);
  const NodeRef split = Reshape(x, grouped);
  // Until opset 21 there is a scale and a bias for each group, and then for each channel.
  const Shape parameters = {groups, call.opset() < 21 ? 1 : grouped[2]};
  return One(Reshape(NormalisedGroups(call, split, parameters, stash), x.shape()));
}

Outputs BatchNormalization(Call& call) {
  SMELT_RETURN_IF_ERROR(RequireRank(call.input(0), 1));
  // The parameters and the statistics have dtypes of their own, which may be wider than the data's.
  const bool has_f64 =
      IsFloat(call.input(0).dtype()) && std::ranges::any_of(call.inputs(), [](NodeRef input) {
        return input.dtype() == DType::kF64;
      });
  const NodeRef x = has_f64 ? CastTo(call.input(0), DType::kF64) : Widen(call.input(0));
  const bool is_spatial = call.opset() >= 9 || call.Flag("spatial", true);
  const Axes channels = AxisRange(1, is_spatial ? std::min(2, x.rank()) : x.rank());
  const auto parameter = [&](int position) {
    return FromChannels(CastTo(call.input(position), x.dtype()), SizesOf(x.shape(), channels),
                        x.rank());
  };
  const bool trains = call.opset() >= 14 ? call.Flag("training_mode", false) : call.WantsFrom(1);
  const Axes others = OtherAxes(channels, x.rank());
  const NodeRef mean = trains ? Reduce(kMean, x, others) : parameter(3);
  const NodeRef variance = trains ? Reduce(kVariance, x, others) : parameter(4);
  const NodeRef scale =
      parameter(1) * Apply(kRsqrt, variance + call.Float("epsilon", kDefaultEpsilon));
  NodeRefs outputs = {CastTo((x - mean) * scale + parameter(2), call.input(0).dtype())};

  const double momentum = call.Float("momentum", 0.9F);
  if (!trains) return outputs;
  const auto like = [&](int position, NodeRef statistic) {
    return CastTo(Reshape(statistic, call.input(position).shape()), call.input(position).dtype());
  };
  outputs.push_back(like(3, parameter(3) * momentum + mean * (1 - momentum)));
  outputs.push_back(like(4, parameter(4) * momentum + variance * (1 - momentum)));
  if (call.opset() < 14) outputs.insert(outputs.end(), {like(3, mean), like(4, variance)});
  return outputs;
}

Outputs MeanVarianceNormalization(Call& call) {
  constexpr double kEpsilon = 1e-9;
  const NodeRef x = Widen(call.input(0));
  Axes axes = call.Integers("axes").value_or(Axes{0, 2, 3});
  if (axes.empty()) axes = AxisRange(0, x.rank());
  const NodeRef spread = Apply(kSqrt, Reduce(kVariance, x, axes)) + kEpsilon;
  return One(CastTo((x - Reduce(kMean, x, axes)) / spread, call.input(0).dtype()));
}

Outputs LocalResponseNormalization(Call& call) {
  const NodeRef x = Widen(call.input(0));
  SMELT_ASSIGN_OR_RETURN(const int64_t size, call.Integer("size"));
  const NodeRef squares = call.emitter().Add(Composite::kPool, {x * x},
                                             {{Attr::kAxes, Axes{1}},
                                              {Attr::kSizes, Shape{size}},
                                              {Attr::kBefore, Shape{(Dim(size) - 1) / 2}},
                                              {Attr::kAfter, Shape{size / 2}},
                                              {Attr::kReduction, std::string("sum")}});
  const NodeRef base =
      (squares * (call.Float("alpha", 1e-4F) / static_cast<double>(size))) + call.Float("bias", 1);
  return One(CastTo(x / Apply(kPow, base, call.Float("beta", 0.75F)), call.input(0).dtype()));
}

Outputs LpNormalization(Call& call) {
  const NodeRef x = Widen(call.input(0));
  const Axes axes = {call.Integer("axis", -1)};
  const int64_t p = call.Integer("p", 2);
  if (p != 1 && p != 2) return UserError(R"("p" must be 1 or 2; found )", p);
  const NodeRef norm =
      p == 1 ? Reduce(kSum, Apply(kAbs, x), axes) : Apply(kSqrt, Reduce(kSum, x * x, axes));
  return One(CastTo(Where(Apply(kNe, norm, 0), x / norm, 0), call.input(0).dtype()));
}

}  // namespace

std::vector<Operator> NormalisationOperators() {
  return {
      {"Softmax", 1, 1, AlongAxis<Softmax<Composite::kSoftmax>>},
      {"LogSoftmax", 1, 1, AlongAxis<Softmax<Composite::kLogSoftmax>>},
      {"Hardmax", 1, 1, AlongAxis<Hardmax>},
      {"RMSNormalization", 2, 2, RmsNormalization},
      {"LayerNormalization", 2, 3, LayerNormalization},
      {"InstanceNormalization", 3, 3, InstanceNormalization},
      {"GroupNormalization", 3, 3, GroupNormalization},
      {"BatchNormalization", 5, 5, BatchNormalization},
      {"MeanVarianceNormalization", 1, 1, MeanVarianceNormalization},
      {"LpNormalization", 1, 1, LpNormalization},
      {"LRN", 1, 1, LocalResponseNormalization},
  };
}

}  // namespace smelt::onnx_import
