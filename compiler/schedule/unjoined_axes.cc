#include "compiler/schedule/unjoined_axes.h"

#include <algorithm>

#include "compiler/kernel/axis_order.h"
#include "compiler/schedule/choices.h"

namespace smelt {
namespace {

// Whether it reduces much to each result, in an order, and reads no element twice along `row`.
bool IsLongPlainSweep(const Kernel& kernel, AxisId row, const Thresholds& thresholds) {
  const Stage& leaf = kernel.stages[kLeaf];
  const auto is_read_once = [&](const Expr& expr) {
    return !expr.is_load() || !expr.position.Uses(row) ||
           (expr.is_plain_load() && expr.position.Stride(row) == ByteSize(expr.dtype) &&
            expr.position.axes.size() == kernel.root().axes.size() + leaf.axes.size());
  };
  return leaf.stores.empty() && !kernel.HasColumnReductions() &&
         kernel.PointCount(leaf.axes).constant().value_or(INT64_MAX) >= thresholds.small_kernel &&
         std::ranges::any_of(kernel.reductions, &Reduction::DependsOnOrder) &&
         std::ranges::all_of(kernel.exprs, is_read_once);
}

bool AreCheapApart(const Kernel& kernel, int64_t row_length) {
  const bool is_ragged = row_length % static_cast<int64_t>(tuning::kWideSide) != 0;
  // An index along several axes may need 64 bits. A variance is slower once its lanes have taken
  // unequal numbers of elements.
  const auto slows_down = [&](const Reduction& own) {
    return IsArgReduction(own.kind) || (is_ragged && own.kind == ReduceKind::kVariance);
  };
  return row_length >= (is_ragged ? 2 : 1) * tuning::kLeastUnjoinedRow &&
         std::ranges::none_of(kernel.reductions, slows_down);
}

}  // namespace

std::vector<AxisId> UnjoinedAxes(const Kernel& kernel, const SizeGuess& guess,
                                 const Thresholds& thresholds) {
  std::vector<AxisId> unjoined = PaddedAxes(kernel);
  if (kernel.stages.size() != 2) return unjoined;
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  std::vector<AxisId> axes = kernel.stages[kLeaf].axes;
  std::erase_if(axes, [&](AxisId axis) { return kernel.extents[axis] == 1; });
  std::ranges::stable_sort(axes, {}, [&](AxisId axis) { return distances[axis]; });
  if (axes.empty() || !IsLongPlainSweep(kernel, axes.front(), thresholds) ||
      !AreCheapApart(kernel, kernel.extents[axes.front()].constant().value_or(0)))
    return unjoined;
  // Chunks cut one axis. So one point of a symbolic one, a batch of one, must not need threads.
  const bool is_fixed = kernel.PointCount(axes).is_constant();
  Dim points = 1;
  for (const AxisId axis : axes) {
    points *= kernel.extents[axis];
    if (!is_fixed && points.constant().value_or(INT64_MAX) > thresholds.small_kernel) break;
    unjoined.push_back(axis);
  }
  return unjoined;
}

}  // namespace smelt
