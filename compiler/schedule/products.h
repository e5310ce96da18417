#ifndef SMELT_COMPILER_SCHEDULE_PRODUCTS_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCTS_H_

#include <vector>

#include "compiler/schedule/product_form.h"
#include "compiler/tree/pattern_buffers.h"
#include "compiler/tree/tree.h"

namespace smelt {

// The variants of a kernel with products. All give the same bits, and so do those for any other
// machine with the same `common` one.
//
// A product has one strand. Its blocks are added up in bundles, still narrow, and the bundles in a
// wide total. A reduction of its results has a block for each tile of columns.
std::vector<tree::Schedule> ScheduleProducts(const ProductForms& forms, const SizeGuess& guess,
                                             const Machine& machine, const Machine& common,
                                             PatternBuffers& buffers);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCTS_H_
