#ifndef SMELT_COMPILER_SCHEDULE_OVERLAP_H_
#define SMELT_COMPILER_SCHEDULE_OVERLAP_H_

#include "compiler/schedule/choices.h"

namespace smelt {

// Where the core would wait for one row's own results, gives it a small tile of rows to work on.
// That changes no order, so it comes after all other choices.
void OverlapRows(Choices& choices);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_OVERLAP_H_
