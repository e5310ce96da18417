#include "compiler/schedule/uncached_stores.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace smelt {
namespace {

// A result stays in cache if all that the kernel moves does. Its share of that is taken to be the
// same at all sizes.
int64_t LeastUncachedBytes(const Choices& choices, const Affine& stored, DType stored_dtype) {
  const Kernel& kernel = choices.kernel;
  const auto bytes_of = [&](const Affine& position, DType dtype) {
    return std::max(1.0, choices.guess(kernel.PointCount(position))) * ByteSize(dtype);
  };
  std::map<int, double> by_buffer;
  for (const Expr& load : kernel.exprs) {
    if (load.kind != Expr::Kind::kLoad) continue;
    by_buffer[load.target] = std::max(by_buffer[load.target], bytes_of(load.position, load.dtype));
  }
  for (const Stage& stage : kernel.stages) {
    for (const Store& other : stage.stores) {
      if (!other.site.in_row_buffer)
        by_buffer[other.site.buffer] +=
            bytes_of(other.site.position, kernel.exprs[other.value].dtype);
    }
  }
  double moved = 0;
  for (const auto& [buffer, bytes] : by_buffer) moved += bytes;
  const double share = bytes_of(stored, stored_dtype) / std::max(moved, 1.0);
  return std::llround(static_cast<double>(choices.machine.thresholds.uncached_bytes) *
                      std::max(1.0, share * tuning::kUncachedTraffic));
}

// Lines that go past the caches would alternate with lines that cannot, which is slower than
// either.
bool HasShortRaggedRuns(const Choices& choices, const Affine& position, int bytes) {
  const int step = bytes * (choices.MovesGroups(kRoot) ? choices.FlatLanes(kRoot) : 1);
  return std::ranges::any_of(position.axes, [&](const Affine::Term& term) {
    const int64_t run = choices.kernel.extents[term.variable].constant().value_or(0) * step;
    return term.stride == step && run < tuning::kShortRaggedRun && run % kCacheLine != 0;
  });
}

// The bytes that a store's steps write one after another, before a gap or a narrower step. It is
// 0 if they go in another order.
Dim RunOfSteps(const Choices& choices, StageId id, const Affine& position, int bytes) {
  if (choices.strips || choices.LanesAround(id) > 1 || choices.Lanes(id) == 1) return 0;
  std::vector<StageId> stages = StagesAround(choices.kernel, id);
  stages.push_back(id);
  const std::vector<AxisId> loops = choices.LoopAxes(id);
  Dim run = bytes;
  std::optional<Dim> row;
  // Only the run knows whether a symbolic row is whole steps.
  const auto unbroken = [&] {
    if (!row) return run;
    const int step = choices.Lanes(id) * bytes;
    return Max(*row, run * OneIfPositive(1 + (*row / step * step) - *row));
  };
  for (StageId stage : std::views::reverse(stages)) {
    for (AxisId axis : std::views::reverse(choices.kernel.stages[stage].axes)) {
      if (position.Stride(axis) != run) return unbroken();
      run *= choices.kernel.extents[axis];
      if (loops.empty() || axis != loops.back() || IsMultiple(run, kCacheLine)) continue;
      if (run.is_constant()) return run;
      row = run;
    }
  }
  return unbroken();
}

}  // namespace

std::optional<tree::Uncached> WhenUncached(const Choices& choices, const tree::Schedule& schedule,
                                           StageId id, const Store& store) {
  if (!store.is_final || store.site.in_row_buffer) return std::nullopt;
  const Affine& position = store.site.position;
  const DType dtype = schedule.kernel.exprs[store.value].dtype;
  const int64_t least = LeastUncachedBytes(choices, position, dtype);
  const int bytes = ByteSize(dtype);
  const Dim size = choices.kernel.PointCount(position) * bytes;
  if (size.constant().value_or(least) < least) return std::nullopt;
  if (choices.strips && HasShortRaggedRuns(choices, position, bytes)) return std::nullopt;
  return tree::Uncached{size + 1 - least, RunOfSteps(choices, id, position, bytes) + 1 -
                                              choices.machine.thresholds.joined_run};
}

}  // namespace smelt
