#ifndef SMELT_COMPILER_FUSION_PROFITABILITY_H_
#define SMELT_COMPILER_FUSION_PROFITABILITY_H_

#include <optional>

#include "compiler/fusion/refusals.h"
#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/target.h"

namespace smelt {

// Why this fused kernel would be slower than its parts, or nothing if it would not.
std::optional<Refusal> ReasonAgainst(const Kernel& fused, const SizeGuess& guess,
                                     const Target& target);

// Whether its registers would spill, and its code take long to make.
bool IsTooLarge(const Kernel& kernel);

// Whether the kernel is sure to be so small that no order of its work matters.
bool IsSmall(const Kernel& kernel, const SizeGuess& guess, const Thresholds& thresholds);

// Whether a size within its rows is only guessed, and its variants cover other sizes less well than
// those of plain rows do.
bool LacksVariantsForGuesses(const Kernel& kernel, const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_PROFITABILITY_H_
