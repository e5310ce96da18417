#ifndef SMELT_COMPILER_FUSION_PROFITABILITY_H_
#define SMELT_COMPILER_FUSION_PROFITABILITY_H_

#include <optional>

#include "compiler/fusion/refusals.h"
#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "ir/types/device.h"

namespace smelt {

// Why this fused kernel would be slower than its parts, or nothing if it would not.
std::optional<Refusal> ReasonAgainst(const Kernel& fused, const SizeGuess& guess, Device device);

// Whether the kernel is sure to be so small that no order of its work matters.
bool IsSmall(const Kernel& kernel, const SizeGuess& guess);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_PROFITABILITY_H_
