#include "compiler/schedule/chunks.h"

#include <algorithm>
#include <cmath>

namespace smelt {
namespace {

// Enough for a large machine, with some to spare for balance.
constexpr int64_t kWantedUnits = 64;
// An outer axis this long is cut rather than an inner one.
constexpr double kLongAxis = 16;

// The points of a stage and of those within it, for one point of its parent.
Dim Work(const Kernel& kernel, StageId stage) {
  Dim within = kernel.stages[stage].children.empty() ? 1 : 0;
  for (StageId child : kernel.stages[stage].children) within += Work(kernel, child);
  return kernel.PointCount(kernel.stages[stage].axes) * within;
}

Chunks Cut(const Dim& extent, const Dim& wanted, int granule) {
  const Dim length = Max(1, CeilDiv(extent, Max(1, wanted) * granule)) * granule;
  return {length, Max(1, CeilDiv(extent, length))};
}

Chunks ChunksOfRows(const Kernel& kernel, const SizeGuess& guess, const Thresholds& thresholds) {
  double partial_bytes = 0;
  for (const Reduction& reduction : kernel.reductions) {
    if (reduction.column)
      partial_bytes += sizeof(double) * guess(kernel.PointCount(reduction.column->position));
  }
  double row_work = 1;
  for (StageId child : kernel.root().children)
    row_work = std::max(row_work, guess(Work(kernel, child)));
  const double elements = std::max<double>(
      thresholds.chunk_elements, thresholds.elements_per_partial_byte * partial_bytes / 4);
  const auto least_rows = static_cast<int64_t>(std::ceil(elements / row_work));
  const Dim rows = kernel.PointCount(kernel.root().axes);
  return Cut(rows, Min(rows / least_rows, kWantedUnits), 1);
}

}  // namespace

std::optional<Chunks> ChooseChunks(const Schedule& schedule, const KernelWork& work,
                                   const SizeGuess& guess, const Thresholds& thresholds) {
  const Kernel& kernel = schedule.kernel;
  if (kernel.HasColumnReductions()) return ChunksOfRows(kernel, guess, thresholds);
  if (const std::optional<Strips>& strips = schedule.strips) {
    return Chunks{strips->length, CeilDiv(kernel.extents[strips->axis], strips->length),
                  strips->axis};
  }
  const StageSchedule& root = schedule.stages[kRoot];
  if (kernel.root().children.size() != 1 || !root.transpositions.empty()) return std::nullopt;
  const StageId stage = kernel.root().children.front();
  const std::vector<AxisId> axes = schedule.LoopAxes(stage);
  const bool fills_row_buffer = std::ranges::any_of(
      kernel.stages[stage].stores, [](const Store& store) { return store.site.in_row_buffer; });
  if (axes.empty() || fills_row_buffer) return std::nullopt;

  // A symbolic kept size must not matter, so it counts as 1.
  double rows = 1;
  for (AxisId axis : kernel.root().axes)
    rows *= static_cast<double>(kernel.extents[axis].constant().value_or(1));
  const double unit_rows =
      std::clamp(static_cast<double>(std::max<int64_t>(root.tile, schedule.Lanes(kRoot))), 1.0,
                 std::max(1.0, rows));
  const auto most = static_cast<int64_t>(kWantedUnits / std::max(1.0, std::ceil(rows / unit_rows)));
  const int64_t least_work =
      std::max({int64_t{1}, static_cast<int64_t>(thresholds.chunk_elements / unit_rows),
                thresholds.elements_per_partial_byte * work.stages[stage].total_bytes});
  const std::optional<int64_t> limit = guess.Limit(Work(kernel, stage));
  if (most <= 1 || (limit && *limit < 2 * least_work)) return std::nullopt;

  const auto length = [&](AxisId axis) { return std::min(kLongAxis, guess(kernel.extents[axis])); };
  const AxisId axis = *std::ranges::max_element(axes, {}, length);
  Chunks chunks = Cut(kernel.extents[axis], Min(Work(kernel, stage) / least_work, most),
                      axis == axes.back() ? schedule.stages[stage].width : 1);
  chunks.axis = axis;
  return chunks.count == 1 ? std::nullopt : std::optional(chunks);
}

}  // namespace smelt
