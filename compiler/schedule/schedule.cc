#include "compiler/schedule/schedule.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/schedule/axis_order.h"
#include "compiler/schedule/blocks.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/packing.h"
#include "compiler/schedule/row_buffers.h"
#include "compiler/schedule/stage_work.h"
#include "compiler/schedule/streams.h"
#include "compiler/schedule/strips.h"

namespace smelt {
namespace {

// A range of lengths of a symbolic reduced axis.
struct Regime {
  int64_t likely;
  int64_t most;
};

// The longest first.
std::array<Regime, 2> Regimes(const Thresholds& thresholds) {
  return {Regime{256, thresholds.variant_row_length}, Regime{12, 72}};
}

Dim EstimateCycles(const Schedule& schedule, const KernelWork& work, StageId id, int lanes,
                   int vector_lanes) {
  constexpr int64_t kParts = 64;
  lanes *= schedule.Lanes(id);
  const double per_point = (1 + (0.4 * work.stages[id].cost)) / std::min(lanes, vector_lanes);
  Dim within = static_cast<int64_t>(std::ceil(per_point * kParts));
  for (StageId child : schedule.kernel.stages[id].children)
    within += EstimateCycles(schedule, work, child, lanes, vector_lanes);
  const Dim all = within * schedule.kernel.PointCount(schedule.kernel.stages[id].axes);
  return id == kRoot ? all / kParts : all;
}

Schedule ChooseSchedule(const Kernel& kernel, const std::optional<Strips>& strips,
                        const Target& target, const SizeGuess& guess, PatternBuffers& buffers) {
  const KernelWork work = MeasureWork(kernel);
  const auto axes = static_cast<AxisId>(kernel.extents.size());
  Schedule schedule{.kernel = kernel, .lane_axis = axes, .chunk_axis = axes + 1, .strips = strips};
  schedule.kernel.extents.resize(axes + 2, 1);
  ChooseLanes(schedule, work, target, guess);
  if (strips) RoundStripsToSteps(schedule);
  ChooseTilesAndBlocks(schedule, work, guess, target.thresholds);
  schedule.cycles = EstimateCycles(schedule, work, kRoot, 1, target.vector_bytes / 4);

  if (schedule.PacksConstants()) PackConstants(schedule, buffers);
  if (schedule.stages[kRoot].tile == 0) KeepCostlyValues(schedule, guess);
  InterleaveRowBuffers(schedule);
  AddTranspositions(schedule, guess);
  // The rewrites above renumber expressions, so only what follows may name one.
  AddStreamingStores(schedule, target.thresholds);
  AddPrefetches(schedule, MeasureWork(schedule.kernel), guess);
  schedule.chunks = ChooseChunks(schedule, work, guess, target.thresholds);
  return schedule;
}

// The innermost axis of a reducing leaf, if its length is symbolic. Only such a size may choose
// among schedules: a row's bits must not depend on how many rows there are.
std::optional<Dim> SymbolicRowLength(const Kernel& kernel) {
  for (size_t id = 1; id < kernel.stages.size(); ++id) {
    const Stage& stage = kernel.stages[id];
    const bool reduces = std::ranges::any_of(
        stage.reductions, [&](int reduction) { return !kernel.reductions[reduction].column; });
    const Dim& length = kernel.extents[stage.axes.back()];
    if (reduces && stage.children.empty() && !length.is_constant()) return length;
  }
  return std::nullopt;
}

// A variant of its own is worth its compile time only if it uses scratch that a limit makes safe.
bool NeedsOwnVariant(const Schedule& limited, const Schedule& next) {
  return limited.kernel.row_buffers.size() > next.kernel.row_buffers.size();
}

}  // namespace

std::vector<AxisId> Schedule::LoopAxes(StageId stage) const {
  std::vector<AxisId> axes = kernel.stages[stage].axes;
  if (stages[stage].flat) axes.pop_back();
  return axes;
}

int Schedule::Lanes(StageId stage) const {
  const int64_t flat =
      stages[stage].flat ? *kernel.extents[kernel.stages[stage].axes.back()].constant() : 1;
  return static_cast<int>(flat) * stages[stage].width;
}

std::optional<int64_t> Schedule::Limit(AxisId axis, const SizeGuess& guess) const {
  const std::optional<int64_t> limit = guess.Limit(kernel.extents[axis]);
  return IsStripAxis(axis) ? std::min(strips->length, limit.value_or(strips->length)) : limit;
}

std::vector<Schedule> ChooseSchedules(Kernel kernel, const Target& target, const SizeGuess& guess,
                                      PatternBuffers& buffers) {
  OrderAxes(kernel, guess);
  const std::optional<Strips> strips = SplitOffStrips(kernel, guess, target.thresholds, buffers);
  std::vector<Schedule> schedules = {ChooseSchedule(kernel, strips, target, guess, buffers)};
  const std::optional<Dim> length = SymbolicRowLength(kernel);
  if (!length) return schedules;
  for (const Regime& regime : Regimes(target.thresholds)) {
    Schedule limited = ChooseSchedule(kernel, strips, target,
                                      guess.Assuming(*length, regime.likely, regime.most), buffers);
    limited.condition = regime.most + 1 - *length;
    if (NeedsOwnVariant(limited, schedules.front()))
      schedules.insert(schedules.begin(), std::move(limited));
  }
  return schedules;
}

std::string ToString(const Schedule& schedule) {
  std::vector<std::string> parts;
  for (StageId id = 0; id < std::ssize(schedule.stages); ++id) {
    const StageSchedule& stage = schedule.stages[id];
    const std::vector<AxisId>& axes = schedule.kernel.stages[id].axes;
    if (axes.empty()) continue;
    std::string part = absl::StrCat("[",
                                    absl::StrJoin(axes, ",",
                                                  [&](std::string* out, AxisId axis) {
                                                    *out +=
                                                        schedule.kernel.extents[axis].ToString();
                                                  }),
                                    "]");
    if (schedule.Lanes(id) > 1) absl::StrAppend(&part, " in ", schedule.Lanes(id), " lanes");
    if (stage.tile > 0) absl::StrAppend(&part, ", tiles of ", stage.tile);
    if (!stage.transpositions.empty()) part += ", rows transposed";
    parts.push_back(std::move(part));
  }
  if (schedule.chunks) parts.emplace_back(schedule.strips ? "in strips" : "in chunks");
  if (schedule.PacksConstants()) parts.emplace_back("constants packed");
  return parts.empty() ? "one element" : absl::StrJoin(parts, "; ");
}

}  // namespace smelt
