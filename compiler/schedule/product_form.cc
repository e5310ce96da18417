#include "compiler/schedule/product_form.h"

#include <algorithm>
#include <cmath>

#include "compiler/kernel/small_integers.h"
#include "compiler/schedule/product_sides.h"

namespace smelt {
namespace {

double CyclesPerTerm(const Kernel& kernel, const Product& way, const SizeGuess& guess,
                     const Machine& machine, const PatternBuffers& buffers) {
  const ProductSizes sizes = way.Sizes(kernel, guess);
  const double lanes = VectorLanes(kernel, way, machine);
  const Patch patch = ChoosePatch(kernel, way, sizes, machine);
  const Side left = LeftSide(kernel, way, guess);
  const Side right = RightSide(kernel, way, guess, buffers);
  double cycles = patch.cycles;
  if (PacksLeft(left, sizes.columns / patch.panel)) {
    cycles += sizes.rows / lanes * tuning::kCopyCycles *
              std::ceil(sizes.columns / static_cast<double>(machine.thresholds.product_columns));
  }
  if (PacksRight(right, sizes.rows, patch.rows)) {
    cycles +=
        sizes.columns / lanes *
        (guess(right.goes_along_terms) > 0 ? tuning::kTransposingCopyCycles : tuning::kCopyCycles) *
        std::ceil(sizes.rows / static_cast<double>(machine.thresholds.product_rows));
  }
  for (const Store& store : kernel.root().stores) {
    if (guess(store.site.position.Stride(way.columns)) != ByteSize(kernel.exprs[store.value].dtype))
      cycles += sizes.rows * sizes.columns / lanes * tuning::kScatterCycles / sizes.terms;
  }
  return cycles / (sizes.rows * sizes.columns);
}

std::optional<ProductKernel> FindProducts(const Kernel& kernel, const SizeGuess& guess,
                                          const Machine& machine, const PatternBuffers& buffers) {
  if (const std::vector<Product> ways = WaysToMultiply(kernel, guess, machine.thresholds);
      !ways.empty()) {
    return WithRowStage(kernel, std::ranges::min(ways, {}, [&](const Product& way) {
                          return CyclesPerTerm(kernel, way, guess, machine, buffers);
                        }));
  }
  const std::vector<Product> products = ProductsWithinRows(kernel, guess, machine.thresholds);
  return products.empty() ? std::nullopt : std::optional(WithRowStages(kernel, products));
}

}  // namespace

std::optional<ProductKernel> AsProductKernel(const Kernel& kernel, const SizeGuess& guess,
                                             const Machine& machine,
                                             const PatternBuffers& buffers) {
  std::optional<ProductKernel> found = FindProducts(kernel, guess, machine, buffers);
  if (!found) return std::nullopt;
  for (const Product& product : found->products) {
    if (product.reduction(found->kernel).contraction->terms == Contraction::Terms::kSmall)
      PairTerms(found->kernel, product);
  }
  return found;
}

}  // namespace smelt
