#include "compiler/schedule/product_variants.h"

#include <algorithm>

#include "compiler/machine.h"

namespace smelt {
namespace {

using Chunks = ProductVariant::Chunks;

// For a product that is alone, and has too few results to share among threads.
std::vector<ProductVariant> ChunkedVariants(const ProductKernel& form, int64_t bundle,
                                            int64_t tile) {
  const Product& product = form.products.front();
  const Dim rows = form.BatchSize() * form.kernel.extents[product.rows];
  const Dim& columns = form.kernel.extents[product.columns];
  const Dim& terms = form.kernel.extents[product.terms];
  if (form.Reduces(product)) {
    if (columns.constant().value_or(INT64_MAX) <= tile) return {};
    return {{{tuning::kMostChunkedRows + 1 - rows}, Chunks::kOfColumns}};
  }
  if (form.kernel.stages[product.sum].axes.size() > 1) return {};
  const Dim most_results = Min(tuning::kMostDeepResults, terms * tuning::kDeepResultsPerTerm);
  // Each bundle has partial results. They must be few, or few beside the operands.
  const Dim& own_rows = form.kernel.extents[product.rows];
  const Dim has_room =
      Max(tuning::kMostDeepPartials - (rows * columns * (terms / bundle)),
          (tuning::kDeepResultsPerTerm * (own_rows + columns)) - (own_rows * columns));
  return {{{terms, terms - bundle, most_results + 1 - (rows * columns), has_room + 1},
           Chunks::kOfTerms}};
}

ProductVariant Shallow(ProductVariant variant, const ProductKernel& form, int64_t bundle) {
  for (const Product& product : form.products) {
    const Dim& terms = form.kernel.extents[product.terms];
    if (terms.is_constant() || form.kernel.stages[product.sum].axes.size() > 1) continue;
    variant.conditions.insert(variant.conditions.end(), {terms, bundle + 1 - terms});
    variant.is_shallow = true;
  }
  return variant;
}

// A panel for many columns would be mostly masked off. Attention over a symbolic length goes
// without, since short sentences do not repay the time to compile.
std::optional<ProductVariant> Narrow(ProductVariant variant, const ProductKernel& form) {
  for (const Product& product : form.products) {
    const Dim& columns = form.kernel.extents[product.columns];
    if (columns.is_constant()) continue;
    if (!form.IsAlone() && form.kernel.extents[product.terms].is_constant()) return std::nullopt;
    variant.conditions.push_back(tuning::kFewResultsSide + 1 - columns);
    variant.columns = tuning::kFewResultsSide;
  }
  return variant.columns ? std::optional(variant) : std::nullopt;
}

bool MayBeAtMost(const Dim& size, int64_t most) {
  return !size.is_constant() &&
         size.Evaluate([](absl::string_view) { return 1; }).value_or(0) <= most;
}

// Without what fixed sizes settle.
std::vector<ProductVariant> Pruned(const std::vector<ProductVariant>& all) {
  std::vector<ProductVariant> possible;
  for (ProductVariant variant : all) {
    std::erase_if(variant.conditions, [](const Dim& one) { return one.constant() > 0; });
    if (std::ranges::any_of(variant.conditions,
                            [](const Dim& one) { return one.is_constant() || !one.valid(); }))
      continue;
    possible.push_back(variant);
    if (variant.conditions.empty()) break;
  }
  return possible;
}

}  // namespace

std::vector<ProductVariant> ChooseVariants(const ProductKernel& form, int64_t bundle, int64_t tile,
                                           bool has_packed_constants) {
  std::vector<ProductVariant> by_chunks;
  // Packed panels cost nothing to share among the threads, and each variant takes time to compile.
  const Product& first = form.products.front();
  const bool shares_panels = has_packed_constants && !form.Reduces(first) &&
                             form.kernel.extents[first.columns].constant() >=
                                 int64_t{tuning::kFewestUnits} * tuning::kWidestPanel;
  if (form.IsAlone() && !shares_panels) by_chunks = ChunkedVariants(form, bundle, tile);
  by_chunks.emplace_back();

  std::vector<ProductVariant> by_terms;
  for (const ProductVariant& variant : by_chunks) {
    const ProductVariant shallow = Shallow(variant, form, bundle);
    if (shallow.is_shallow && variant.chunks != Chunks::kOfTerms) by_terms.push_back(shallow);
    by_terms.push_back(variant);
  }

  std::vector<ProductVariant> all;
  for (const ProductVariant& variant : by_terms) {
    if (variant.chunks == Chunks::kOfColumns) continue;
    if (const std::optional<ProductVariant> narrow = Narrow(variant, form)) all.push_back(*narrow);
  }
  const auto add_few_rows = [&](int64_t likely, int64_t most) {
    const Dim& rows = form.kernel.extents[form.rows()];
    const bool has_chunks = by_chunks.front().chunks == Chunks::kOfColumns;
    if (MayBeAtMost(rows, most))
      all.push_back({{most + 1 - rows}, has_chunks ? Chunks::kOfColumns : Chunks::kNone, likely});
  };
  // In a constant's narrow panels, one row takes as long as a few.
  if (has_packed_constants) {
    add_few_rows(tuning::kFewRows, tuning::kFewRows);
  } else {
    add_few_rows(1, 2);
    if (form.IsAlone()) add_few_rows(tuning::kFewRows, 2 * tuning::kFewRows);
  }
  all.insert(all.end(), by_terms.begin(), by_terms.end());
  return Pruned(all);
}

std::optional<ProductVariant> VariantForFewResults(const ProductKernel& form, int64_t bundle) {
  const Product& product = form.products.front();
  const Dim& columns = form.kernel.extents[product.columns];
  const Dim& rows = form.kernel.extents[product.rows];
  if (!form.IsAlone() || form.Reduces(product) || columns.is_constant() ||
      !form.BatchSize().is_constant())
    return std::nullopt;
  std::vector<ProductVariant> deep = ChunkedVariants(form, bundle, /*tile=*/0);
  for (ProductVariant& variant : deep) {
    variant.conditions.insert(variant.conditions.end(), {tuning::kFewResultsSide + 1 - rows,
                                                         tuning::kFewResultsSide + 1 - columns});
    variant.columns = tuning::kFewRows;
    if (!rows.is_constant()) variant.rows = tuning::kFewRows;
  }
  deep = Pruned(deep);
  return deep.empty() ? std::nullopt : std::optional(deep.front());
}

std::optional<ProductVariant> VariantOfMirror(const ProductKernel& mirrored) {
  const Dim& rows = mirrored.kernel.extents[mirrored.rows()];
  const Dim& columns = mirrored.kernel.extents[mirrored.products.front().columns];
  if (!MayBeAtMost(rows, 2)) return std::nullopt;
  const std::vector<ProductVariant> possible =
      Pruned({{.conditions = {3 - rows, columns - tuning::kFewRows}, .rows = 1}});
  return possible.empty() ? std::nullopt : std::optional(possible.front());
}

}  // namespace smelt
