// When a product of matrices takes reductions, or another product, into its kernel.

#ifndef SMELT_COMPILER_FUSION_PRODUCT_JOINS_H_
#define SMELT_COMPILER_FUSION_PRODUCT_JOINS_H_

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "compiler/fusion/group.h"
#include "compiler/fusion/refusals.h"
#include "compiler/kernel/size_guess.h"
#include "compiler/target.h"

namespace smelt {

// Whether a nest is a contraction that is bound by arithmetic, as ProductSizes::IsLarge says.
bool IsLargeProduct(const Nest& nest, const SizeGuess& guess, const Thresholds& thresholds);

// For a kernel with so many large products, and more in it than elementwise work on one: why it
// would be slower than its parts, or nothing. The join spares storing `spared` elements.
std::optional<Refusal> ReasonAgainstProducts(Kernel fused, int products, const Dim& spared,
                                             const SizeGuess& guess, const Target& target);

}  // namespace smelt

#endif  // SMELT_COMPILER_FUSION_PRODUCT_JOINS_H_
