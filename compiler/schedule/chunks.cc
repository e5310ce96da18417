#include "compiler/schedule/chunks.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "compiler/reducers/reducer.h"
#include "compiler/schedule/scratch.h"

namespace smelt {
namespace {

tree::Chunks OfLength(const Dim& extent, const Dim& length) {
  return {length, Max(1, CeilDiv(extent, length))};
}

tree::Chunks OfCount(const Dim& extent, const Dim& count, int granule) {
  return OfLength(extent, Max(1, CeilDiv(extent, Max(1, count) * granule)) * granule);
}

// How many rows one unit has, and how many such units there are. A symbolic kept size must not
// matter, so it counts as 1, or as one step if it has the lanes.
std::pair<double, double> UnitsOfRows(const Choices& choices) {
  double rows = 1;
  for (AxisId axis : choices.kernel.root().axes)
    rows *= static_cast<double>(choices.kernel.extents[axis].constant().value_or(1));
  const bool has_open_lanes = choices.stages[kRoot].lanes.width > 1 &&
                              !choices.kernel.extents[choices.LoopAxes(kRoot).back()].is_constant();
  if (has_open_lanes) rows *= choices.stages[kRoot].lanes.width;
  const double unit_rows =
      std::clamp(static_cast<double>(std::max<int64_t>(
                     choices.stages[kRoot].tile * choices.FlatLanes(kRoot), choices.Lanes(kRoot))),
                 1.0, std::max(1.0, rows));
  return {unit_rows, std::max(1.0, std::ceil(rows / unit_rows))};
}

// Enough indices of `axis` for so many points.
int64_t IndicesFor(const Choices& choices, StageId stage, AxisId axis, int64_t points) {
  std::vector<AxisId> others = choices.kernel.stages[stage].axes;
  std::erase(others, axis);
  const Dim per_index = choices.kernel.PointCount(others) * PointsBelow(choices.kernel, stage);
  const bool needs_threads = !per_index.is_constant() && choices.kernel.root().axes.empty();
  const double likely = choices.guess(per_index) * (needs_threads ? tuning::kLongerThanTypical : 1);
  return static_cast<int64_t>(std::ceil(static_cast<double>(points) / std::max(1.0, likely)));
}

}  // namespace

tree::Chunks ChooseChunksOfRows(const Choices& choices) {
  const Kernel& kernel = choices.kernel;
  const Thresholds& thresholds = choices.machine.thresholds;
  double partial_bytes = 0;
  bool may_be_padded = false;
  for (const Reduction& reduction : kernel.reductions) {
    if (!reduction.column) continue;
    partial_bytes += sizeof(double) * choices.guess(kernel.PointCount(reduction.column->position));
    may_be_padded |= reduction.MayBePadded();
  }
  double row_work = 1;
  // The elements of a plain sum that would take as long as a row.
  double plain_work = 0;
  for (StageId child : kernel.root().children) {
    const double points = choices.guess(PointsWithin(kernel, child));
    row_work = std::max(row_work, points);
    plain_work += std::max(points, tuning::kWideSide) * choices.work.stages[child].cost /
                  tuning::kCheapStepCost;
  }
  const auto least_rows = static_cast<int64_t>(std::ceil(std::max(
      static_cast<double>(thresholds.chunk_elements) / std::max(row_work, plain_work),
      static_cast<double>(thresholds.elements_per_partial_byte) * partial_bytes / 4 / row_work)));
  const Dim rows = kernel.PointCount(kernel.root().axes);
  // Rows that turn out short may then share a step.
  const int granule = least_rows >= tuning::kMaxTransposedRows ? tuning::kMaxTransposedRows : 1;
  if (may_be_padded && !rows.is_constant())
    return OfLength(rows, CeilDiv(least_rows, granule) * granule);
  return OfCount(rows, Min(rows / least_rows, tuning::kWantedUnits), granule);
}

int64_t StepsInBlock(const Thresholds& thresholds) {
  return std::min(kAccurateBlockSteps, thresholds.block_steps);
}

std::optional<AxisChunks> ChooseChunks(const Choices& choices) {
  const Kernel& kernel = choices.kernel;
  if (!kernel.IsSingleSweep() || choices.strips || TransposesRows(choices, kRoot))
    return std::nullopt;
  const StageId stage = kernel.root().children.front();
  const std::vector<AxisId> axes = choices.LoopAxes(stage);
  if (axes.empty()) return std::nullopt;

  const Thresholds& thresholds = choices.machine.thresholds;
  const StageWork& work = choices.work.stages[stage];
  const auto [unit_rows, units] = UnitsOfRows(choices);
  const auto most = static_cast<int64_t>(tuning::kWantedUnits / units);
  const Dim points = PointsWithin(kernel, stage);
  int64_t for_partials = thresholds.elements_per_partial_byte * work.total_bytes;
  // Where even a tile cannot be halved, more partial results cost less than idle threads.
  if (units == 1 && unit_rows < 2.0 * thresholds.least_tile_lanes && points.is_constant()) {
    for_partials = std::clamp(*points.constant() / tuning::kFewestUnits,
                              for_partials / tuning::kFewestUnits, for_partials);
  }
  const int64_t least_points = std::max(
      {int64_t{1}, static_cast<int64_t>(thresholds.chunk_elements / unit_rows), for_partials});
  const std::optional<int64_t> limit = choices.guess.Limit(points);
  if (most <= 1 || (limit && *limit < 2 * least_points)) return std::nullopt;

  const AxisId axis = *std::ranges::max_element(axes, {}, [&](AxisId own) {
    return std::min(tuning::kLongAxis, choices.guess(kernel.extents[own]));
  });
  const Dim& extent = kernel.extents[axis];
  // Another CPU may run a patch over the stage.
  const int step = std::lcm(choices.stages[stage].lanes.width,
                            kernel.stages[stage].children.empty() ? 1 : tuning::kPatchRows);
  // Other strides may call for swaths, which are transposed by whole squares.
  const int square = axes.size() == 1 ? tree::kWidestSquare : 1;
  const int granule = axis == axes.back() ? std::lcm(step, square) : 1;
  AxisChunks own{axis, OfCount(extent, Min(points / least_points, most), granule),
                 (2 * least_points) - 1};
  if (work.may_be_padded && !points.is_constant()) {
    const Dim length = CeilDiv(IndicesFor(choices, stage, axis, least_points), granule) * granule;
    own = {axis, OfLength(extent, length), points == extent ? *length.constant() : 0};
  }
  return own.chunks.count == 1 ? std::nullopt : std::optional(own);
}

std::optional<AxisId> AxisAroundChunks(const Choices& choices) {
  const Kernel& kernel = choices.kernel;
  std::vector<AxisId> rows = choices.LoopAxes(kRoot);
  const StageChoice& root = choices.stages[kRoot];
  if (root.lanes.width > 1 || root.tile > 0) rows.pop_back();
  // A swath is read along the axis that the chunks cut.
  if (choices.stages.back().swaths && choices.Lanes(kRoot) == 1 && !rows.empty())
    return rows.back();
  const AxisId cut = choices.chunks->axis;
  const std::vector<double> distances = MemoryDistances(kernel, choices.guess);
  // What the rows share stays in cache only while they take one chunk.
  const auto lies_within = [&](AxisId row) {
    const auto is_shared = [&](const Expr& load) {
      return load.kind == Expr::Kind::kLoad && load.position.Uses(cut) && !load.position.Uses(row);
    };
    return distances[row] < distances[cut] || std::ranges::any_of(kernel.exprs, is_shared);
  };
  const auto inner = std::ranges::find_if(rows, lies_within);
  return inner == rows.begin() ? std::nullopt : std::optional(inner[-1]);
}

}  // namespace smelt
