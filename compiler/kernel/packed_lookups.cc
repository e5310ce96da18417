#include "compiler/kernel/packed_lookups.h"

#include <algorithm>
#include <bit>
#include <set>

namespace smelt {

std::vector<int> LookedUpBuffers(const Kernel& kernel) {
  if (!kernel.reductions.empty()) return {};
  std::set<int> buffers;
  for (const Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kLoad && !expr.position.loaded.empty())
      buffers.insert(expr.target);
  }
  return {buffers.begin(), buffers.end()};
}

void LookUpInPanels(int table, const Panels& panels, int packed, Kernel& kernel) {
  if (panels.shape.size() != 2 || panels.quad_stride != 0 ||
      !std::has_single_bit<uint64_t>(panels.width))
    return;
  const int64_t length = panels.shape[1];
  const int64_t element = panels.strides[1];
  const auto reads_table = [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kLoad && expr.target == table;
  };
  // If any row may be picked, the rest of the position stays within one.
  const auto picks_row = [&](const Expr& load) {
    const Affine::Terms& loaded = load.position.loaded;
    return ByteSize(load.dtype) == element && loaded.size() == 1 &&
           loaded.front().stride == length * element &&
           kernel.exprs[loaded.front().variable].kind == Expr::Kind::kCheckedIndex &&
           kernel.exprs[loaded.front().variable].position.offset == panels.shape[0];
  };
  if (panels.strides[0] != length * element ||
      std::ranges::any_of(kernel.exprs,
                          [&](const Expr& expr) { return reads_table(expr) && !picks_row(expr); }))
    return;

  const auto number = [&](int64_t value) { return kernel.Add(Expr::Constant(DType::kI64, value)); };
  const auto apply = [&](ElementOp op, ExprId a, ExprId b) {
    return kernel.Add(Expr::Element(op, DType::kI64, {a, b}));
  };
  // Only an index with a known bound may stand in a position.
  const auto bounded = [&](ExprId index, int64_t bound) {
    return kernel.Add({.kind = Expr::Kind::kBorderIndex,
                       .dtype = DType::kI64,
                       .operands = {index},
                       .position = {bound},
                       .attributes = {{Attr::kMode, std::string("edge")}}});
  };
  ChangeExprsWithin(kernel, kRoot, [&](ExprId, Expr& load) {
    if (!reads_table(load)) return;
    const ExprId row = load.position.loaded.front().variable;
    const int shift = std::countr_zero<uint64_t>(panels.width);
    const ExprId panel =
        bounded(apply(ElementOp::kShiftRight, row, number(shift)), panels.PackedShape().front());
    const ExprId column =
        bounded(apply(ElementOp::kBitAnd, row, number(panels.width - 1)), panels.width);
    load.position.loaded.clear();
    load.position = load.position * panels.width;
    load.position.loaded = {{panel, length * panels.width * element}, {column, element}};
    load.target = packed;
  });
  RemoveUnusedExprs(kernel);
}

}  // namespace smelt
