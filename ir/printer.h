#ifndef SMELT_IR_PRINTER_H_
#define SMELT_IR_PRINTER_H_

#include <string>

#include "ir/graph.h"

namespace smelt {

// One line for each node, output and guard:
//
//   %0 = input : f32[n,4]  // "x"
//   %1 = reduce_sum(%0) axes=[1] keep_dims=false : f32[n]  // "total"
//   output "total" = %1
std::string ToString(const Graph& graph);

}  // namespace smelt

#endif  // SMELT_IR_PRINTER_H_
