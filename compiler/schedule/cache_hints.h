#ifndef SMELT_COMPILER_SCHEDULE_CACHE_HINTS_H_
#define SMELT_COMPILER_SCHEDULE_CACHE_HINTS_H_

#include "compiler/schedule/choices.h"
#include "compiler/tree/tree.h"

namespace smelt {

// Lets large results go past the caches, which spares reading the lines that they replace.
//
// Also has each sweep fetch a little ahead of itself. Where several stages share a row, memory
// would stand idle after the first, so the busiest stage fetches a later row instead.
//
// It goes by the accesses as earlier transformations have left them.
void AddCacheHints(const Choices& choices, tree::Schedule& schedule);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_CACHE_HINTS_H_
