#include <algorithm>
#include <set>

#include "compiler/kernel/kernel.h"
#include "ir/types/status.h"

namespace smelt {
namespace {

// What a stage may use.
struct Ready {
  std::set<AxisId> axes;
  std::set<int> results;
  std::set<int> row_buffers;

  bool Covers(const Affine& position) const {
    return std::ranges::all_of(
        position.axes, [&](const Affine::Term& term) { return axes.contains(term.variable); });
  }
  bool Covers(const Expr& expr) const {
    return Covers(expr.position) &&
           (expr.kind != Expr::Kind::kResult || results.contains(expr.target)) &&
           (expr.kind != Expr::Kind::kLoadRow || row_buffers.contains(expr.target));
  }
};

absl::Status VerifyStage(const Kernel& kernel, StageId id, Ready ready) {
  const Stage& stage = kernel.stages[id];
  for (AxisId axis : stage.axes) {
    if (!ready.axes.insert(axis).second) return Bug("stage ", id, " sweeps axis ", axis, " again");
  }
  for (StageId child : stage.children) {
    SMELT_RETURN_IF_ERROR(VerifyStage(kernel, child, ready));
    for (int reduction : kernel.stages[child].reductions) {
      if (!kernel.reductions[reduction].column) ready.results.insert(reduction);
    }
    for (const Store& store : kernel.stages[child].stores) {
      if (store.site.in_row_buffer) ready.row_buffers.insert(store.site.buffer);
    }
  }
  const std::vector<bool> needed = NeededFor(kernel.exprs, DirectUses(kernel, id));
  for (size_t expr = 0; expr < needed.size(); ++expr) {
    if (needed[expr] && !ready.Covers(kernel.exprs[expr])) {
      return Bug("stage ", id, " uses %", expr, " before it is ready:\n", ToString(kernel));
    }
  }
  for (const Store& store : stage.stores) {
    if (!ready.Covers(store.site.position)) return Bug("stage ", id, " stores outside its axes");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Verify(const Kernel& kernel) { return VerifyStage(kernel, kRoot, {}); }

}  // namespace smelt
