#include "compiler/schedule/group_strips.h"

#include <algorithm>
#include <cmath>

#include "compiler/machine.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {
namespace {

std::optional<AxisId> AxisWithStride(const Affine& position, int64_t bytes) {
  const auto term = std::ranges::find(position.axes, Dim(bytes), &Affine::Term::stride);
  return term != position.axes.end() ? std::optional(term->variable) : std::nullopt;
}

// Whether the load reads all of a tensor with an element or a group for each of the store's groups.
bool ReadsEachGroup(const Kernel& kernel, const Expr& load, const GroupAxes& axes) {
  const Affine& at = load.position;
  return load.kind == Expr::Kind::kLoad && load.operands.empty() &&
         (at.Uses(axes.flat) || at.Stride(axes.strip) == ByteSize(load.dtype)) &&
         std::ranges::all_of(kernel.root().axes,
                             [&](AxisId axis) { return axis == axes.flat || at.Uses(axis); });
}

// Small matrices of groups fit the lanes whole. A wide group fills a step on its own, and needs
// strips only if it comes from more rows than the caches keep. A constant that is left never holds.
std::vector<Dim> ConditionsToPay(const Kernel& kernel, const GroupAxes& axes, int64_t group_bytes,
                                 const Thresholds& thresholds) {
  const Dim& rows = kernel.extents[axes.lanes];
  const Dim& columns = kernel.extents[axes.strip];
  // A symbolic size may leave most of a masked square empty.
  const auto surplus = [](const Dim& size, int64_t least) {
    return size + 1 - (size.is_constant() ? least : tuning::kLeastSymbolicSquareSide);
  };
  std::vector<Dim> conditions = {surplus(rows, 2),
                                 surplus(columns, static_cast<int64_t>(tuning::kMinExtent)),
                                 (rows * columns) + 1 - thresholds.strip_length};
  if (group_bytes >= tuning::kWideGroupBytes) {
    conditions.insert(conditions.end(), {rows - thresholds.strip_length,
                                         (rows * columns * group_bytes) - thresholds.cached_bytes});
  }
  std::erase_if(conditions, [](const Dim& one) { return one.constant() > 0; });
  return conditions;
}

}  // namespace

std::optional<GroupTransposition> FindGroupTransposition(const Kernel& kernel,
                                                         const SizeGuess& guess,
                                                         const Thresholds& thresholds) {
  if (kernel.stages.size() > 1 || kernel.HasColumnReductions() || kernel.root().stores.empty())
    return std::nullopt;
  const Store& store = kernel.root().stores.front();
  const int bytes = ByteSize(kernel.exprs[store.value].dtype);
  const std::optional<AxisId> flat = AxisWithStride(store.site.position, bytes);
  const int64_t group = flat ? kernel.extents[*flat].constant().value_or(0) : 0;
  if (group < 2 || group > kCacheLine) return std::nullopt;
  const std::optional<AxisId> lanes = AxisWithStride(store.site.position, group * bytes);
  if (!lanes) return std::nullopt;

  for (const Expr& load : kernel.exprs) {
    const int64_t group_bytes = group * std::max(bytes, ByteSize(load.dtype));
    for (const AxisId strip : kernel.root().axes) {
      const GroupAxes axes{*flat, *lanes, strip};
      if (strip == *flat || group_bytes > kCacheLine || !ReadsEachGroup(kernel, load, axes) ||
          !CrossesGroups(kernel, load.position, load.dtype, axes, guess))
        continue;
      // Planes that would not fill a vector are better off as short sides.
      if (load.position.Stride(strip) == ByteSize(load.dtype) && load.position.Uses(*flat) &&
          guess(kernel.extents[*lanes] * group) < tuning::kWideSide)
        continue;
      std::vector<Dim> conditions = ConditionsToPay(kernel, axes, group_bytes, thresholds);
      if (std::ranges::none_of(conditions, &Dim::is_constant))
        return GroupTransposition{axes, std::move(conditions)};
    }
  }
  return std::nullopt;
}

bool CrossesGroups(const Kernel& kernel, const Affine& position, DType dtype, const GroupAxes& axes,
                   const SizeGuess& guess) {
  if (!position.loaded.empty() || dtype == DType::kC128) return false;
  const int bytes = ByteSize(dtype);
  const int64_t group = *kernel.extents[axes.flat].constant();
  const Dim within = position.Stride(axes.flat);
  // A group may be part of a larger one, or every other one.
  const int64_t near = std::max(kMaxNearStride, 2 * group) * bytes;
  const int64_t step = std::abs(position.Stride(axes.strip).constant().value_or(0));
  const bool lies_in_planes = step == bytes && group <= kMaxNearStride;
  return (within == 0 || IsShortStep(within, bytes) || lies_in_planes) && step > 0 &&
         step <= near && step % bytes == 0 &&
         std::abs(guess(position.Stride(axes.lanes))) > static_cast<double>(near);
}

}  // namespace smelt
