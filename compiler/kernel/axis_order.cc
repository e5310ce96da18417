#include "compiler/kernel/axis_order.h"

#include <algorithm>
#include <functional>

#include "compiler/machine.h"
#include "ir/types/tensor.h"

namespace smelt {
namespace {

void Remove(Kernel& kernel, AxisId axis) {
  ForEachAffine(kernel, [&](Affine& position) { position = position.Without(axis); });
  for (Stage& stage : kernel.stages) std::erase(stage.axes, axis);
}

bool TryCollapse(Kernel& kernel, AxisId outer, AxisId inner) {
  bool act_as_one = true;
  ForEachAffine(kernel, [&](const Affine& position) {
    act_as_one =
        act_as_one && position.Stride(outer) == position.Stride(inner) * kernel.extents[inner];
  });
  if (!act_as_one) return false;
  Remove(kernel, outer);
  kernel.extents[inner] *= std::exchange(kernel.extents[outer], 1);
  return true;
}

bool CollapseAnyPair(Kernel& kernel, StageId stage, std::vector<AxisId>& unjoined) {
  const std::vector<AxisId> axes = kernel.stages[stage].axes;
  for (AxisId outer : axes) {
    for (AxisId inner : axes) {
      if (outer == inner || std::ranges::count(unjoined, inner) > 0 ||
          !TryCollapse(kernel, outer, inner))
        continue;
      std::ranges::replace(unjoined, outer, inner);
      return true;
    }
  }
  return false;
}

void CollapseAll(Kernel& kernel, StageId stage, std::vector<AxisId>& unjoined) {
  while (CollapseAnyPair(kernel, stage, unjoined)) {
  }
}

// Whether a load or a store of whole rows is contiguous along this axis of the root.
bool SuitsLanes(const Kernel& kernel, AxisId axis, const SizeGuess& guess) {
  const auto runs_along = [&](const Affine& position, DType dtype) {
    return position.axes.size() > kernel.root().axes.size() &&
           RunsAlongRows(kernel, position, dtype, axis, guess);
  };
  const auto loads = [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kLoad && runs_along(expr.position, expr.dtype);
  };
  const auto stores = [&](const Store& store) {
    return !store.site.in_row_buffer &&
           runs_along(store.site.position, kernel.exprs[store.value].dtype);
  };
  return std::ranges::any_of(kernel.exprs, loads) ||
         std::ranges::any_of(kernel.stages, [&](const Stage& stage) {
           return std::ranges::any_of(stage.stores, stores);
         });
}

}  // namespace

std::vector<AxisId> PaddedAxes(const Kernel& kernel) {
  std::vector<AxisId> padded;
  for (const Stage& stage : kernel.stages) {
    for (int id : stage.reductions) {
      const Reduction& reduction = kernel.reductions[id];
      for (AxisId axis : reduction.column ? kernel.root().axes : stage.axes) {
        if (reduction.MayBePadded() && !kernel.extents[axis].is_constant()) padded.push_back(axis);
      }
    }
  }
  return padded;
}

bool RunsAlongRows(const Kernel& kernel, const Affine& position, DType dtype, AxisId axis,
                   const SizeGuess& guess) {
  return guess(position.Stride(axis)) == ByteSize(dtype) &&
         std::ranges::all_of(kernel.root().axes, [&](AxisId own) { return position.Uses(own); });
}

bool StoresInCrowdedLines(const Kernel& kernel, const SizeGuess& guess) {
  const auto is_loaded = [&](AxisId axis) {
    return std::ranges::any_of(kernel.exprs, [&](const Expr& load) {
      return load.kind == Expr::Kind::kLoad &&
             RunsAlongRows(kernel, load.position, load.dtype, axis, guess);
    });
  };
  const auto across = std::ranges::find_if(kernel.root().axes, is_loaded);
  if (across == kernel.root().axes.end()) return false;
  return std::ranges::any_of(kernel.root().children, [&](StageId child) {
    const Stage& stage = kernel.stages[child];
    return std::ranges::any_of(stage.stores, [&](const Store& store) {
      const int64_t apart = store.site.position.Stride(*across).constant().value_or(0);
      const double run =
          guess(kernel.PointCount(stage.axes)) * ByteSize(kernel.exprs[store.value].dtype);
      return !store.site.in_row_buffer && run < kCacheLine && apart > 0 &&
             apart % kCacheWayBytes == 0;
    });
  });
}

void OrderAxes(Kernel& kernel, const SizeGuess& guess, std::vector<AxisId> unjoined) {
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage)
    CollapseAll(kernel, stage, unjoined);
  for (StageId stage = 0; stage < std::ssize(kernel.stages); ++stage)
    SortAxes(kernel, stage, guess);
}

void CollapseAxes(Kernel& kernel, StageId stage) {
  std::vector<AxisId> none;
  CollapseAll(kernel, stage, none);
}

void DropUnitAxes(Kernel& kernel, StageId stage) {
  for (const AxisId axis : std::vector(kernel.stages[stage].axes)) {
    const auto has_no_other = [&](const Stage& own) { return own.axes == std::vector{axis}; };
    if (kernel.extents[axis] == 1 &&
        std::none_of(kernel.stages.begin() + 1, kernel.stages.end(), has_no_other))
      Remove(kernel, axis);
  }
}

void MakeInnermost(Kernel& kernel, AxisId axis) {
  std::vector<AxisId>& axes = kernel.stages[kRoot].axes;
  std::erase(axes, axis);
  axes.push_back(axis);
}

void SortAxes(Kernel& kernel, StageId stage, const SizeGuess& guess) {
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  std::vector<AxisId>& axes = kernel.stages[stage].axes;
  std::ranges::stable_sort(axes, std::greater<>(), [&](AxisId axis) { return distances[axis]; });
  const auto suits_lanes = [&](AxisId axis) { return SuitsLanes(kernel, axis, guess); };
  if (stage != kRoot || axes.empty() || suits_lanes(axes.back())) return;
  // Rows that lie apart can be transposed, but only if the lanes go along the others.
  if (const auto own = std::ranges::find_if(axes, suits_lanes); own != axes.end())
    std::rotate(own, own + 1, axes.end());
}

}  // namespace smelt
