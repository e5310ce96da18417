#include "compiler/kernel/kernel.h"

#include <algorithm>
#include <set>

namespace smelt {
namespace {

void AddUsesWithin(const Kernel& kernel, StageId stage, std::vector<ExprId>& uses) {
  for (ExprId use : DirectUses(kernel, stage)) uses.push_back(use);
  for (StageId child : kernel.stages[stage].children) AddUsesWithin(kernel, child, uses);
}

void RenumberUsesWithin(Kernel& kernel, StageId stage, const std::vector<ExprId>& new_ids) {
  RenumberUses(kernel, stage, new_ids);
  for (StageId child : kernel.stages[stage].children) RenumberUsesWithin(kernel, child, new_ids);
}

// Gives the new number of each.
std::vector<ExprId> AddChangedCopies(Kernel& kernel, const std::vector<bool>& needed,
                                     ExprChange change) {
  std::vector<ExprId> new_ids(needed.size());
  for (ExprId id = 0; id < std::ssize(needed); ++id) {
    if (!needed[id]) continue;
    Expr copy = Renumbered(kernel.exprs[id], new_ids);
    change(id, copy);
    new_ids[id] = kernel.Add(std::move(copy));
  }
  return new_ids;
}

}  // namespace

Expr LoadFrom(const Site& site, DType dtype) {
  return {site.in_row_buffer ? Expr::Kind::kLoadRow : Expr::Kind::kLoad,
          dtype,
          {},
          site.position,
          site.buffer};
}

Site SiteOf(const Expr& load) {
  return {load.target, load.position, load.kind == Expr::Kind::kLoadRow};
}

bool Reduction::DependsOnOrder() const {
  if (kind == ReduceKind::kCustom) return true;
  if (kind == ReduceKind::kMax || kind == ReduceKind::kMin) return false;
  // Sums of such small integers, and of their squares' digits, are exact in f64.
  if ((kind == ReduceKind::kMean || kind == ReduceKind::kVariance) && !IsFloat(element_dtype) &&
      ByteSize(element_dtype) <= 2)
    return false;
  return IsFloat(dtype) || IsComplex(dtype);
}

bool Reduction::MayBePadded() const { return DependsOnOrder() && (mask || Is(kind, kPaddable)); }

StageId Kernel::AddStage(StageId parent, std::vector<AxisId> axes) {
  const auto id = static_cast<StageId>(stages.size());
  stages.push_back({.axes = std::move(axes)});
  stages[parent].children.push_back(id);
  return id;
}

ExprId Kernel::Add(Expr expr) {
  exprs.push_back(std::move(expr));
  return static_cast<ExprId>(exprs.size()) - 1;
}

int Kernel::Add(const RowBuffer& buffer) {
  row_buffers.push_back(buffer);
  return static_cast<int>(row_buffers.size()) - 1;
}

Dim Kernel::PointCount(const std::vector<AxisId>& axes) const {
  Dim count = 1;
  for (AxisId axis : axes) count *= extents[axis];
  return count;
}

Dim Kernel::PointCount(const Affine& position) const {
  Dim count = 1;
  for (const Affine::Term& term : position.axes) count *= extents[term.variable];
  return count;
}

Affine Kernel::FlatIndex(const std::vector<AxisId>& axes) const {
  Affine index;
  for (AxisId axis : axes) index = index * extents[axis] + Affine::OfAxis(axis);
  return index;
}

bool Kernel::HasColumnReductions() const {
  return std::ranges::any_of(reductions, [](const Reduction& r) { return r.column.has_value(); });
}

void ForEachAffine(Kernel& kernel, absl::FunctionRef<void(Affine&)> visit) {
  for (Expr& expr : kernel.exprs) visit(expr.position);
  for (Reduction& reduction : kernel.reductions) {
    visit(reduction.index);
    if (reduction.column) visit(reduction.column->position);
  }
  for (Stage& stage : kernel.stages) {
    for (Store& store : stage.stores) visit(store.site.position);
  }
}

Dim PointsBelow(const Kernel& kernel, StageId stage) {
  Dim below = kernel.stages[stage].children.empty() ? 1 : 0;
  for (StageId child : kernel.stages[stage].children) below += PointsWithin(kernel, child);
  return below;
}

Dim PointsWithin(const Kernel& kernel, StageId stage) {
  return kernel.PointCount(kernel.stages[stage].axes) * PointsBelow(kernel, stage);
}

void SplitStage(Kernel& kernel, StageId leaf, std::vector<int> reductions) {
  for (Stage& stage : kernel.stages) {
    for (StageId& child : stage.children) child += child > leaf ? 1 : 0;
    if (const auto own = std::ranges::find(stage.children, leaf); own != stage.children.end())
      stage.children.insert(own + 1, leaf + 1);
  }
  std::erase_if(kernel.stages[leaf].reductions,
                [&](int id) { return std::ranges::count(reductions, id) > 0; });
  Stage first{.axes = kernel.stages[leaf].axes, .reductions = std::move(reductions)};
  kernel.stages.insert(kernel.stages.begin() + leaf, std::move(first));
}

Kernel WithSymbolsReplaced(Kernel kernel, Dim::Replacement value) {
  ForEachAffine(kernel, [&](Affine& position) {
    position.offset = position.offset.Replace(value);
    for (Affine::Terms* terms : {&position.axes, &position.loaded}) {
      for (Affine::Term& term : *terms) term.stride = term.stride.Replace(value);
      std::erase_if(*terms, [](const Affine::Term& term) { return term.stride == 0; });
    }
  });
  for (Dim& extent : kernel.extents) extent = extent.Replace(value);
  for (Reduction& reduction : kernel.reductions) reduction.count = reduction.count.Replace(value);
  for (RowBuffer& buffer : kernel.row_buffers) buffer.length = buffer.length.Replace(value);
  return kernel;
}

void ForEachBuffer(Kernel& kernel, absl::FunctionRef<void(int&)> visit) {
  for (Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kLoad) visit(expr.target);
  }
  for (Reduction& reduction : kernel.reductions) {
    if (reduction.column) visit(reduction.column->buffer);
  }
  for (Stage& stage : kernel.stages) {
    for (Store& store : stage.stores) {
      if (!store.site.in_row_buffer) visit(store.site.buffer);
    }
  }
}

void ForEachRowAccess(Kernel& kernel, absl::FunctionRef<void(int, Affine&)> visit) {
  for (Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kLoadRow) visit(expr.target, expr.position);
  }
  for (Stage& stage : kernel.stages) {
    for (Store& store : stage.stores) {
      if (store.site.in_row_buffer) visit(store.site.buffer, store.site.position);
    }
  }
}

std::vector<StageId> StagesWithin(const Kernel& kernel, StageId stage) {
  std::vector<StageId> within = kernel.stages[stage].children;
  for (size_t next = 0; next < within.size(); ++next)
    std::ranges::copy(kernel.stages[within[next]].children, std::back_inserter(within));
  return within;
}

std::vector<StageId> StagesAround(const Kernel& kernel, StageId stage) {
  std::vector<StageId> around;
  // A stage comes after its parent.
  for (StageId outer = stage - 1; outer >= kRoot; --outer) {
    if (std::ranges::count(kernel.stages[outer].children, stage) == 0) continue;
    around.push_back(outer);
    stage = outer;
  }
  return around;
}

void AddUses(const Reduction& reduction, std::vector<ExprId>& uses) {
  uses.push_back(reduction.value);
  if (reduction.contraction) uses.push_back(reduction.contraction->factor);
  if (reduction.mask) uses.push_back(*reduction.mask);
}

void AddUses(const Store& store, std::vector<ExprId>& uses) {
  uses.push_back(store.value);
  for (const Affine::Term& term : store.site.position.loaded) uses.push_back(term.variable);
}

std::vector<ExprId> DirectUses(const Kernel& kernel, StageId stage) {
  std::vector<ExprId> uses;
  for (int id : kernel.stages[stage].reductions) AddUses(kernel.reductions[id], uses);
  for (const Store& store : kernel.stages[stage].stores) AddUses(store, uses);
  return uses;
}

void RenumberUses(Reduction& reduction, const std::vector<ExprId>& new_ids) {
  reduction.value = new_ids[reduction.value];
  if (reduction.contraction) reduction.contraction->factor = new_ids[reduction.contraction->factor];
  if (reduction.mask) reduction.mask = new_ids[*reduction.mask];
}

void RenumberUses(Kernel& kernel, StageId stage, const std::vector<ExprId>& new_ids) {
  for (int id : kernel.stages[stage].reductions) RenumberUses(kernel.reductions[id], new_ids);
  for (Store& store : kernel.stages[stage].stores) {
    store.value = new_ids[store.value];
    store.site.position = Renumbered(store.site.position, new_ids);
  }
}

std::vector<bool> NeededFor(const std::vector<Expr>& exprs, const std::vector<ExprId>& wanted) {
  std::vector<bool> needed(exprs.size());
  for (ExprId id : wanted) needed[id] = true;
  for (auto id = static_cast<ExprId>(needed.size()) - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    for (ExprId dependency : Dependencies(exprs[id])) needed[dependency] = true;
  }
  return needed;
}

std::vector<bool> NeededWithin(const Kernel& kernel, StageId stage) {
  std::vector<ExprId> uses;
  AddUsesWithin(kernel, stage, uses);
  return NeededFor(kernel.exprs, uses);
}

void RemoveUnusedExprs(Kernel& kernel) {
  const std::vector<bool> needed = NeededWithin(kernel, kRoot);
  std::vector<ExprId> new_ids(needed.size());
  ExprList kept;
  for (size_t id = 0; id < needed.size(); ++id) {
    if (needed[id]) new_ids[id] = kept.Add(Renumbered(kernel.exprs[id], new_ids));
  }
  kernel.exprs = std::move(kept).Finish();
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage)
    RenumberUses(kernel, stage, new_ids);
}

ExprId ChangedCopy(Kernel& kernel, ExprId top, ExprChange change) {
  return AddChangedCopies(kernel, NeededFor(kernel.exprs, {top}), change)[top];
}

void ChangeExprsWithin(Kernel& kernel, StageId stage, ExprChange change) {
  RenumberUsesWithin(kernel, stage, AddChangedCopies(kernel, NeededWithin(kernel, stage), change));
}

std::vector<int> BuffersRead(const Kernel& kernel) {
  std::set<int> buffers;
  for (const Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kLoad) buffers.insert(expr.target);
  }
  return {buffers.begin(), buffers.end()};
}

std::vector<int> BuffersWritten(const Kernel& kernel) {
  std::set<int> buffers;
  for (const Stage& stage : kernel.stages) {
    for (const Store& store : stage.stores) {
      if (!store.site.in_row_buffer) buffers.insert(store.site.buffer);
    }
  }
  for (const Reduction& reduction : kernel.reductions) {
    if (reduction.column) buffers.insert(reduction.column->buffer);
  }
  return {buffers.begin(), buffers.end()};
}

}  // namespace smelt
