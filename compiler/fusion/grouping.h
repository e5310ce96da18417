#ifndef SMELT_COMPILER_FUSION_GROUPING_H_
#define SMELT_COMPILER_FUSION_GROUPING_H_

#include <map>
#include <vector>

#include "absl/types/span.h"
#include "compiler/fusion/group.h"
#include "compiler/fusion/refusals.h"
#include "compiler/interrupter.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/target.h"
#include "runtime/plan.h"

namespace smelt {

struct Grouping {
  // Each comes after those that it reads.
  std::vector<Group> groups;
  // The buffers that one group writes and another reads, each with why the two stayed apart.
  std::map<int, Refusal> crossings;
};

// Greedily joins writers with their readers, and readers of one buffer with each other.
Grouping GroupNests(absl::Span<const Nest> nests, absl::Span<const Buffer> buffers,
                    const SizeGuess& guess, Fusing fusing, const Target& target,
                    const Interrupter& interrupter);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_GROUPING_H_
