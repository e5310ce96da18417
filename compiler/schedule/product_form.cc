#include "compiler/schedule/product_form.h"

#include <algorithm>
#include <cmath>

#include "compiler/kernel/small_integers.h"
#include "compiler/schedule/product_sides.h"
#include "compiler/schedule/stage_work.h"
#include "compiler/tree/products.h"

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
  } else if (guess(left.goes_along_terms) == 0 && !left.is_compact) {
    // Each term of a patch lies in a cache line of its own.
    cycles += sizes.rows / patch.rows * tuning::kLinePerLane;
  }
  if (PacksRight(right, sizes.rows, patch.rows)) {
    cycles +=
        sizes.columns / lanes *
        (guess(right.goes_along_terms) > 0 ? tuning::kTransposingCopyCycles : tuning::kCopyCycles) *
        std::ceil(sizes.rows / static_cast<double>(machine.thresholds.product_rows));
  }
  cycles += ((left.is_scattered ? sizes.rows : 0) + (right.is_scattered ? sizes.columns : 0)) *
            tuning::kLinePerLane;
  for (const Store& store : kernel.root().stores) {
    if (guess(store.site.position.Stride(way.columns)) != ByteSize(kernel.exprs[store.value].dtype))
      cycles += sizes.rows * sizes.columns / lanes * tuning::kScatterCycles / sizes.terms;
  }
  // Only packed weights go in quads, which take half the time.
  if (machine.adds_quads && right.has_constants &&
      way.reduction(kernel).contraction->terms == Contraction::Terms::kSmall)
    cycles /= 2;
  return cycles / (sizes.rows * sizes.columns);
}

ProductKernel WithJoinedTerms(ProductKernel form, const Machine& machine,
                              const PatternBuffers& buffers) {
  for (Product& product : form.products) {
    if (product.reduction(form.kernel).contraction->terms != Contraction::Terms::kSmall) continue;
    const auto can_pack = [&](ExprId load) {
      return tree::CanPack(form.kernel, product, load, buffers);
    };
    if (!machine.adds_quads || !QuadrupleTerms(form.kernel, product, can_pack))
      PairTerms(form.kernel, product);
  }
  return form;
}

}  // namespace

std::optional<double> CyclesAsProduct(const Kernel& kernel, const SizeGuess& guess,
                                      const Machine& machine, const PatternBuffers& buffers) {
  std::optional<double> least;
  for (const Product& way : WaysToMultiply(kernel, guess, machine.thresholds)) {
    const double terms = guess(kernel.PointCount(kernel.stages[way.sum].axes));
    const double epilogue = MeasureWork(kernel).stages[kRoot].cost * tuning::kCyclesPerInstruction /
                            VectorLanes(kernel, way, machine);
    const double cycles =
        guess(kernel.PointCount(kernel.root().axes)) *
        ((terms * CyclesPerTerm(kernel, way, guess, machine, buffers)) + epilogue);
    least = std::min(least.value_or(cycles), cycles);
  }
  return least;
}

std::optional<ProductForms> AsProducts(const Kernel& kernel, const SizeGuess& guess,
                                       const Machine& machine, const PatternBuffers& buffers) {
  const std::vector<Product> ways = WaysToMultiply(kernel, guess, machine.thresholds);
  if (ways.empty()) {
    const std::vector<Product> products = ProductsWithinRows(kernel, guess, machine.thresholds);
    if (products.empty()) return std::nullopt;
    return ProductForms{.usual = WithJoinedTerms(WithRowStages(kernel, products), machine, buffers),
                        .fused = ProductsInKernel{kernel, products}};
  }
  const std::vector<double> distances = MemoryDistances(kernel, guess);
  const Product best = std::ranges::min(ways, {}, [&](const Product& way) {
    const bool is_sure = (kernel.extents[way.rows] * kernel.extents[way.columns]).is_constant();
    // Of two symbolic axes, the outer one is the likelier to be a batch.
    const bool is_outer = !kernel.extents[way.rows].is_constant() &&
                          std::ranges::any_of(ways, [&](const Product& other) {
                            return other.columns == way.columns &&
                                   !kernel.extents[other.rows].is_constant() &&
                                   distances[other.rows] < distances[way.rows];
                          });
    return CyclesPerTerm(kernel, way, guess, machine, buffers) *
           (is_sure ? 1 : tuning::kSymbolicSideRisk) * (is_outer ? tuning::kSymbolicSideRisk : 1);
  });
  ProductForms forms{WithJoinedTerms(WithRowStage(kernel, best), machine, buffers)};
  const Product mirrored{best.sum, best.columns, best.rows, best.terms, !best.factor_is_right};
  // A constant would be held twice, once packed.
  if (!kernel.extents[best.columns].is_constant() &&
      !RightSide(kernel, mirrored, guess, buffers).has_constants)
    forms.mirrored = WithJoinedTerms(WithRowStage(kernel, mirrored), machine, buffers);
  return forms;
}

}  // namespace smelt
