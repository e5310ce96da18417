#ifndef SMELT_COMPILER_LOWERING_ROWS_H_
#define SMELT_COMPILER_LOWERING_ROWS_H_

#include <vector>

#include "compiler/lowering/sweeper.h"

namespace smelt {

// Numbers the work of a kernel's root in units: its chunks slowest, then its outer axes, then
// *pieces* of its stepping axis.
class RowUnits {
 public:
  RowUnits(const Schedule& schedule, const Dim& chunks, int64_t piece);

  Dim count() const;

  // Calls `body` for each run of pieces within a range of units.
  using Body = absl::FunctionRef<void(loops::Value chunk, const Point& point, const Range& steps)>;
  void ForEachRun(Frame& frame, const Sweeper& sweeper, const Range& units, Body body) const;

 private:
  const Kernel& kernel_;
  std::vector<AxisId> outer_axes_;
  // The number of chunks, and the outer axes' extents.
  std::vector<Dim> digits_;
  Dim extent_ = 1;
  int64_t piece_;
  Dim pieces_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_ROWS_H_
