#include "compiler/kernel/variation.h"

#include <algorithm>
#include <utility>

namespace smelt {

std::vector<AxisSet> BoundAxes(const Kernel& kernel) {
  std::vector<AxisSet> bound(kernel.stages.size());
  for (size_t id = 0; id < bound.size(); ++id) {
    const Stage& stage = kernel.stages[id];
    bound[id].insert(stage.axes.begin(), stage.axes.end());
    for (StageId child : stage.children) bound[child] = bound[id];
  }
  return bound;
}

std::vector<AxisSet> AxesOfExprs(const Kernel& kernel) {
  const std::vector<AxisSet> bound = BoundAxes(kernel);
  std::vector<StageId> seen_in(kernel.reductions.size());
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id) {
    for (StageId child : kernel.stages[id].children) {
      for (int reduction : kernel.stages[child].reductions) seen_in[reduction] = id;
    }
  }
  std::vector<AxisSet> axes_of;
  for (const Expr& expr : kernel.exprs) {
    AxisSet axes;
    if (expr.kind == Expr::Kind::kResult) axes = bound[seen_in[expr.target]];
    if (expr.kind == Expr::Kind::kLoadRow) axes = bound[kRoot];
    // A schedule's own axes, which no stage sweeps, do not count.
    for (const Affine::Term& term : expr.position.axes) {
      if (std::ranges::any_of(bound,
                              [&](const AxisSet& swept) { return swept.contains(term.variable); }))
        axes.insert(term.variable);
    }
    for (ExprId dependency : Dependencies(expr))
      axes.insert(axes_of[dependency].begin(), axes_of[dependency].end());
    axes_of.push_back(std::move(axes));
  }
  return axes_of;
}

bool ReadsWholeRows(const Kernel& kernel, const Expr& load, StageId stage) {
  if (load.operands.empty()) return true;
  const AxisSet bound = BoundAxes(kernel)[stage];
  const std::vector<bool> needed = NeededFor(kernel.exprs, load.operands);
  for (size_t id = 0; id < needed.size(); ++id) {
    using enum Expr::Kind;
    const Expr& expr = kernel.exprs[id];
    const bool is_test = expr.kind == kIndex || expr.kind == kIsInterior || expr.kind == kElement;
    if (needed[id] &&
        (!is_test || std::ranges::any_of(expr.position.axes, [&](const Affine::Term& term) {
          return !bound.contains(term.variable);
        })))
      return false;
  }
  return true;
}

bool IsAtBorder(const Kernel& kernel, const Expr& load) {
  const auto is = [&](ExprId id, ElementOp op) {
    return kernel.exprs[id].kind == Expr::Kind::kElement && kernel.exprs[id].op == op;
  };
  // A guard is a chain of `and`, with a further test on the right of each.
  const auto denies_interior = [&](ExprId test) {
    if (!is(test, ElementOp::kNot)) return false;
    ExprId denied = kernel.exprs[test].operands.front();
    if (is(denied, ElementOp::kAnd)) denied = kernel.exprs[denied].operands.back();
    return kernel.exprs[denied].kind == Expr::Kind::kIsInterior;
  };
  if (load.operands.empty()) return false;
  ExprId guard = load.operands.front();
  for (; is(guard, ElementOp::kAnd); guard = kernel.exprs[guard].operands.front()) {
    if (denies_interior(kernel.exprs[guard].operands.back())) return true;
  }
  return denies_interior(guard);
}

}  // namespace smelt
