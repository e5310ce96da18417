// The order of a symbolic row that turns out short.

#ifndef SMELT_COMPILER_SCHEDULE_SHORT_ROWS_H_
#define SMELT_COMPILER_SCHEDULE_SHORT_ROWS_H_

#include <cstdint>
#include <optional>

#include "compiler/schedule/order.h"

namespace smelt {

// The innermost axis of a reducing leaf, if its length is symbolic. Only such a size may choose
// among orders: a row's bits must not depend on how many rows there are.
std::optional<Dim> SymbolicRowLength(const Kernel& kernel);

// The longest row that counts as short, where rows are transposed.
int64_t LongestShortRow(const Kernel& kernel);

// For a variant that runs only if the length is at most `most`.
SizeGuess AssumingShortRows(const SizeGuess& guess, const Dim& length, int64_t most);

struct ShortRowOrder {
  // It may have more stages than the usual one.
  Kernel kernel;
  Order order;
  // It is for rows of at most this length.
  int64_t most;
};

// One that lets each lane take a short row, if `usual` does not. Column reductions keep their
// order, and so do those whose rows padding could make long.
std::optional<ShortRowOrder> OrderOfShortRows(const Kernel& kernel,
                                              const std::optional<Strips>& strips,
                                              const Order& usual, const Dim& length,
                                              const SizeGuess& guess, const Machine& common);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_SHORT_ROWS_H_
