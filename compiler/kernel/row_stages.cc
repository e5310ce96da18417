#include "compiler/kernel/row_stages.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/types/tensor.h"

namespace smelt {
namespace {

// Copies a stage and those within it. Gives the new number of each.
void CopyStage(const std::vector<Stage>& old, StageId id, StageId parent, Kernel& kernel,
               std::vector<StageId>& new_ids) {
  const StageId copy = new_ids[id] = kernel.AddStage(parent, old[id].axes);
  kernel.stages[copy].reductions = old[id].reductions;
  kernel.stages[copy].stores = old[id].stores;
  for (StageId child : old[id].children) CopyStage(old, child, copy, kernel, new_ids);
}

void AddRowStages(Kernel& kernel, std::vector<Product>& products) {
  const AxisId rows = products.front().rows;
  const std::vector<Stage> old = std::exchange(kernel.stages, {Stage()});
  kernel.stages[kRoot].axes = old[kRoot].axes;
  std::erase(kernel.stages[kRoot].axes, rows);
  std::vector<StageId> new_ids(old.size());
  bool has_room = false;
  for (StageId child : old[kRoot].children) {
    const bool is_product = std::ranges::any_of(products, [&](const Product& product) {
      return old[child].children == std::vector{product.sum};
    });
    if (is_product || !has_room) kernel.AddStage(kRoot, {rows});
    has_room = !is_product;
    CopyStage(old, child, kernel.root().children.back(), kernel, new_ids);
  }
  kernel.stages[kernel.root().children.back()].stores = old[kRoot].stores;
  for (Product& product : products) product.sum = new_ids[product.sum];
}

void GiveEachRowItsPlace(Kernel& kernel, AxisId rows) {
  // An odd cache line keeps long rows from falling into the same sets of the cache.
  for (RowBuffer& buffer : kernel.row_buffers) {
    const int64_t line = kCacheLine / ByteSize(buffer.dtype);
    buffer.length = (CeilDiv(buffer.length, 2 * line) * 2 * line) + line;
  }
  ForEachRowAccess(kernel, [&](int id, Affine& position) {
    const RowBuffer& buffer = kernel.row_buffers[id];
    position = position + Affine::OfAxis(rows, buffer.length * ByteSize(buffer.dtype));
  });
  for (RowBuffer& buffer : kernel.row_buffers) buffer.length *= kernel.extents[rows];
}

// A result is known only in the row stage that makes it, which now stores it for the later ones.
void PassResultsOn(Kernel& kernel, AxisId rows) {
  std::map<int, StageId> makers;
  std::map<ExprId, Site> stored;
  for (const StageId stage : std::vector(kernel.root().children)) {
    ChangeExprsWithin(kernel, stage, [&](ExprId id, Expr& expr) {
      if (expr.kind != Expr::Kind::kResult || !makers.contains(expr.target)) return;
      if (!stored.contains(id)) {
        stored[id] = {kernel.Add(RowBuffer{expr.dtype, kernel.extents[rows]}),
                      Affine::OfAxis(rows, ByteSize(expr.dtype)), /*in_row_buffer=*/true};
        kernel.stages[makers[expr.target]].stores.push_back({stored[id], id});
      }
      expr = LoadFrom(stored[id], expr.dtype);
    });
    for (StageId child : kernel.stages[stage].children) {
      for (int reduction : kernel.stages[child].reductions) makers[reduction] = stage;
    }
  }
  RemoveUnusedExprs(kernel);
}

}  // namespace

ProductKernel WithRowStage(Kernel kernel, Product product) {
  Stage& root = kernel.stages[kRoot];
  std::erase(root.axes, product.columns);
  Stage columns{.axes = {product.columns},
                .children = {++product.sum},
                .stores = std::exchange(root.stores, {})};
  kernel.stages.insert(kernel.stages.begin() + 1, std::move(columns));
  return WithRowStages(std::move(kernel), {product});
}

ProductKernel WithRowStages(Kernel kernel, std::vector<Product> products) {
  for (const Product& product : products) {
    std::vector<AxisId>& axes = kernel.stages[product.sum].axes;
    std::erase(axes, product.terms);
    axes.push_back(product.terms);
  }
  AddRowStages(kernel, products);
  GiveEachRowItsPlace(kernel, products.front().rows);
  PassResultsOn(kernel, products.front().rows);
  return {std::move(kernel), std::move(products)};
}

}  // namespace smelt
