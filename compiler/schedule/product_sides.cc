#include "compiler/schedule/product_sides.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/kernel/variation.h"
#include "compiler/reducers/reducer.h"

namespace smelt {
namespace {

// Positive if the terms lie closer than the points of the kept axis do.
Dim TermsAreCloser(const Expr& load, AxisId kept, AxisId terms, const SizeGuess& guess) {
  const Dim along_kept = load.position.Stride(kept);
  const Dim along_terms = load.position.Stride(terms);
  // The other axis then goes by a loaded index.
  if (along_kept == 0 || along_terms == 0) return along_kept == 0 ? 1 : 0;
  Dim gap = along_kept - along_terms;
  const bool is_known = along_kept.is_constant() || along_terms.is_constant() || !gap.valid() ||
                        IsMultiple(along_kept, along_terms) || IsMultiple(along_terms, along_kept);
  if (!is_known) return gap;
  return std::abs(guess(along_terms)) < std::abs(guess(along_kept)) ? 1 : 0;
}

Side SideOf(const Kernel& kernel, ExprId value, AxisId kept, AxisId terms, const SizeGuess& guess,
            absl::FunctionRef<bool(ExprId)> is_packed) {
  const std::vector<AxisSet> axes_of = AxesOfExprs(kernel);
  const std::vector<bool> needed = NeededFor(kernel.exprs, {value});
  Side side{.value = value,
            .is_plain = kernel.exprs[value].is_plain_load(),
            .goes_along_terms = 0,
            .is_in_line = true,
            .is_compact = true};
  int widest = 0;
  for (ExprId id = 0; id <= value; ++id) {
    const Expr& load = kernel.exprs[id];
    if (!needed[id] || !load.is_load() || !axes_of[id].contains(kept)) continue;
    side.has_constants |= is_packed(id);
    if (is_packed(id)) continue;
    side.is_in_line &= load.is_plain_load() && load.position.Stride(kept) == ByteSize(load.dtype);
    if (!axes_of[id].contains(terms)) continue;
    side.is_compact &= std::abs(load.position.Stride(terms).constant().value_or(INT64_MAX)) <=
                       tuning::kNearRowBytes;
    if (ByteSize(load.dtype) <= widest) continue;
    widest = ByteSize(load.dtype);
    side.goes_along_terms = TermsAreCloser(load, kept, terms, guess);
    const auto is_far = [&](AxisId axis) {
      return std::abs(guess(load.position.Stride(axis))) >= kCacheLine;
    };
    side.is_scattered = is_far(kept) && is_far(terms);
  }
  return side;
}

}  // namespace

Side LeftSide(const Kernel& kernel, const Product& product, const SizeGuess& guess) {
  Side left = SideOf(kernel, product.left(kernel), product.rows, product.terms, guess,
                     [](ExprId) { return false; });
  // A transposition takes no complex numbers.
  if (IsComplex(kernel.exprs[left.value].dtype) && !left.goes_along_terms.is_constant())
    left.goes_along_terms = 1;
  return left;
}

Side RightSide(const Kernel& kernel, const Product& product, const SizeGuess& guess,
               const PatternBuffers& buffers) {
  Side right = SideOf(kernel, product.right(kernel), product.columns, product.terms, guess,
                      [&](ExprId id) { return tree::CanPack(kernel, product, id, buffers); });
  if (right.has_constants || IsComplex(kernel.exprs[right.value].dtype)) right.goes_along_terms = 0;
  return right;
}

bool PacksLeft(const Side& left, double panels) {
  return !left.is_plain || (left.goes_along_terms != 1 && !left.is_compact && panels > 1);
}

bool PacksRight(const Side& right, double rows, int patch_rows) {
  if (!right.is_in_line) return true;
  if (rows <= 2 * patch_rows) return false;
  return !right.is_plain ||
         (!right.has_constants && (!right.is_compact || rows > tuning::kMostRowsInPlace));
}

int VectorLanes(const Kernel& kernel, const Product& product, const Machine& machine) {
  const int id = kernel.stages[product.sum].reductions.front();
  return machine.vector_bytes /
         ByteSize(MakeReducer(kernel, product.sum, id)->traits().narrow.front().dtype);
}

Patch ChoosePatch(const Kernel& kernel, const Product& product, const ProductSizes& sizes,
                  const Machine& machine, std::optional<int> panel) {
  const int lanes = VectorLanes(kernel, product, machine);
  const int parts = IsComplex(product.reduction(kernel).dtype) ? 2 : 1;
  const bool is_one_band =
      kernel.extents[product.rows].constant().value_or(INT64_MAX) <= tuning::kBandRows;
  Patch best{1, panel.value_or(lanes), std::numeric_limits<double>::infinity()};
  for (int width = panel.value_or(lanes); width <= panel.value_or(tuning::kWidestPanel);
       width *= 2) {
    const int vectors = width / lanes;
    for (int rows = 1; rows <= tuning::kMostPatchRows; ++rows) {
      // A single row takes the right side straight from memory.
      const int registers = parts * ((rows * vectors) + (rows > 1 ? vectors : 0) + 2);
      if (registers > machine.vector_registers || (!is_one_band && tuning::kBandRows % rows != 0))
        continue;
      // Two multiply-adds and two loads a cycle.
      const double step =
          std::max({rows * vectors / 2.0, (rows + vectors) / 2.0, tuning::kUpdateLatency}) +
          tuning::kLoopStep;
      const double cycles = std::ceil(sizes.rows / rows) * std::ceil(sizes.columns / width) * step;
      if (cycles < best.cycles) best = {rows, width, cycles};
    }
  }
  return best;
}

}  // namespace smelt
