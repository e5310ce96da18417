#include "compiler/gpu/teams.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "compiler/gpu/machine.h"
#include "ir/types/device.h"

namespace smelt::gpu {
namespace {

// The least power of two that covers `count`, up to `most`.
int Covering(double count, int most) {
  int size = 1;
  while (size < count && size < most) size *= 2;
  return size;
}

double Points(const Survey& survey, const Widths& widths, StageId id) {
  return std::max(1.0, survey.Elements(id) / widths.Of(survey.stage(id)));
}

// For a leaf that lies along memory: part of a warp, a warp or a thread block, as the row is long.
int TeamAlongRow(const Survey& survey, const Widths& widths, StageId id) {
  if (survey.Elements(id) * survey.Distance(id) <= kSectorBytes) return 1;
  const double points = Points(survey, widths, id);
  const int held_steps = std::max(1, MostHeldElements(survey, id) / widths.Of(survey.stage(id)));
  const bool is_swept_again = survey.stage(survey.parents[id]).children.size() > 1;
  const bool fits_large_block = is_swept_again && points / held_steps <= kLargeThreadBlockSize;
  const int steps = widths.Of(survey.stage(id)) > 1 ? kStepsOfShortRow : kNarrowStepsOfShortRow;
  return std::max(
      Covering(points / std::min(held_steps, steps), kWarpThreads),
      Covering(points / held_steps, fits_large_block ? kLargeThreadBlockSize : kThreadBlockSize));
}

}  // namespace

int MostHeldElements(const Survey& survey, StageId stage) {
  constexpr int kFewest = 4;
  constexpr int kMost = 32;
  int bytes = 0;
  int cost = 0;
  std::set<ExprId> loads;
  for (const StageId sibling : survey.stage(survey.parents[stage]).children) {
    if (survey.stage(sibling).axes != survey.stage(stage).axes) continue;
    cost += survey.work.stages[sibling].cost;
    if (survey.HasColumnReductions(sibling))
      bytes += 4 * static_cast<int>(survey.stage(sibling).reductions.size());
    for (const ExprId id : survey.work.stages[sibling].exprs) {
      const Expr& expr = survey.kernel.exprs[id];
      if (expr.is_load() && loads.insert(id).second) bytes += std::max(4, ByteSize(expr.dtype));
    }
  }
  int elements = kMost;
  while (elements > kFewest &&
         (elements * bytes > kMostHeldBytes || elements * cost > kMostHeldCost))
    elements /= 2;
  return elements;
}

bool ReusesShortRow(const Survey& survey) {
  const std::vector<StageId>& path = survey.main_path;
  const Kernel& kernel = survey.kernel;
  const auto is_fixed = [&](StageId id) {
    return kernel.PointCount(survey.stage(id).axes).is_constant();
  };
  if (path.size() != 3 || !kernel.IsSingleSweep() || !is_fixed(path[1]) || !is_fixed(path[2]) ||
      (is_fixed(kRoot) && survey.Elements(kRoot) < kThreadsToFillGpu) ||
      survey.Elements(path[2]) > MostHeldElements(survey, path[2]) ||
      survey.Elements(path[1]) * survey.Elements(path[2]) > kMostReusedSteps)
    return false;
  return std::ranges::all_of(survey.work.stages[path[2]].exprs, [&](ExprId id) {
    const auto varies = [&](StageId stage) {
      return std::ranges::any_of(survey.stage(stage).axes, [&](AxisId axis) {
        return survey.work.axes_of[id].contains(axis);
      });
    };
    return !kernel.exprs[id].is_load() || !varies(kRoot) || !varies(path[1]);
  });
}

Teams ChooseTeams(const Survey& survey, const Widths& widths) {
  if (ReusesShortRow(survey)) return {{{kThreadBlockSize, 1}, {}, {}}};
  const std::vector<StageId>& path = survey.main_path;
  std::vector<StageId> nearest_first(path.rbegin(), path.rend());
  std::ranges::stable_sort(nearest_first, {}, [&](StageId id) { return survey.Distance(id); });
  Teams teams;
  const auto size = [&](StageId id) -> int& { return teams[survey.depths[id]].size; };

  const StageId nearest = nearest_first.front();
  size(nearest) = nearest != kRoot && nearest == path.back()
                      ? TeamAlongRow(survey, widths, nearest)
                      : Covering(Points(survey, widths, nearest), kWarpThreads);
  for (const StageId id : survey.kernel.root().children) {
    if (!survey.HasColumnReductions(id)) continue;
    size(id) = std::max(
        size(id), Covering(survey.Elements(id) / MostHeldElements(survey, id), kThreadBlockSize));
    for (const int depth : {2, 0}) {
      while (ThreadBlockSize(teams) > kThreadBlockSize && teams[depth].size > 1)
        teams[depth].size /= 2;
    }
  }

  const auto has_steps_to_share = [&] {
    double steps = 1;
    for (const StageId id : path) steps *= id == kRoot ? 1 : Points(survey, widths, id) / size(id);
    // A run with a small batch is short however it is shared.
    const bool has_few_threads =
        survey.kernel.PointCount(survey.kernel.root().axes).is_constant() &&
        Points(survey, widths, kRoot) * teams[1].size * teams[2].size < kThreadsToFillGpu;
    return steps > (has_few_threads ? kFewestSteps : kAmpleSteps);
  };
  // The nearest level has what coalescing needs, and so comes last.
  for (const StageId id : nearest_first | std::views::reverse) {
    while (id != kRoot && ThreadBlockSize(teams) < kThreadBlockSize &&
           size(id) < Points(survey, widths, id) && has_steps_to_share())
      size(id) *= 2;
  }
  while (ThreadBlockSize(teams) < kWarpThreads ||
         (ThreadBlockSize(teams) < kThreadBlockSize && size(kRoot) < Points(survey, widths, kRoot)))
    size(kRoot) *= 2;

  int stride = 1;
  for (const StageId id : nearest_first) {
    teams[survey.depths[id]].stride = stride;
    stride *= size(id);
  }
  return teams;
}

Teams ChooseMergeTeams(double results, int64_t chunks) {
  constexpr int kTotalsInSector = 4;
  const int of_chunks = Covering(static_cast<double>(chunks) / kStepsOfShortRow,
                                 kThreadBlockSize / Covering(results, kTotalsInSector));
  const int of_results =
      std::max(Covering(results, kThreadBlockSize / of_chunks), kWarpThreads / of_chunks);
  return {{{of_results, 1}, {of_chunks, of_results}, {}}};
}

}  // namespace smelt::gpu
