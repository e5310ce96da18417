#ifndef SMELT_COMPILER_PASSES_FIX_STRIDES_H_
#define SMELT_COMPILER_PASSES_FIX_STRIDES_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

struct FixedStride {
  std::string input;
  int64_t axis;
  // It may use the symbols of the inputs' shapes.
  Dim bytes;
};

// Puts known strides in the place of strided inputs' stride symbols, with guards that refuse
// others. `fixed_symbols` are those that the graph no longer has.
absl::Status FixStrides(absl::Span<const FixedStride> strides, const SymbolValues& fixed_symbols,
                        Graph& graph);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_FIX_STRIDES_H_
