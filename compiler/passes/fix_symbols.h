#ifndef SMELT_COMPILER_PASSES_FIX_SYMBOLS_H_
#define SMELT_COMPILER_PASSES_FIX_SYMBOLS_H_

#include "absl/status/statusor.h"
#include "ir/graph.h"

namespace smelt {

// Puts the given values in place of their symbols, in shapes, attributes and guards.
//
//   x: f32[n,m]; y = reshape(x, [n*m])   with n = 4   =>   x: f32[4,m]; y = reshape(x, [4*m])
//
// A guard that the values satisfy goes; one that they violate is an error.
absl::StatusOr<Graph> FixSymbols(const Graph& graph, const SymbolValues& values);

}  // namespace smelt

#endif  // SMELT_COMPILER_PASSES_FIX_SYMBOLS_H_
