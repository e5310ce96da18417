#include "compiler/schedule/short_rows.h"

#include <algorithm>
#include <utility>

namespace smelt {
namespace {

// Rows that lie along memory and cannot be transposed, as when they are looked up, are gathered.
// That pays where a fold is slow.
bool GathersToSpareFolds(const Choices& choices, const Dim& length) {
  const Kernel& kernel = choices.kernel;
  const auto lies_along_row = [&](const Expr& load) {
    return load.kind == Expr::Kind::kLoad &&
           std::ranges::any_of(load.position.axes, [&](const Affine::Term& term) {
             return kernel.extents[term.variable] == length && term.stride == ByteSize(load.dtype);
           });
  };
  return choices.Lanes(kRoot) > 1 &&
         !std::ranges::all_of(choices.work.stages, &StageWork::merges_narrow) &&
         std::ranges::any_of(kernel.exprs, lies_along_row);
}

}  // namespace

std::optional<Dim> SymbolicRowLength(const Kernel& kernel) {
  for (size_t id = 1; id < kernel.stages.size(); ++id) {
    const Stage& stage = kernel.stages[id];
    const bool reduces = std::ranges::any_of(
        stage.reductions, [&](int reduction) { return !kernel.reductions[reduction].column; });
    const Dim& length = kernel.extents[stage.axes.back()];
    if (reduces && stage.children.empty() && !length.is_constant()) return length;
  }
  return std::nullopt;
}

int64_t LongestShortRow(const Kernel& kernel) {
  return kernel.HasColumnReductions() ? tuning::kLongestSlowShortRow : tuning::kLongestShortRow;
}

SizeGuess AssumingShortRows(const SizeGuess& guess, const Dim& length, int64_t most) {
  return guess.Assuming(
      length, std::min(static_cast<int64_t>(guess(length)), tuning::kTypicalShortRow), most);
}

std::optional<ShortRowOrder> OrderOfShortRows(const Kernel& kernel,
                                              const std::optional<Strips>& strips,
                                              const Order& usual, const Dim& length,
                                              const SizeGuess& guess, const Machine& common) {
  if (usual.suits_short_rows || HasPaddedRowReduction(kernel)) return std::nullopt;
  Order open = Order::FreeFor(kernel);
  open.chunks_of_rows = usual.chunks_of_rows;
  Choices choices(kernel, strips, AssumingShortRows(guess, length, LongestShortRow(kernel)),
                  common);
  Order own = CompleteOrder(std::move(open), choices);
  if (own.suits_short_rows) return ShortRowOrder{std::move(own), LongestShortRow(kernel)};
  if (!GathersToSpareFolds(choices, length)) return std::nullopt;
  return ShortRowOrder{std::move(own), tuning::kLongestSlowShortRow};
}

}  // namespace smelt
