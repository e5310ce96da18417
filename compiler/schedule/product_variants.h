#ifndef SMELT_COMPILER_SCHEDULE_PRODUCT_VARIANTS_H_
#define SMELT_COMPILER_SCHEDULE_PRODUCT_VARIANTS_H_

#include <optional>
#include <vector>

#include "compiler/kernel/row_stages.h"

namespace smelt {

// What one variant of a kernel with products may assume, and how it finds work for the threads.
struct ProductVariant {
  enum class Chunks : uint8_t { kNone, kOfTerms, kOfColumns };

  // As in tree::Schedule.
  std::vector<Dim> conditions;
  Chunks chunks = Chunks::kNone;
  // If the rows are few: how many it is tuned for.
  std::optional<int64_t> rows;
  // The same for the columns.
  std::optional<int64_t> columns;
  // Whether each symbolic number of terms is one bundle.
  bool is_shallow = false;
};

// The first whose conditions hold applies, and the last has none. A chunk is a `bundle` of terms or
// a `tile` of columns.
std::vector<ProductVariant> ChooseVariants(const ProductKernel& form, int64_t bundle, int64_t tile,
                                           bool has_packed_constants);

// For symbolic rows and columns that both turn out few, beside many terms: as in the covariance of
// a few long series. It goes before all others.
std::optional<ProductVariant> VariantForFewResults(const ProductKernel& form, int64_t bundle);

// For the mirrored form of a product, whose one or two rows are the product's columns.
std::optional<ProductVariant> VariantOfMirror(const ProductKernel& mirrored);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_PRODUCT_VARIANTS_H_
