#include <algorithm>

#include "frontends/onnx/operators/operators.h"
#include "frontends/onnx/operators/quantisation.h"
#include "frontends/onnx/operators/sliding.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/types/status.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.

Outputs WithBias(Call& call, NodeRef y) {
  if (const std::optional<NodeRef> bias = call.optional_input(2))
    y = y + FromChannels(Widen(*bias), {y.shape()[1]}, y.rank());
  return One(CastTo(y, call.input(0).dtype()));
}

Outputs Conv(Call& call) {
  SMELT_ASSIGN_OR_RETURN(std::optional<NodeRef> y, QuantisedConvolution(call));
  if (!y) {
    SMELT_ASSIGN_OR_RETURN(y, Convolved(call, Widen(call.input(0)), Widen(call.input(1))));
  }
  return WithBias(call, *y);
}

// Splits an axis of taps in two, so that tap t lies at [last - t / step, t % step].
NodeRef ByPhases(NodeRef weights, int64_t axis, int64_t step, int64_t dilation) {
  const Dim size = weights.shape()[axis];
  const Dim taps = CeilDiv(((size - 1) * dilation) + 1, step);
  if (dilation > 1) {
    const NodeRef apart = PadOrCut(Unsqueeze(weights, {axis + 1}), axis + 1, 0, dilation - 1);
    weights = Regrouped(apart, axis, axis + 2, {size * dilation});
  }
  weights = PadOrCut(weights, axis, 0, (taps * step) - weights.shape()[axis]);
  return Between(Regrouped(weights, axis, axis + 1, {taps, step}), axis, -1, -1 - taps, -1);
}

// The results that lie one step apart, a *phase*, are a plain convolution with their share of the
// taps. So each phase becomes a channel, and no zeros are put between the elements.
NodeRef AllPhases(NodeRef x, NodeRef weights, const Sliding& sliding, int64_t groups) {
  const int64_t count = x.rank() - 2;
  const Dim channels = weights.shape()[0] / groups;
  const Dim outs = weights.shape()[1] * groups;
  for (int64_t i = count - 1; i >= 0; --i)
    weights = ByPhases(weights, i + 2, sliding.steps[i], sliding.dilations[i]);
  weights = Regrouped(weights, 0, 1, {groups, channels});
  Axes perm = {0, 2};
  for (int64_t i = 0; i < count; ++i) perm.push_back(4 + (2 * i));
  perm.push_back(1);
  Shape padding;
  for (int64_t i = 0; i < count; ++i) {
    perm.push_back(3 + (2 * i));
    padding.push_back(weights.shape()[perm.back()] - 1);
  }
  Shape phases(sliding.steps.begin(), sliding.steps.end());
  phases.insert(phases.begin(), outs);
  weights = Regrouped(formula::Transpose(weights, perm), 0, count + 2, {ElementCount(phases)});
  const NodeRef y = x.maker().Add(
      Composite::kConvolution, {x, weights},
      {{Attr::kGroups, Dim(groups)}, {Attr::kBefore, padding}, {Attr::kAfter, padding}});
  Axes interleaved = {0, 1};
  Shape sizes;
  for (int64_t i = 0; i < count; ++i) {
    interleaved.insert(interleaved.end(), {2 + count + i, 2 + i});
    sizes.push_back(y.shape()[2 + i] * sliding.steps[i]);
  }
  return Regrouped(formula::Transpose(Regrouped(y, 1, 2, phases), interleaved), 2, 2 + (2 * count),
                   sizes);
}

Outputs ConvTranspose(Call& call) {
  const NodeRef x = Widen(call.input(0));
  const NodeRef weights = Widen(call.input(1));
  SMELT_RETURN_IF_ERROR(RequireRank(weights, 3));
  SMELT_ASSIGN_OR_RETURN(
      const Sliding sliding,
      Sliding::Read(call, x.shape(), SizesOf(weights.shape(), AxisRange(2, weights.rank()))));
  const int64_t count = x.rank() - 2;
  const int64_t groups = call.Integer("group", 1);
  const Axes extra = call.Integers("output_padding").value_or(Axes(count, 0));
  const Axes wanted = call.Integers("output_shape").value_or(Axes());

  if (std::ssize(extra) != count || (!wanted.empty() && std::ssize(wanted) < count))
    return UserError(R"("output_padding" and "output_shape" must have )", count, " numbers");

  if (std::ranges::min(extra) < 0) return UserError(R"("output_padding" must not be negative)");

  NodeRef y = AllPhases(x, weights, sliding, groups);
  for (int64_t i = 0; i < count; ++i) {
    const Dim size = x.shape()[i + 2];
    const Dim full = ((size - 1) * sliding.steps[i]) + sliding.Span(i) + extra[i];
    Dim before = sliding.before[i];
    Dim length = full - before - sliding.after[i];
    if (!wanted.empty() || sliding.auto_pad.starts_with("SAME")) {
      length = wanted.empty() ? Min(size * sliding.steps[i], full)
                              : Dim(wanted[wanted.size() - count + i]);
      const Dim total = Max(full - length, 0);
      before = sliding.auto_pad == "SAME_UPPER" ? total / 2 : total - (total / 2);
    }
    y = PadOrCut(y, i + 2, 0 - before, before + length - y.shape()[i + 2]);
  }
  return WithBias(call, y);
}

}  // namespace

std::vector<Operator> ConvolutionOperators() {
  return {
      {"Conv", 2, 3, Conv},
      {"ConvTranspose", 2, 3, ConvTranspose},
  };
}

}  // namespace smelt::onnx_import
