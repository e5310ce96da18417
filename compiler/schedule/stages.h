// The steps of scheduling that every kernel takes, whether it has products or not.

#ifndef SMELT_COMPILER_SCHEDULE_STAGES_H_
#define SMELT_COMPILER_SCHEDULE_STAGES_H_

#include "compiler/schedule/choices.h"
#include "compiler/schedule/order.h"
#include "compiler/tree/tree.h"

namespace smelt {

// Sets each stage's lanes, blocks and tile. What the order leaves open goes by the machine.
void ChooseStages(Choices& choices, const Order& order);

// The order's, unless the sweep is known to be too short for them.
std::optional<AxisChunks> ChunksOf(const Order& order, const Choices& choices);

// These apply what was chosen, in this order: kept values, lanes and transpositions, and then
// blocks and tiles.
void DealToLanes(const Choices& choices, tree::Schedule& schedule);
void CutSweeps(const Choices& choices, tree::Schedule& schedule);

// Of a stage and those within it, for one point of its parent.
Dim EstimateCycles(const Choices& choices, StageId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_STAGES_H_
