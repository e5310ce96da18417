#ifndef SMELT_COMPILER_KERNEL_LINE_FORM_H_
#define SMELT_COMPILER_KERNEL_LINE_FORM_H_

#include <cstdint>
#include <optional>

#include "compiler/kernel/kernel.h"
#include "compiler/target.h"

namespace smelt {

// A *line* is the elements along one axis. These kernels work on lines in ways that a sweep of
// independent points cannot. All but a sort have one stage below the root, with one axis.
enum class LineForm : uint8_t {
  kScan,       // It has an Expr::Kind::kScan.
  kScatter,    // Its stores combine.
  kOverwrite,  // Its one store overwrites.
  kSort,       // Its first stage fills a row buffer, and its second stores an Expr::Kind::kSorted.
  kRolling,    // It reduces wide windows that lie one element apart.
  kBisection,  // It counts the elements for which a test holds, and those all come first.
};

// Any kernel that is rolling or a bisection could also run as an ordinary one.
std::optional<LineForm> LineFormOf(const Kernel& kernel, const Target& target);

// The axis of the root that moves all that the reductions read as their own axis does.
std::optional<AxisId> SlidingAxis(const Kernel& kernel);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_LINE_FORM_H_
