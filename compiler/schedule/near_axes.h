#ifndef SMELT_COMPILER_SCHEDULE_NEAR_AXES_H_
#define SMELT_COMPILER_SCHEDULE_NEAR_AXES_H_

#include <optional>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"

namespace smelt {

// The root's axes along which the elements of a load or a store lie nearest, fastest first.
struct NearAxes {
  // Their sizes are fixed, and together they are too short for a transposition.
  std::vector<AxisId> short_axes;
  std::optional<AxisId> next;
  // From one point of the first to the next, but no more than a cache line.
  int bytes = 1;

  // The position must use one of the root's axes.
  static NearAxes Of(const Kernel& kernel, const Affine& position, const SizeGuess& guess);

  AxisId first() const { return short_axes.empty() ? *next : short_axes.front(); }
  // Slowest first, as far as they are faster than `lanes`.
  std::vector<AxisId> Within(AxisId lanes) const;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_NEAR_AXES_H_
