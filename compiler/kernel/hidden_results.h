#ifndef SMELT_COMPILER_KERNEL_HIDDEN_RESULTS_H_
#define SMELT_COMPILER_KERNEL_HIDDEN_RESULTS_H_

#include <optional>

#include "compiler/kernel/products.h"

namespace smelt {

// A bool that says where a result is used: where it equals `is_used_if`.
struct Visibility {
  ExprId condition;
  bool is_used_if;
};

// Finds a mask that hides some of a product's results from all their users, as a causal mask hides
// half the scores of an attention. It can be computed before the product.
std::optional<Visibility> FindVisibility(const Kernel& kernel, const Product& product);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_HIDDEN_RESULTS_H_
