#include <utility>
#include <vector>

#include "compiler/lines/forms.h"
#include "compiler/lines/line_phase.h"
#include "compiler/lines/running.h"

namespace smelt::lines {

// After van Herk, and Gil and Werman. A line is cut into blocks one shorter than a window. A window
// is then the end of one block and the start of the next, which two scans give. Nothing is ever
// subtracted, so an infinity or a large element harms only the windows that hold it.
LoweredLines LowerRolling(Kernel kernel, const Target& target, const SizeGuess& guess) {
  using loops::Value;
  const AxisId window = kernel.stages[kLineStage].axes.front();
  LineLayout layout = LineLayout::For(kernel, *SlidingAxis(kernel), target, guess);
  if (layout.has_lanes_across()) layout.tile = tuning::kLeastLineTile;
  const Dim& windows = kernel.extents[layout.along];
  const Dim block = Max(kernel.extents[window] - 1, 1);
  const int lanes = layout.has_lanes_across() ? 1 : ScannedLanes(kernel, block, target);
  const std::vector<bool> needed = NeededWithin(kernel, kLineStage);

  LinePhase phase(kernel, layout, target);
  Frame& frame = phase.frame();
  const Accumulators accumulators(frame, kernel, kLineStage, kernel.stages[kLineStage].reductions);
  const StateArray ends =
      StateArray::InScratch(frame, accumulators.wide_parts(), block * layout.tile);
  Affine place = Affine::OfAxis(layout.along, layout.tile);
  if (layout.has_lanes_across()) place = place + Affine::OfAxis(*layout.across);

  phase.ForEachUnit(CeilDiv(windows, block), needed, [&](const Unit& unit) {
    const Value begin = unit.piece * phase.Size(block);
    const Value end = begin + phase.Size(block);
    const Value shift = 0 - ((begin * layout.tile) + unit.tile.begin);
    phase.ForEachStepAcross(unit, unit.point, [&](const Point& lines) {
      const State empty = accumulators.EmptyTotal(lines.lanes());
      const auto first_element = [&](Point point, const State& carry) {
        phase.evaluator().Advance(needed, point);
        const Running running = RunStep(accumulators, point, layout.along, /*reverse=*/true, carry);
        ends.Store(frame, point, place, shift, running.totals);
        return running.carry;
      };
      const auto last_element = [&](Point point, const State& carry) {
        phase.evaluator().Advance(needed, point);
        phase.Prefetch(point, lanes > 1 ? tuning::kLeastDistance / tuning::kScannedBytes * lanes
                                        : tuning::kRowsAhead);
        const Running running =
            RunStep(accumulators, point, layout.along, /*reverse=*/false, carry);
        accumulators.Finish(
            accumulators.Merge(ends.Load(frame, point, place, shift), running.totals), point);
        phase.Conclude(std::move(point));
        return running.carry;
      };
      phase.Sweep(lines.At(window, phase.Size(0)),
                  {layout.along, {begin, end}, lanes, IsMultiple(block, lanes), /*reverse=*/true},
                  empty, first_element);
      phase.Sweep(lines.At(window, phase.Size(block)),
                  {layout.along, {begin, Min(end, phase.Size(windows))}, lanes}, empty,
                  last_element);
    });
  });

  const int cost =
      2 * Info(ScanKind::kSum).cost * static_cast<int>(accumulators.wide_parts().size());
  LoweredLines lowered{.summary = "rolling windows over " + layout.Summary(kernel)};
  if (!kernel.extents[window].is_constant())
    lowered.condition = kernel.extents[window] + 1 - target.machine.thresholds.rolling_width;
  lowered.kernel.phases.push_back(
      std::move(phase).Finish(CyclesAt(kernel.PointCount(kernel.root().axes), kernel, cost)));
  return lowered;
}

}  // namespace smelt::lines
