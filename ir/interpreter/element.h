#ifndef SMELT_IR_INTERPRETER_ELEMENT_H_
#define SMELT_IR_INTERPRETER_ELEMENT_H_

#include "absl/types/span.h"
#include "ir/graph.h"

namespace smelt {

// One element of an elementwise node, rounded to the node's dtype. Arithmetic is exactly rounded;
// maths functions are computed in long double.
Scalar EvaluateElement(const Node& node, absl::Span<const Scalar> operands);

// Of two elements of one real dtype.
bool IsLess(const Scalar& a, const Scalar& b);
bool IsNan(const Scalar& value);

}  // namespace smelt

#endif  // SMELT_IR_INTERPRETER_ELEMENT_H_
