// The shuffles that transpose a square in registers.

#ifndef SMELT_COMPILER_LOWERING_SQUARES_H_
#define SMELT_COMPILER_LOWERING_SQUARES_H_

#include "compiler/loops/value.h"
#include "compiler/machine.h"
#include "ir/types/dim.h"

namespace smelt {

// What goes through registers at once. It is one square of groups, or two of narrow elements that
// stand one above the other.
struct Square {
  int rows;
  int columns;
  // The elements that move together.
  int group = 1;
  bool is_narrow = false;

  // The rows may end early, and the columns past their end then hold anything.
  loops::Values ColumnsOf(loops::Values all_rows) const;
  // Fewer columns than there are rows give several rows side by side in each vector. They must be a
  // power of two, and all of a narrow square's.
  loops::Values RowsOf(loops::Values some_columns) const;
};

// What a transposition takes, as it lies in memory.
struct TransposedRows {
  int element_bytes;
  int group;
  int rows;
  // In groups.
  Dim length;
  Dim row_stride;
};

Square SquareFor(const TransposedRows& all, const Machine& machine);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_SQUARES_H_
