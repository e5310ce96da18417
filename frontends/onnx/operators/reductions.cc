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

// The groups that a node reduces.
struct Groups {
  NodeRef operator()(ReduceKind kind, const NodeRefs& operands) const {
    return operands.front().maker().Add(kind, operands,
                                        {{Attr::kAxes, axes}, {Attr::kKeepDims, keep_dims}});
  }

  Axes axes;
  bool keep_dims;
};

using Formula = NodeRef (*)(const Groups& groups, NodeRef x);

NodeRef Sum(const Groups& groups, NodeRef x) { return groups(kSum, {x}); }
NodeRef Prod(const Groups& groups, NodeRef x) { return groups(kProd, {x}); }
NodeRef L1(const Groups& groups, NodeRef x) { return Sum(groups, Apply(kAbs, x)); }
NodeRef SumSquare(const Groups& groups, NodeRef x) { return Sum(groups, Widen(x) * Widen(x)); }
NodeRef L2(const Groups& groups, NodeRef x) {
  return Apply(kSqrt, SumSquare(groups, AsFullFloat(x)));
}
NodeRef LogSum(const Groups& groups, NodeRef x) { return Apply(kLog, Sum(groups, AsFullFloat(x))); }
NodeRef LogSumExp(const Groups& groups, NodeRef x) { return groups(kLogSumExp, {AsFullFloat(x)}); }

NodeRef Mean(const Groups& groups, NodeRef x) {
  if (!IsInteger(x.dtype())) return groups(kMean, {x});
  // Through f64, a large mean would lose its last digits.
  const NodeRef total = Sum(groups, x);
  return total / Size(x.maker(), ElementCount(SizesOf(x.shape(), groups.axes)), total.dtype());
}

// With a mask, the extreme of nothing is the identity, and no error.
template <ReduceKind kKind>
NodeRef Extreme(const Groups& groups, NodeRef x) {
  const auto is_filled = [](const Dim& size) { return (size - 1).IsNonNegative(); };
  if (std::ranges::all_of(SizesOf(x.shape(), groups.axes), is_filled)) return groups(kKind, {x});
  return groups(kKind, {x, Constant(x.maker(), DType::kBool, int64_t{1})});
}

// The axes became an input in opset `kSince`. The result keeps the data's dtype.
template <Formula kFormula, int kSince = 18>
Outputs Reduction(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_ASSIGN_OR_RETURN(const std::optional<Axes> given, call.NumberList("axes", 1, kSince));
  Groups groups = {{}, call.Flag("keepdims", true)};
  for (const int64_t written : given.value_or(Axes())) {
    SMELT_ASSIGN_OR_RETURN(const int64_t axis, WrapAxis(written, x.rank()));
    if (!Contains(groups.axes, axis)) groups.axes.push_back(axis);
  }
  const bool takes_none = call.opset() >= kSince && call.Flag("noop_with_empty_axes", false);
  if (groups.axes.empty() && !takes_none) groups.axes = AxisRange(0, x.rank());
  return One(CastTo(kFormula(groups, x), x.dtype()));
}

template <Formula kFormula>
Outputs GlobalPool(Call& call) {
  const NodeRef x = call.input(0);
  SMELT_RETURN_IF_ERROR(RequireRank(x, 2));
  return One(kFormula({AxisRange(2, x.rank()), true}, x));
}

template <ReduceKind kKind>
Outputs ArgExtreme(Call& call) {
  return One(call.emitter().Add(kKind, call.inputs(),
                                {{Attr::kAxis, call.Integer("axis", 0)},
                                 {Attr::kKeepDims, call.Flag("keepdims", true)},
                                 {Attr::kLast, call.Flag("select_last_index", false)}}));
}

template <ScanKind kKind>
Outputs Cumulative(Call& call) {
  SMELT_ASSIGN_OR_RETURN(const std::optional<Axes> axis, call.NumberList("axis", 1, 0));
  if (!axis || axis->size() != 1) return UserError("expected one axis");
  const NodeRef totals = call.emitter().Add(kKind, {call.input(0)},
                                            {{Attr::kAxis, axis->front()},
                                             {Attr::kExclusive, call.Flag("exclusive", false)},
                                             {Attr::kReverse, call.Flag("reverse", false)}});
  return One(CastTo(totals, call.input(0).dtype()));
}

Outputs TopK(Call& call) {
  Shape k;
  if (const std::optional<NodeRef> given = call.optional_input(1)) {
    SMELT_ASSIGN_OR_RETURN(k, call.Sizes(*given));
  } else {
    SMELT_ASSIGN_OR_RETURN(k.emplace_back(), call.Integer("k"));
  }
  if (k.size() != 1) return UserError("expected one k; found ", k.size());
  call.Ignore("sorted");
  const Attributes attributes = {{Attr::kAxis, call.Integer("axis", -1)},
                                 {Attr::kK, k.front()},
                                 {Attr::kSmallest, !call.Flag("largest", true)}};
  return NodeRefs{call.emitter().Add(Composite::kTopK, {call.input(0)}, attributes),
                  call.emitter().Add(Composite::kArgTopK, {call.input(0)}, attributes)};
}

}  // namespace

std::vector<Operator> ReductionOperators() {
  return {
      {"ReduceSum", 1, 2, Reduction<Sum, 13>},
      {"ReduceMean", 1, 2, Reduction<Mean>},
      {"ReduceProd", 1, 2, Reduction<Prod>},
      {"ReduceL1", 1, 2, Reduction<L1>},
      {"ReduceL2", 1, 2, Reduction<L2>},
      {"ReduceLogSum", 1, 2, Reduction<LogSum>},
      {"ReduceLogSumExp", 1, 2, Reduction<LogSumExp>},
      {"ReduceSumSquare", 1, 2, Reduction<SumSquare>},
      {"ReduceMin", 1, 2, Reduction<Extreme<kMin>>},
      {"ReduceMax", 1, 2, Reduction<Extreme<kMax>>},
      {"GlobalAveragePool", 1, 1, GlobalPool<Mean>},
      {"GlobalMaxPool", 1, 1, GlobalPool<Extreme<kMax>>},
      {"ArgMax", 1, 1, ArgExtreme<kArgMax>},
      {"ArgMin", 1, 1, ArgExtreme<kArgMin>},
      {"CumSum", 2, 2, Cumulative<ScanKind::kSum>},
      {"CumProd", 2, 2, Cumulative<ScanKind::kProd>},
      {"TopK", 1, 2, TopK},
  };
}

}  // namespace smelt::onnx_import
