#ifndef SMELT_COMPILER_LINES_LOWER_H_
#define SMELT_COMPILER_LINES_LOWER_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/kernel/line_form.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/lowering/frame.h"

namespace smelt::lines {

// A kernel with a LineForm has one way to run, and so goes to loops without a schedule's tree.
struct LoweredLines {
  LoweredKernel kernel;
  // As in Variant.
  std::string summary;
  Dim condition = 1;
};

// The variants, in the order in which a run tries them. Those with partial results take one buffer
// each, from the position `partials` in Plan::buffers on.
std::vector<LoweredLines> Lower(Kernel kernel, LineForm form, const Target& target,
                                const SizeGuess& guess, int partials);

}  // namespace smelt::lines

#endif  // SMELT_COMPILER_LINES_LOWER_H_
