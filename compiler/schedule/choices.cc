#include "compiler/schedule/choices.h"

#include <algorithm>
#include <utility>

namespace smelt {

Choices::Choices(const Kernel& kernel, std::optional<Strips> strips, SizeGuess guess,
                 const Machine& machine)
    : kernel(kernel),
      work(MeasureWork(kernel)),
      guess(std::move(guess)),
      machine(machine),
      strips(std::move(strips)),
      stages(kernel.stages.size()) {}

std::vector<AxisId> Choices::LoopAxes(StageId stage) const {
  std::vector<AxisId> axes = kernel.stages[stage].axes;
  axes.resize(axes.size() - stages[stage].lanes.flat_axes);
  return axes;
}

int Choices::FlatLanes(StageId stage) const {
  const std::vector<AxisId>& axes = kernel.stages[stage].axes;
  const std::vector<AxisId> flat(axes.end() - stages[stage].lanes.flat_axes, axes.end());
  return static_cast<int>(*kernel.PointCount(flat).constant());
}

int Choices::Lanes(StageId stage) const { return FlatLanes(stage) * stages[stage].lanes.width; }

int Choices::LanesAround(StageId stage) const {
  int lanes = 1;
  for (StageId outer : StagesAround(kernel, stage)) lanes *= Lanes(outer);
  return lanes;
}

std::optional<StageId> Choices::StageOfLanesAround(StageId stage) const {
  for (StageId outer : StagesAround(kernel, stage)) {
    if (Lanes(outer) > 1) return outer;
  }
  return std::nullopt;
}

bool Choices::HasStrandsInScratch(StageId stage) const {
  return stages[stage].runs_strands_in_turn() &&
         !tree::KeepsStrandsInRegisters(kernel.extents[kernel.stages[stage].axes.back()],
                                        stages[stage].strands);
}

std::optional<int64_t> Choices::Limit(AxisId axis) const {
  const std::optional<int64_t> limit = guess.Limit(kernel.extents[axis]);
  return IsStripAxis(axis) ? std::min(strips->length, limit.value_or(strips->length)) : limit;
}

}  // namespace smelt
