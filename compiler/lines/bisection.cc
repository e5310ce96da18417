
#include <utility>
#include <vector>

#include "compiler/lines/forms.h"
#include "compiler/lines/line_phase.h"

namespace smelt::lines {

namespace {

using loops::Value;
using loops::Values;

// Makes the test read at an index that each lane has of its own. Returns what stands for that.
ExprId ReadAtProbe(Kernel& kernel, AxisId axis) {
  const ExprId probe = kernel.Add({Expr::Kind::kIndex, DType::kI64, {}, Affine::OfAxis(axis)});
  for (ExprId id = 0; id < probe; ++id) {
    Affine& position = kernel.exprs[id].position;
    if (position.Uses(axis))
      position = position.Without(axis) + Affine{.loaded = {{probe, position.Stride(axis)}}};
  }
  return probe;
}

}  // namespace

// Each lane finds its count a bit at a time, from the highest down.
LoweredLines LowerBisection(Kernel kernel, const Target& target) {
  LineLayout layout{kernel.stages[kLineStage].axes.front(), kernel.root().axes};
  if (!layout.outer.empty() && target.device == Device::kCpu) {
    layout.across = layout.outer.back();
    layout.outer.pop_back();
    layout.step = tuning::kSearchedLanes;
    layout.tile = tuning::kSymbolicLineTile;
  }
  const Dim length = kernel.extents[layout.along];
  const ExprId probe = ReadAtProbe(kernel, layout.along);
  const std::vector<bool> needed = NeededWithin(kernel, kLineStage);

  LinePhase phase(kernel, layout, target);
  const Value bits = BitWidth(phase.frame(), length);
  const auto search = [&](const Point& point, ExprId test) {
    const auto probed = [&](Value round, Value count) {
      const Value more = Min(count + (phase.Size(1) << (bits - 1 - round)), phase.Size(length));
      Point at = point;
      at.values[probe] = {DType::kI64, {more - 1}};
      phase.evaluator().Advance(NeededFor(kernel.exprs, {test}), at);
      return std::pair(more, at.values[test]->value());
    };
    const auto halve = [&](Value round, const Values& count) {
      const auto [more, holds] = probed(round, count.front());
      return Values{Select(holds, more, count.front())};
    };
    const auto search_from = [&](Value round, Value count) {
      return phase.builder().For(round, bits, phase.Size(1), {Splat(count, point.lanes())}, halve);
    };
    if (point.lanes() == 1 || point.active_lanes) return search_from(phase.Size(0), phase.Size(0));
    // While the lanes agree, as neighbours in sorted data do, they share one load.
    enum : uint8_t { kFirstRoundApart, kCommonCount, kCounts };
    const auto halve_together = [&](Value round, const Values& so_far) {
      const auto together = [&] {
        const Value count = so_far[kCommonCount];
        const auto [more, holds] = probed(round, count);
        const Value all_hold = ~AnyLane(~holds);
        return Values{Select(AnyLane(holds) & ~all_hold, round + 1, bits),
                      Select(all_hold, more, count),
                      Splat(Select(holds, more, count), point.lanes())};
      };
      return phase.builder().If(round < so_far[kFirstRoundApart], together, [&] { return so_far; });
    };
    const Values shared = phase.builder().For(
        phase.Size(0), bits, phase.Size(1),
        {bits, phase.Size(0), Splat(phase.Size(0), point.lanes())}, halve_together);
    return search_from(shared[kFirstRoundApart], shared[kCounts]);
  };
  phase.ForEachUnit(1, needed, [&](const Unit& unit) {
    phase.ForEachStepAcross(unit, unit.point, [&](Point point) {
      phase.evaluator().Advance(needed, point);
      for (const int id : kernel.stages[kLineStage].reductions)
        point.results[id] = {{DType::kI64, search(point, kernel.reductions[id].value)}};
      phase.Conclude(std::move(point));
    });
  });

  LoweredLines lowered{.summary = "a bisection of " + layout.Summary(kernel)};
  lowered.kernel.phases.push_back(
      std::move(phase).Finish(kernel.PointCount(kernel.root().axes) * tuning::kScatteredLoadCost));
  return lowered;
}

}  // namespace smelt::lines
