// A value as a sum of terms, each a scalar that is known only after the last chunk times a tensor
// that is known at once. The gradient of a mean has this form, with 1/n for the scalar: a sum over
// the rows can then leave the scalar for the end.

#ifndef SMELT_COMPILER_STREAMING_TERMS_H_
#define SMELT_COMPILER_STREAMING_TERMS_H_

#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "ir/rewrite/node_ref.h"

namespace smelt {

struct ScaledTerm {
  // An f64 scalar. Nothing stands for 1.
  std::optional<NodeRef> scale;
  // Of the value's own type.
  NodeRef tensor;
};

// Empty for a value that has no such form.
using ScaledTerms = std::vector<ScaledTerm>;

inline bool IsUnscaled(const ScaledTerms& terms) { return terms.size() == 1 && !terms[0].scale; }

// The terms of a node's value, from those of its operands, if it is linear in the scaled ones.
ScaledTerms ApplyToTerms(const Node& node, absl::Span<const ScaledTerms> operands,
                         NodeMaker& maker);

}  // namespace smelt

#endif  // SMELT_COMPILER_STREAMING_TERMS_H_
