#ifndef SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_

#include <cstdint>

#include "ir/types/dim.h"

namespace smelt {

// One axis of a product, and the lengths that its strips may have.
struct StripAxis {
  Dim extent;
  // It is a multiple of the granule.
  int64_t most;
  // It is cut finer than `most` only for the threads' sake, and no finer than this.
  int64_t least;
  int64_t granule;
};

// The length of equal strips, such that `others` times their count occupies the threads. It goes by
// each run's sizes, but not by the number of threads, which compiled code does not know.
Dim StripLength(const StripAxis& axis, const Dim& others);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_
