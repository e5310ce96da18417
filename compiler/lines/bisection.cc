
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
    const auto halve = [&](Value round, const Values& count) {
      const Value more =
          Min(count.front() + (phase.Size(1) << (bits - 1 - round)), phase.Size(length));
      Point at = point;
      at.values[probe] = {DType::kI64, {more - 1}};
      phase.evaluator().Advance(NeededFor(kernel.exprs, {test}), at);
      return Values{Select(at.values[test]->value(), more, count.front())};
    };
    return phase.builder().For(phase.Size(0), bits, phase.Size(1),
                               {Splat(phase.Size(0), point.lanes())}, halve);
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
