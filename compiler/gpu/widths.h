// Wide accesses: a thread takes several neighbours along an axis, in one aligned instruction.

#ifndef SMELT_COMPILER_GPU_WIDTHS_H_
#define SMELT_COMPILER_GPU_WIDTHS_H_

#include <optional>
#include <vector>

#include "compiler/gpu/schedule.h"
#include "compiler/gpu/survey.h"

namespace smelt::gpu {

struct Widths {
  // At most one of its axes is wide.
  int Of(const Stage& stage) const {
    int width = 1;
    for (const AxisId axis : stage.axes) width *= of_axis[axis];
    return width;
  }

  // Each divides its axis's extent, if `condition` is positive.
  std::vector<int> of_axis;
  // The one symbolic extent that is taken to be a multiple of its width. With two, a kept size
  // could change the order of a sum along the other.
  std::optional<Dim> assumed;
  Dim condition = 1;
};

Widths ChooseWidths(const Survey& survey);

// The same, for when the condition fails.
Widths WithoutAssumption(Widths widths, const Kernel& kernel);

// Splits each wide axis into its points and a new axis for their lanes.
void SplitOffLanes(const Widths& widths, Schedule& schedule);

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_WIDTHS_H_
