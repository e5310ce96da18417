#ifndef SMELT_COMPILER_SCHEDULE_LANES_H_
#define SMELT_COMPILER_SCHEDULE_LANES_H_

#include "compiler/schedule/choices.h"
#include "compiler/schedule/order.h"

namespace smelt {

// Sets each stage's lanes and strands, to whatever realises the order and is cheapest in a model of
// the CPU:
//   - lanes along a leaf's innermost axis, with a fold at its end if it reduces;
//   - lanes across an outer stage's points, which the stages within then sweep in lockstep;
//   - both, when the outer axis is too short to fill a vector;
//   - across two outer stages, when that reuses what the leaf loads: a *patch*.
void ChooseLanes(Choices& choices, const Order& order);

// In that model, for a kernel that has no order yet.
double CyclesWithBestLanes(const Choices& choices);

// Whether, with these lanes, the kernel sweeps the long rows of a matrix along one vector. Several
// rows then run side by side, which loads the vector less often and keeps more of memory busy.
bool MultipliesRowsByVector(const Choices& choices);

// The loads of a leaf whose last axis is a few elements between the lanes around it, as an image's
// channels are. That axis then runs without a loop, so that its points share whole vectors.
std::vector<ExprId> LoadsBetweenLanes(const Choices& choices, StageId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_LANES_H_
