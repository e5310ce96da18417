#ifndef SMELT_COMPILER_LINES_RUNNING_H_
#define SMELT_COMPILER_LINES_RUNNING_H_

#include "compiler/lowering/accumulators.h"
#include "compiler/lowering/point.h"

namespace smelt::lines {

// One step of reductions that give a result after every element.
struct Running {
  // For each lane, the total of its element and all before it.
  State totals;
  // What the next step starts from.
  State carry;
};

// Takes the point's elements along `axis`. If lanes lie along that, it is the last side of their
// pattern. `carry` has a lane for each line.
Running RunStep(const Accumulators& accumulators, const Point& point, AxisId axis, bool reverse,
                const State& carry);

// The total of each lane's element alone. It is empty in a masked lane.
State TotalsOfStep(const Accumulators& accumulators, const Point& point, AxisId axis);

// The lanes of a step along a line. They are the same for every CPU.
int ScannedLanes(const Kernel& kernel, const Dim& length, const Target& target);

}  // namespace smelt::lines

#endif  // SMELT_COMPILER_LINES_RUNNING_H_
