#ifndef SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_

#include <vector>

#include "compiler/kernel/row_stages.h"
#include "compiler/schedule/product_choice.h"

namespace smelt {

// Cuts the rows, and if it can the columns, into equal strips that occupy the threads. Each strip
// is run for each of `others` batches and chunks. Their lengths go by each run's sizes, but not by
// the number of threads, which compiled code does not know.
void CutProductsIntoStrips(const ProductKernel& form, const std::vector<ProductChoice>& chosen,
                           const Dim& others, const SizeGuess& guess, const Thresholds& thresholds,
                           tree::Schedule& schedule);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCT_STRIPS_H_
