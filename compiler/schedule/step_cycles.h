// What one vector step of a stage costs, in a model of the CPU.

#ifndef SMELT_COMPILER_SCHEDULE_STEP_CYCLES_H_
#define SMELT_COMPILER_SCHEDULE_STEP_CYCLES_H_

#include <optional>

#include "compiler/schedule/choices.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {

// The lanes that a stage runs under.
struct LaneContext {
  LanePattern pattern;
  // The stage that has them, if it can transpose rows for those within it.
  std::optional<StageId> owner;
  // Whether they are never masked, so that a leaf may add lanes of its own.
  bool is_whole = true;
};

// The lanes of one register, which the innermost loops within the stage set.
int VectorLanes(const Choices& choices, StageId id);
// The registers that so many lanes take.
double Vectors(const Choices& choices, StageId id, int lanes);

// Of the stage's own arithmetic, loads and stores, without the stages within it.
double StepCycles(const Choices& choices, StageId id, const LaneContext& context);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_STEP_CYCLES_H_
