#ifndef SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_

#include <cstdint>

#include "ir/types/dim.h"

namespace smelt {

// What is known of one axis of a product before it is cut.
struct StripAxis {
  Dim extent;
  // Of a strip. It is a multiple of the granule.
  Dim most;
  // It is cut finer than `most` only for the threads' sake, and no finer than this.
  Dim least;
  int64_t granule;
};

// The length of equal strips, such that `others` times their count occupies the threads. It goes by
// each run's sizes, but not by the number of threads, which compiled code does not know.
Dim StripLength(const StripAxis& axis, const Dim& others);

// How many strips it has at least, or at a given length.
Dim StripCount(const Dim& extent, const Dim& length);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_
