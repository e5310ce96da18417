#include "compiler/schedule/stage_work.h"

#include <algorithm>
#include <limits>

#include "compiler/kernel/variation.h"
#include "compiler/reducers/reducer.h"

namespace smelt {
namespace {

// Indices are wide but seldom the bulk of the work, so they do not set the vector length.
std::vector<bool> Indices(const Kernel& kernel) {
  std::vector<bool> is_index;
  for (const Expr& expr : kernel.exprs) {
    is_index.push_back(expr.kind == Expr::Kind::kIndex || expr.is_bounded_index());
    if (expr.is_bounded_index()) is_index[expr.operands.front()] = true;
  }
  return is_index;
}

void AddReducers(const Kernel& kernel, StageId stage, StageWork& work) {
  work.block_steps = std::numeric_limits<int32_t>::max();
  for (int id : kernel.stages[stage].reductions) {
    const Reducer::Traits traits = MakeReducer(kernel, stage, id)->traits();
    const int cost = Info(kernel.reductions[id].kind).cost;
    const std::optional<Contraction>& contraction = kernel.reductions[id].contraction;
    work.cost += cost + (contraction && contraction->terms == Contraction::Terms::kRounded
                             ? Info(ElementOp::kMul).cost
                             : 0);
    for (const StatePart& part : traits.narrow)
      work.widest_bytes = std::max(work.widest_bytes, ByteSize(part.dtype));
    if (kernel.reductions[id].column) continue;
    work.depends_on_order |= kernel.reductions[id].DependsOnOrder();
    work.may_be_padded |= kernel.reductions[id].MayBePadded();
    work.merges_narrow &= traits.merges_narrow;
    work.state_parts += static_cast<int>(traits.narrow.size());
    for (const StatePart& part : traits.wide) work.total_bytes += ByteSize(part.dtype);
    work.merge_cost +=
        cost + (traits.narrow.size() == 1 ? 1 : 2 * static_cast<int>(traits.wide.size()));
    work.block_steps = std::min(work.block_steps, traits.block_steps);
  }
}

}  // namespace

KernelWork MeasureWork(const Kernel& kernel) {
  const std::vector<AxisSet> bound = BoundAxes(kernel);
  KernelWork work{AxesOfExprs(kernel)};
  const std::vector<bool> is_index = Indices(kernel);
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id) {
    const Stage& stage = kernel.stages[id];
    StageWork& own = work.stages.emplace_back();
    const std::vector<bool> needed = NeededWithin(kernel, id);
    for (ExprId expr = 0; expr < std::ssize(needed); ++expr) {
      const AxisSet& axes = work.axes_of[expr];
      const bool varies =
          std::ranges::any_of(stage.axes, [&](AxisId axis) { return axes.contains(axis); });
      if (!needed[expr] || !varies || !std::ranges::includes(bound[id], axes)) continue;
      own.exprs.push_back(expr);
      own.cost += Cost(kernel.exprs[expr]);
      if (is_index[expr]) continue;
      own.has_narrow_loads |=
          kernel.exprs[expr].is_load() && ByteSize(kernel.exprs[expr].dtype) < 4;
      own.widest_bytes =
          std::max(own.widest_bytes, ByteSize(RegisterType(kernel.exprs[expr].dtype)));
    }
    for (const Store& store : stage.stores) {
      own.widest_bytes =
          std::max(own.widest_bytes, ByteSize(RealPart(kernel.exprs[store.value].dtype)));
      ++own.cost;
    }
    AddReducers(kernel, id, own);
  }
  return work;
}

}  // namespace smelt
