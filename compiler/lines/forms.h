#ifndef SMELT_COMPILER_LINES_FORMS_H_
#define SMELT_COMPILER_LINES_FORMS_H_

#include "compiler/lines/lower.h"

namespace smelt::lines {

// The stage below the root.
inline constexpr StageId kLineStage = 1;

// One for each LineForm.
std::vector<LoweredLines> LowerScans(const Kernel& kernel, const Target& target,
                                     const SizeGuess& guess, int partials);
LoweredLines LowerScatters(Kernel kernel, const Target& target, const SizeGuess& guess,
                           int partials);
LoweredLines LowerOverwrite(const Kernel& kernel, const Target& target, const SizeGuess& guess);
LoweredLines LowerSort(const Kernel& kernel, const Target& target, int partials);
LoweredLines LowerRolling(Kernel kernel, const Target& target, const SizeGuess& guess);
LoweredLines LowerBisection(Kernel kernel, const Target& target);

}  // namespace smelt::lines

#endif  // SMELT_COMPILER_LINES_FORMS_H_
