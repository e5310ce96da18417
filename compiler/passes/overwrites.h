#ifndef SMELT_COMPILER_PASSES_OVERWRITES_H_
#define SMELT_COMPILER_PASSES_OVERWRITES_H_

#include "ir/rewrite/node_ref.h"

namespace smelt {

// Whether a CPU should run the composite as an *overwrite*: a copy of a scatter's data, in which
// the updates are then set one by one. Written out, it would find each element's last update.
bool IsBetterAsOverwrite(const Node& composite, const NodeRefs& operands);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_OVERWRITES_H_
