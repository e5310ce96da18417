#include "compiler/gpu/widths.h"

#include <algorithm>

#include "compiler/gpu/machine.h"
#include "ir/types/device.h"

namespace smelt::gpu {
namespace {

struct Access {
  const Affine* position = nullptr;
  int element_bytes = 0;
  double bytes = 0;
};

Access LargestAccessAlong(const Survey& survey, AxisId axis) {
  const Kernel& kernel = survey.kernel;
  Access largest;
  const auto consider = [&](const Affine& position, DType dtype) {
    const double bytes = survey.guess(kernel.PointCount(position)) * ByteSize(dtype);
    if (position.Uses(axis) && bytes > largest.bytes) largest = {&position, ByteSize(dtype), bytes};
  };
  for (const Stage& stage : kernel.stages) {
    for (const Store& store : stage.stores) {
      if (!store.site.in_row_buffer) consider(store.site.position, kernel.exprs[store.value].dtype);
    }
  }
  for (const Expr& expr : kernel.exprs) {
    if (expr.kind == Expr::Kind::kLoad) consider(expr.position, expr.dtype);
  }
  return largest;
}

// An equal expression that shows the factor, given that `extent` is a multiple of `width`.
Dim ShowingFactor(const Dim& dim, const Dim& extent, int width) {
  if (dim.is_constant() || !IsMultiple(dim, extent)) return dim;
  return dim / extent * (extent / width) * width;
}

bool IsAligned(const Access& access, AxisId axis, const Dim& extent, int width) {
  const Affine rest = access.position->Without(axis);
  const auto is_aligned = [&](const Dim& dim) {
    return IsMultiple(ShowingFactor(dim, extent, width), width * access.element_bytes);
  };
  return is_aligned(rest.offset) &&
         std::ranges::all_of(rest.axes, is_aligned, &Affine::Term::stride) &&
         std::ranges::all_of(rest.loaded, is_aligned, &Affine::Term::stride);
}

// What the stage and those within it can take. Lanes go where memory is contiguous.
int MostLanes(const Survey& survey, StageId id, double distance) {
  const StageWork& work = survey.work.stages[id];
  if (survey.Distance(id) < distance) return 1;
  int most = survey.HasColumnReductions(id) ? kMostColumnLanes : kMostLanes;
  while (most > 1 && (most * work.total_bytes > kMostTotalBytes ||
                      most * (work.state_parts + (work.total_bytes / 4)) > kMostStateRegisters))
    most /= 2;
  for (const StageId child : survey.stage(id).children)
    most = std::min(most, MostLanes(survey, child, distance));
  return most;
}

// The widest up to `most` that `fits`, and that divides the extent or can be taken to.
void SetWidth(const Kernel& kernel, AxisId axis, int most, absl::FunctionRef<bool(int)> fits,
              Widths& widths) {
  const Dim& extent = kernel.extents[axis];
  const bool may_assume = !extent.is_constant() && widths.assumed.value_or(extent) == extent;
  int width = most;
  while (width > 1 && !((may_assume || IsMultiple(extent, width)) && fits(width))) width /= 2;
  widths.of_axis[axis] = width;
  if (IsMultiple(extent, width)) return;
  widths.assumed = extent;
  widths.condition = Min(widths.condition, 1 - extent + (extent / width * width));
}

// In a kernel that transposes, threads lie along one order of memory. If each takes a whole sector
// along the other, neither wastes any.
bool TryWidthAcross(const Survey& survey, Widths& widths) {
  const Kernel& kernel = survey.kernel;
  const std::vector<AxisId>& axes = kernel.root().axes;
  if (kernel.stages.size() > 1 || !kernel.reductions.empty()) return false;
  for (const Expr& load : kernel.exprs) {
    const int bytes = ByteSize(load.dtype);
    if (!load.is_load() || load.position.axes.size() != axes.size()) continue;
    const auto along = std::ranges::find(load.position.axes, Dim(bytes), &Affine::Term::stride);
    if (along == load.position.axes.end() || along->variable == axes.back()) continue;
    SetWidth(
        kernel, along->variable, std::min(kSectorBytes / bytes, kMostLanes),
        [](int) { return true; }, widths);
    if (widths.of_axis[along->variable] > 1) return true;
  }
  return false;
}

}  // namespace

Widths ChooseWidths(const Survey& survey) {
  const Kernel& kernel = survey.kernel;
  Widths widths{std::vector<int>(kernel.extents.size(), 1)};
  if (TryWidthAcross(survey, widths)) return widths;
  const bool rows_take_lanes = kernel.row_buffers.empty() &&
                               (kernel.root().children.empty() || !kernel.HasColumnReductions());
  const auto is_within_lanes = [&](StageId id) {
    return id != kRoot &&
           (widths.Of(kernel.root()) > 1 || widths.Of(survey.stage(survey.parents[id])) > 1);
  };
  for (StageId id = rows_take_lanes ? kRoot : 1; id < std::ssize(kernel.stages); ++id) {
    const std::vector<AxisId>& axes = survey.stage(id).axes;
    if (axes.empty() || is_within_lanes(id)) continue;
    const AxisId axis = axes.back();
    const Access access = LargestAccessAlong(survey, axis);
    if (access.position == nullptr || access.position->Stride(axis) != access.element_bytes)
      continue;
    int width = kGpuAlignment / access.element_bytes;
    for (StageId other = 0; other < std::ssize(kernel.stages); ++other) {
      if (survey.stage(other).axes == axes)
        width = std::min(width, MostLanes(survey, other, survey.Distance(other)));
    }
    const auto is_aligned = [&](int tried) {
      return IsAligned(access, axis, kernel.extents[axis], tried);
    };
    SetWidth(kernel, axis, width, is_aligned, widths);
  }
  return widths;
}

Widths WithoutAssumption(Widths widths, const Kernel& kernel) {
  for (size_t axis = 0; axis < widths.of_axis.size(); ++axis) {
    if (!IsMultiple(kernel.extents[axis], widths.of_axis[axis])) widths.of_axis[axis] = 1;
  }
  return {std::move(widths.of_axis)};
}

void SplitOffLanes(const Widths& widths, Schedule& schedule) {
  Kernel& kernel = schedule.kernel;
  for (AxisId axis = 0; axis < std::ssize(widths.of_axis); ++axis) {
    const int width = widths.of_axis[axis];
    if (width == 1) continue;
    const Dim extent = kernel.extents[axis];
    const auto lane_axis = static_cast<AxisId>(kernel.extents.size());
    kernel.extents.emplace_back(width);
    kernel.extents[axis] = extent / width;
    ForEachAffine(kernel, [&](Affine& position) {
      const Dim stride = position.Stride(axis);
      position =
          position + Affine::OfAxis(axis, stride * (width - 1)) + Affine::OfAxis(lane_axis, stride);
      if (IsMultiple(extent, width)) return;
      position.offset = ShowingFactor(position.offset, extent, width);
      for (Affine::Terms* terms : {&position.axes, &position.loaded}) {
        for (Affine::Term& term : *terms) term.stride = ShowingFactor(term.stride, extent, width);
      }
    });
    for (size_t id = 0; id < kernel.stages.size(); ++id) {
      const std::vector<AxisId>& axes = kernel.stages[id].axes;
      if (std::ranges::count(axes, axis) > 0) schedule.stages[id].lane_axis = lane_axis;
    }
  }
}

}  // namespace smelt::gpu
