#ifndef SMELT_COMPILER_MATHS_ELEMENTWISE_H_
#define SMELT_COMPILER_MATHS_ELEMENTWISE_H_

#include "absl/types/span.h"
#include "compiler/maths/element.h"
#include "ir/attributes.h"
#include "ir/op.h"

namespace smelt {

// The code of one elementwise node, rounded to the node's dtype. `attributes` are as shape
// inference leaves them. Scalar and vector operands may be mixed. It never traps, whatever the
// lanes hold.
Element EmitElementOp(ElementOp op, const Attributes& attributes,
                      absl::Span<const Element> operands);

}  // namespace smelt

#endif  // SMELT_COMPILER_MATHS_ELEMENTWISE_H_
