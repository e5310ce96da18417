#ifndef SMELT_COMPILER_SCHEDULE_SCHEDULE_H_
#define SMELT_COMPILER_SCHEDULE_SCHEDULE_H_

#include <vector>

#include "compiler/kernel/kernel.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/kernel/views.h"
#include "compiler/schedule/stride_cases.h"
#include "compiler/target.h"
#include "compiler/tree/pattern_buffers.h"
#include "compiler/tree/tree.h"

namespace smelt {

// The variants, for different values of symbolic sizes and strides. The last always applies. The
// cases that none of them serves well are left in `cases`.
std::vector<tree::Schedule> ChooseSchedules(Kernel kernel, const Target& target,
                                            const SizeGuess& guess, PatternBuffers& buffers,
                                            std::vector<StrideCase>& cases);

// The variants for views of these inputs, of which there may be none. They give the same bits.
std::vector<tree::Schedule> ChooseViewSchedules(Kernel kernel, absl::Span<const DenseInput> inputs,
                                                const Target& target, const SizeGuess& guess,
                                                const PatternBuffers& buffers);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_SCHEDULE_H_
