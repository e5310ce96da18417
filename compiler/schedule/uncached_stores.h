#ifndef SMELT_COMPILER_SCHEDULE_UNCACHED_STORES_H_
#define SMELT_COMPILER_SCHEDULE_UNCACHED_STORES_H_

#include <optional>

#include "compiler/schedule/choices.h"

namespace smelt {

// The sizes at which a store should go past the caches, if there are any. It is one of the stage's
// in the schedule, whose expressions may have other numbers than in the choices.
std::optional<tree::Uncached> WhenUncached(const Choices& choices, const tree::Schedule& schedule,
                                           StageId id, const Store& store);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_UNCACHED_STORES_H_
