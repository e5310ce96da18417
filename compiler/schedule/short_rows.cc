#include "compiler/schedule/short_rows.h"

#include <algorithm>
#include <utility>

#include "compiler/kernel/axis_order.h"
#include "compiler/schedule/stages.h"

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
  bool spares_slow_fold = false;
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id)
    spares_slow_fold |= !choices.work.stages[id].merges_narrow && choices.stages[id].strands == 1;
  return choices.Lanes(kRoot) > 1 && spares_slow_fold &&
         std::ranges::any_of(kernel.exprs, lies_along_row);
}

bool HasPaddedRowReduction(const Kernel& kernel) {
  return std::ranges::any_of(PaddedAxes(kernel), [&](AxisId axis) {
    return std::ranges::count(kernel.root().axes, axis) == 0;
  });
}

// Where rows may be padded, only a reduction that padding would change anyway may change its order
// with their length. A stage has one order, so its others move to a stage of their own.
void FreeWhatPaddingChanges(Kernel& kernel, Order& order, const Dim& length) {
  for (auto id = static_cast<StageId>(kernel.stages.size()) - 1; id > kRoot; --id) {
    const Stage& stage = kernel.stages[id];
    if (!stage.children.empty() || kernel.extents[stage.axes.back()] != length) continue;
    std::vector<int> padded;
    bool has_others = false;
    for (const int own : stage.reductions) {
      const Reduction& reduction = kernel.reductions[own];
      if (reduction.column || !reduction.DependsOnOrder()) continue;
      if (reduction.MayBePadded()) padded.push_back(own);
      has_others |= !reduction.MayBePadded();
    }
    if (padded.empty()) {
      order.stages[id].reset();
    } else if (has_others) {
      SplitStage(kernel, id, std::move(padded));
      order.stages.insert(order.stages.begin() + id + 1, std::nullopt);
    }
  }
}

// Only a slow fold repays an order of their own for some of a kernel's stages.
bool FreesSlowFold(const Choices& choices, const Order& open) {
  for (StageId id = 0; id < std::ssize(open.stages); ++id) {
    if (!open.stages[id] && !choices.work.stages[id].merges_narrow) return true;
  }
  return false;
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
  if (usual.suits_short_rows) return std::nullopt;
  ShortRowOrder own{kernel, Order::FreeFor(kernel), LongestShortRow(kernel)};
  own.order.chunks_of_rows = usual.chunks_of_rows;
  const SizeGuess limited = AssumingShortRows(guess, length, own.most);
  const bool may_be_padded = HasPaddedRowReduction(kernel);
  if (may_be_padded) {
    // Strips and chunks are part of the order that must stay, and allow no further stage.
    if (strips || ChunksOf(usual, Choices(kernel, strips, limited, common))) return std::nullopt;
    own.order.stages = usual.stages;
    FreeWhatPaddingChanges(own.kernel, own.order, length);
  }
  Choices choices(own.kernel, strips, limited, common);
  if (may_be_padded && !FreesSlowFold(choices, own.order)) return std::nullopt;
  own.order = CompleteOrder(std::move(own.order), choices);
  if (own.order.suits_short_rows) return own;
  if (!GathersToSpareFolds(choices, length)) return std::nullopt;
  own.most = tuning::kLongestSlowShortRow;
  return own;
}

}  // namespace smelt
