// The steps of scheduling that every kernel takes, whether it has products or not.

#ifndef SMELT_COMPILER_SCHEDULE_STAGES_H_
#define SMELT_COMPILER_SCHEDULE_STAGES_H_

#include "compiler/schedule/choices.h"
#include "compiler/schedule/order.h"
#include "compiler/tree/tree.h"

namespace smelt {

// Sets each stage's lanes, blocks and tile. What the order leaves open goes by the machine.
void ChooseStages(Choices& choices, const Order& order);

// In place of that, for a lone reduction whose order has one strand along a contiguous axis: lanes
// go across the rows or a flat axis, which are transposed in swaths. False if the kernel is of
// another kind.
bool ChooseSwaths(Choices& choices, const Order& order);

// These apply what was chosen, in this order: kept values, lanes and transpositions, and then
// blocks and tiles.
void DealToLanes(const Choices& choices, tree::Schedule& schedule);
void CutSweeps(const Choices& choices, tree::Schedule& schedule);

// Of a stage and those within it, for one point of its parent.
Dim EstimateCycles(const Choices& choices, StageId id);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_STAGES_H_
