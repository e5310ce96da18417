#ifndef SMELT_COMPILER_GPU_TEAMS_H_
#define SMELT_COMPILER_GPU_TEAMS_H_

#include <cstdint>

#include "compiler/gpu/schedule.h"
#include "compiler/gpu/survey.h"
#include "compiler/gpu/widths.h"

namespace smelt::gpu {

// Shares a thread block among the levels of stages. The level along which memory is contiguous
// gets neighbouring threads, so that their accesses coalesce.
Teams ChooseTeams(const Survey& survey, const Widths& widths);

// Whether a leaf meets a short row again at each point of the stage around it. A thread that has
// the row to itself then keeps it in registers, and merges nothing.
bool ReusesShortRow(const Survey& survey);

// For merging up to `chunks` partial results of each of about `results`.
Teams ChooseMergeTeams(double results, int64_t chunks);

// The most elements of the stage that a thread should hold in registers.
int MostHeldElements(const Survey& survey, StageId stage);

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_TEAMS_H_
