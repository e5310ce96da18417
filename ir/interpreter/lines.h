#ifndef SMELT_IR_INTERPRETER_LINES_H_
#define SMELT_IR_INTERPRETER_LINES_H_

#include "ir/graph.h"
#include "ir/types/tensor.h"

namespace smelt {

// The ops that work along one axis. Each fills `result`.

// Sums, products and log-sum-exps run in long double.
void EvaluateScan(const Node& node, const Tensor& x, const Tensor& result);

// `start` is the first place that it gives.
void EvaluateSort(const Node& node, const Tensor& x, int64_t start, const Tensor& result);

// The same elements with `axis` last, so that a cursor takes them line by line.
Tensor LinesOf(const Tensor& tensor, int64_t axis);
// The same, with each line in the order of the scan.
Tensor ScannedLines(const Node& scan, const Tensor& tensor);

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_LINES_H_
