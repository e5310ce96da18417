#ifndef SMELT_COMPILER_KERNEL_SMALL_INTEGERS_H_
#define SMELT_COMPILER_KERNEL_SMALL_INTEGERS_H_

#include "absl/functional/function_ref.h"
#include "compiler/kernel/products.h"
#include "ir/types/panels.h"

namespace smelt {

// Whether the products of these two sides can be shown to be Contraction::Terms::kSmall, as those
// of 8-bit integers are, with or without their zero points.
bool HaveSmallProducts(const ExprList& exprs, ExprId a, ExprId b);

// Makes the terms of such a product pairs, which a CPU multiplies and adds in one instruction.
//
//   sum over k < 2n of a[k] * b[k]   =>   sum over j < n of (a[2j], a[2j+1]) . (b[2j], b[2j+1])
//
// Where the length may be odd, the second of each pair is zero.
void PairTerms(Kernel& kernel, const Product& product);

// Makes the terms fours instead, if the left side is unsigned bytes that lie along the terms, and
// the right one signed bytes. Each side becomes a load of i32. The right one's bytes still lie a
// quarter of its stride apart, so it must then be packed. `can_pack` says whether it could be.
bool QuadrupleTerms(Kernel& kernel, Product& product,
                    absl::FunctionRef<bool(ExprId load)> can_pack);

}  // namespace smelt

#endif  // SMELT_COMPILER_KERNEL_SMALL_INTEGERS_H_
