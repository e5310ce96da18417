#include "compiler/kernel/hidden_results.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/kernel/variation.h"

namespace smelt {
namespace {

// Follows a product's result through the kernel, at a point that the mask hides.
class Trace {
 public:
  Trace(const Kernel& kernel, const Product& product, Visibility mask)
      : kernel_(kernel), product_(product), mask_(mask), sees_(kernel.exprs.size()) {}

  // The stages are numbered in the order in which they start.
  bool ReachesNothing() && {
    for (const Stage& stage : kernel_.stages) {
      if (!FollowExprs() || !FollowUses(stage)) return false;
    }
    return true;
  }

 private:
  // False if the result is read back at another point.
  bool FollowExprs() {
    for (size_t id = 0; id < sees_.size(); ++id) {
      const Expr& expr = kernel_.exprs[id];
      std::vector<ExprId> used = Dependencies(expr);
      if (expr.kind == Expr::Kind::kElement && expr.op == ElementOp::kWhere &&
          expr.operands.front() == mask_.condition)
        used = {expr.operands[mask_.is_used_if ? 2 : 1]};
      sees_[id] = std::ranges::any_of(used, [&](ExprId own) -> bool { return sees_[own]; });
      if (expr.kind == Expr::Kind::kResult)
        sees_[id] = expr.target == kernel_.stages[product_.sum].reductions.front();
      if (expr.kind == Expr::Kind::kLoadRow && holders_.contains(expr.target)) {
        if (expr.position != holders_[expr.target]) return false;
        sees_[id] = true;
      }
      if (expr.kind == Expr::Kind::kCheckedIndex && sees_[id]) return false;
    }
    return true;
  }

  bool FollowUses(const Stage& stage) {
    for (const Store& store : stage.stores) {
      if (!sees_[store.value]) continue;
      if (!store.site.in_row_buffer) return false;
      holders_[store.site.buffer] = store.site.position;
    }
    return std::ranges::none_of(stage.reductions, [&](int id) {
      const Reduction& reduction = kernel_.reductions[id];
      if (mask_.is_used_if && reduction.mask == mask_.condition) return false;
      std::vector<ExprId> uses;
      AddUses(reduction, uses);
      return std::ranges::any_of(uses, [&](ExprId use) -> bool { return sees_[use]; });
    });
  }

  const Kernel& kernel_;
  const Product& product_;
  Visibility mask_;
  // For each expression, whether it depends on the result.
  std::vector<bool> sees_;
  // The row buffers that do, and where.
  std::map<int, Affine> holders_;
};

bool NeedsOnlyMemory(const Kernel& kernel, ExprId top) {
  const std::vector<bool> needed = NeededFor(kernel.exprs, {top});
  for (ExprId id = 0; id <= top; ++id) {
    const Expr::Kind kind = kernel.exprs[id].kind;
    if (needed[id] && (kind == Expr::Kind::kResult || kind == Expr::Kind::kLoadRow ||
                       kind == Expr::Kind::kCheckedIndex))
      return false;
  }
  return true;
}

}  // namespace

std::optional<Visibility> FindVisibility(const Kernel& kernel, const Product& product) {
  std::set<ExprId> masks;
  for (const Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kElement && expr.op == ElementOp::kWhere)
      masks.insert(expr.operands.front());
  }
  for (const Reduction& reduction : kernel.reductions) {
    if (reduction.mask) masks.insert(*reduction.mask);
  }
  const AxisSet bound = BoundAxes(kernel)[StagesAround(kernel, product.sum).front()];
  const std::vector<AxisSet> axes_of = AxesOfExprs(kernel);
  for (ExprId mask : masks) {
    if (kernel.exprs[mask].dtype != DType::kBool || !std::ranges::includes(bound, axes_of[mask]) ||
        !NeedsOnlyMemory(kernel, mask))
      continue;
    for (const bool is_used_if : {true, false}) {
      if (Trace(kernel, product, {mask, is_used_if}).ReachesNothing())
        return Visibility{mask, is_used_if};
    }
  }
  return std::nullopt;
}

}  // namespace smelt
