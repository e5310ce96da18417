#include "compiler/schedule/order.h"

#include <algorithm>

#include "compiler/schedule/blocks.h"
#include "compiler/schedule/chunks.h"
#include "compiler/schedule/lanes.h"
#include "compiler/schedule/long_rows.h"
#include "compiler/schedule/scratch.h"
#include "compiler/schedule/tiles.h"

namespace smelt {
namespace {

// A run's sizes or strides may make lanes across the rows the better choice. Strands in turn are
// folded at the end of each block, and empty ones are left out.
bool MayRunInTurn(const Choices& choices, StageId id) {
  const Kernel& kernel = choices.kernel;
  const std::vector<AxisId>& axes = kernel.stages[id].axes;
  // Such a fold is slow. It pays only for rows that may be short, and cannot have an order of their
  // own then.
  if (!choices.work.stages[id].merges_narrow &&
      (axes.size() > 1 || choices.guess.GuessedSymbols({kernel.extents[axes.back()]}).empty() ||
       !choices.work.stages[id].may_be_padded))
    return false;
  const bool has_tiny_runs = choices.guess.MayBeTiny(kernel.extents[axes.back()]) &&
                             choices.stages[StagesAround(kernel, id).front()].tile > 0;
  return (axes.size() == 1 || has_tiny_runs) && IgnoresEmptyStrands(kernel, id);
}

}  // namespace

bool IgnoresEmptyStrands(const Kernel& kernel, StageId id) {
  return std::ranges::none_of(kernel.stages[id].reductions, [&](int reduction) {
    const ReduceKind kind = kernel.reductions[reduction].kind;
    return kind == ReduceKind::kProd || kind == ReduceKind::kCustom;
  });
}

Order ChooseOrder(const Kernel& kernel, const std::optional<Strips>& strips, const SizeGuess& guess,
                  const Machine& common) {
  Choices choices(kernel, strips, guess, common);
  return CompleteOrder(Order::FreeFor(kernel), choices);
}

Order WithoutEmptyStrands(Order order, const Kernel& kernel, const Dim& length, int most) {
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id) {
    std::optional<StageOrder>& own = order.stages[id];
    if (!own || own->flat || kernel.extents[kernel.stages[id].axes.back()] != length ||
        !IgnoresEmptyStrands(kernel, id))
      continue;
    own->strands = std::min(own->strands, most);
    own->total_strands = std::min(own->total_strands, most);
  }
  return order;
}

Order CompleteOrder(Order order, Choices& choices) {
  const Kernel& kernel = choices.kernel;
  if (kernel.HasColumnReductions() && !order.chunks_of_rows)
    order.chunks_of_rows = ChooseChunksOfRows(choices);
  if (std::ranges::none_of(choices.work.stages, &StageWork::depends_on_order)) return order;
  ChooseLanes(choices, order);
  ChooseTiles(choices);
  // Each must then be folded whole.
  const bool blocks_may_be_chunks = MayHaveFewLongRows(kernel, choices.machine.thresholds);
  for (StageId id = 0; id < std::ssize(kernel.stages); ++id) {
    order.suits_short_rows |= TransposesRows(choices, id);
    if (order.stages[id] || !choices.work.stages[id].depends_on_order) continue;
    ChooseBlocks(choices, id);
    const StageChoice& own = choices.stages[id];
    const bool in_turn = MayRunInTurn(choices, id);
    order.stages[id] = {own.lanes.has_flat_axis(), own.strands, own.blocks,
                        in_turn || blocks_may_be_chunks ? 1 : own.total_strands, in_turn};
  }
  if (kernel.root().children.size() == 1 && order.stages[kernel.root().children.front()])
    order.chunks = ChooseChunks(choices);
  return order;
}

}  // namespace smelt
