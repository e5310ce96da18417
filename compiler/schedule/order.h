// The order in which a kernel's reductions combine their elements. It is fixed before any schedule,
// and is the same for every CPU with fused multiply-add. docs/numerics.md has what that promises.

#ifndef SMELT_COMPILER_SCHEDULE_ORDER_H_
#define SMELT_COMPILER_SCHEDULE_ORDER_H_

#include <algorithm>
#include <optional>
#include <vector>

#include "compiler/schedule/choices.h"

namespace smelt {

// Point i of the stepping axis goes to strand `i % strands`, and a flat axis has strands for each
// of its points. At the end of a block the strands are folded by halves to `total_strands`, and
// merged into the total. That is folded at the end of a chunk, and the chunks are merged in order.
struct StageOrder {
  bool flat = false;
  int strands = 1;
  tree::Blocks blocks;
  int total_strands = 1;
  // Whether RunStrandsInTurn gives the same bits as lanes do.
  bool may_run_in_turn = false;

  // One for each strand.
  tree::Lanes lanes() const { return {flat ? 1 : 0, strands, strands}; }
};

struct Order {
  // Absent for a stage whose results are the same in any order.
  std::vector<std::optional<StageOrder>> stages;
  // Of the root's only child, if that has an order.
  std::optional<AxisChunks> chunks;
  // Of the root, if it has column reductions.
  std::optional<tree::Chunks> chunks_of_rows;
  // Whether it was chosen for rows that go through a transposition.
  bool suits_short_rows = false;

  // One that binds no stage.
  static Order FreeFor(const Kernel& kernel) {
    return {std::vector<std::optional<StageOrder>>(kernel.stages.size())};
  }
  // Whether steps of this width fit the blocks and chunks of an axis of a stage that it binds.
  bool Fits(StageId stage, AxisId axis, int width) const {
    return (!chunks || chunks->axis != axis || IsMultiple(chunks->chunks.length, width)) &&
           std::ranges::all_of(stages[stage]->blocks, [&](const std::pair<AxisId, Dim>& block) {
             return block.first != axis || IsMultiple(block.second, width);
           });
  }
  bool IsFree() const {
    return std::ranges::none_of(stages, [](const auto& own) { return own.has_value(); });
  }
};

// The order that is fastest on the common machine: one whose vectors are as wide as the widest
// CPU's, and whose registers hold as many bytes as the smallest's. Every CPU runs it well.
Order ChooseOrder(const Kernel& kernel, const std::optional<Strips>& strips, const SizeGuess& guess,
                  const Machine& common);

// Whether merging an empty strand changes no bit, so that such strands may be left out.
bool IgnoresEmptyStrands(const Kernel& kernel, StageId id);

// An order that gives the same bits with fewer strands, where `length` is at most a power of two.
Order WithoutEmptyStrands(Order order, const Kernel& kernel, const Dim& length, int most);

// As ChooseOrder, for the stages that `order` leaves open. `choices` must be new, and for that
// machine.
Order CompleteOrder(Order order, Choices& choices);

}  // namespace smelt

#endif  // SMELT_COMPILER_SCHEDULE_ORDER_H_
