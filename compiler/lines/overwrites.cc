#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/lines/forms.h"
#include "compiler/lines/line_phase.h"

namespace smelt::lines {

// A unit stores its updates one after another, so the last one at an index stays.
LoweredLines LowerOverwrite(const Kernel& kernel, const Target& target, const SizeGuess& guess) {
  const Stage& stage = kernel.stages[kLineStage];
  const LineLayout layout = LineLayout::For(kernel, stage.axes.front(), target, guess);
  const Dim& length = kernel.extents[layout.along];
  const std::vector<bool> needed = NeededWithin(kernel, kLineStage);
  LinePhase phase(kernel, layout, target);
  phase.ForEachUnit(1, needed, [&](const Unit& unit) {
    phase.Sweep(unit.point, {layout.along, {phase.Size(0), phase.Size(length)}}, {},
                [&](Point step, const loops::Values&) {
                  phase.evaluator().Advance(needed, step);
                  phase.ForEachStepAcross(unit, step, [&](Point point) {
                    phase.evaluator().Advance(needed, point);
                    phase.evaluator().Store(stage.stores.front(), point);
                  });
                  return loops::Values{};
                });
  });
  LoweredLines lowered{.summary = absl::StrCat("an overwrite of ", layout.Summary(kernel))};
  const Dim points = kernel.PointCount(kernel.root().axes) * length;
  lowered.kernel.phases.push_back(
      std::move(phase).Finish(CyclesAt(points, kernel, Info(ScatterKind::kAdd).cost)));
  return lowered;
}

}  // namespace smelt::lines
