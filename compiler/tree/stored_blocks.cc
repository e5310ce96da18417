// The transformation that computes a reduction's blocks in a phase of their own.

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "compiler/machine.h"
#include "compiler/tree/editing.h"
#include "compiler/tree/search.h"
#include "compiler/tree/transformations.h"

namespace smelt::tree {
namespace {

class BlockStorer {
 public:
  BlockStorer(Schedule& schedule, const StoredBlocks& stored)
      : schedule_(schedule),
        kernel_(schedule.kernel),
        stored_(stored),
        leaf_(kernel_.root().children.front()) {
    for (const Node* loop : LoopsOf(schedule, leaf_))
      widths_[loop->As<Steps>()->axis] = loop->As<Steps>()->width;
    Body& body = schedule.phases.front().body;
    for (const Node* node : AllOf<Piece>(body))
      chunks_.emplace(node->As<Piece>()->axis, *node->As<Piece>());
    for (Node* node : AllOf<Pieces>(body)) blocks_[node->As<Pieces>()->axis] = node->As<Pieces>();
  }

  void Run() && {
    Node& sweep = *LoopsOf(schedule_, leaf_).front();
    const Slot block = AllOf<Update>(sweep.body).front()->As<Update>()->slot;
    const Accumulator like = schedule_.accumulators[block.accumulator];
    strand_ = schedule_.AddAxis(like.strands);
    NumberStates();
    const int states = schedule_.Add({.stage = leaf_,
                                      .reductions = like.reductions,
                                      .level = Accumulator::Level::kBlock,
                                      .place = Accumulator::Place::kPartials,
                                      .length = length_});
    sweep = {Steps{strand_, like.strands}, leaf_, {{Move{block, {states, loaded_}}, leaf_}}};
    Phase first = FirstPhase(states);
    first.cycles =
        std::exchange(schedule_.phases.front().cycles, length_ * tuning::kCyclesPerMerge);
    schedule_.phases.insert(schedule_.phases.begin(), std::move(first));
  }

 private:
  bool IsWithinBlock(AxisId axis) const { return !stored_.tiles.contains(axis); }

  // The states lie in the order of the loops, so that a unit's are close together.
  void NumberStates() {
    const AxisId across = stored_.loops.back();
    for (const AxisId axis : stored_.loops | std::views::reverse) {
      if (IsWithinBlock(axis)) continue;
      const Dim extent = kernel_.extents[axis];
      AxisId in_sweep = axis;
      if (blocks_.contains(axis)) in_sweep = *(blocks_[axis]->start = schedule_.AddAxis(extent));
      // An odd number of steps keeps the rows of a tile in different sets of the cache.
      const Dim steps = (CeilDiv(extent, stored_.width) / 2 * 2) + 1;
      AddDigit(axis, in_sweep, axis == across ? Max(extent, steps * stored_.width) : extent);
      if (axis == across) AddDigit(strand_, strand_, kernel_.extents[strand_]);
    }
    for (const AxisId axis : stored_.loops | std::views::reverse) {
      if (!IsWithinBlock(axis)) continue;
      const auto chunk = chunks_.find(axis);
      if (blocks_.contains(axis)) {
        const Dim count =
            CeilDiv(chunk != chunks_.end() ? chunk->second.length : kernel_.extents[axis],
                    blocks_[axis]->length);
        const AxisId number = *(blocks_[axis]->number = schedule_.AddAxis(count));
        AddDigit(number, number, count);
      }
      if (chunk != chunks_.end())
        AddDigit(chunk->second.number, chunk->second.number, kernel_.extents[chunk->second.number]);
    }
  }

  void AddDigit(AxisId when_computed, AxisId when_loaded, const Dim& count) {
    computed_ = computed_ + Affine::OfAxis(when_computed, length_);
    loaded_ = loaded_ + Affine::OfAxis(when_loaded, length_);
    length_ *= count;
  }

  Steps StepsAlong(AxisId axis) const {
    return axis == stored_.loops.back() ? Steps{axis, stored_.width, stored_.width} : Steps{axis};
  }

  Node ClearStates(int states) const {
    Node clear{Clear{{states, computed_}}, leaf_};
    for (const AxisId axis : stored_.loops | std::views::reverse) {
      if (!IsWithinBlock(axis)) Wrap(clear, StepsAlong(axis));
      if (axis == stored_.loops.back()) Wrap(clear, Steps{strand_});
    }
    return clear;
  }

  // Each point goes to the strand of the lane that it had.
  Node UpdateStates(int states) {
    std::map<AxisId, AxisId> rounds;
    Affine strand;
    int64_t lanes = 1;
    for (const AxisId axis : kernel_.stages[leaf_].axes | std::views::reverse) {
      if (widths_[axis] == 1) continue;
      rounds[axis] = schedule_.AddAxis(1);
      strand = strand + (Within(axis, rounds[axis]) * lanes);
      lanes *= widths_[axis];
    }
    const Slot state{states, computed_.Without(strand_) + (strand * computed_.Stride(strand_))};
    Body body;
    for (const Prefetch& prefetch : stored_.prefetches) body.push_back({prefetch, leaf_});
    body.push_back({Update{state}, leaf_});
    if (stored_.sheaves) InRegisters(body);
    for (const AxisId axis : stored_.loops | std::views::reverse) {
      if (stored_.sheaves && axis == stored_.sheaves->first) {
        Wrap(body, Pieces{Cut::kSheaf, axis, stored_.sheaves->second}, leaf_);
        continue;
      }
      Wrap(body, StepsAlong(axis), leaf_);
      if (rounds.contains(axis))
        Wrap(body, Pieces{Cut::kRound, axis, widths_[axis], rounds[axis]}, leaf_);
    }
    return std::move(body.front());
  }

  // Makes the update at the end of `body` one for each point of a sheaf.
  void InRegisters(Body& body) {
    Slot& updated = body.back().As<Update>()->slot;
    const Slot held{schedule_.Add({leaf_, schedule_.accumulators[updated.accumulator].reductions,
                                   Accumulator::Level::kBlock})};
    const Slot state = std::exchange(updated, held);
    Wrap(body, Steps{stored_.sheaves->first}, leaf_);
    body.insert(body.begin(), {Move{held, state}, leaf_});
    body.push_back({Move{state, held}, leaf_});
    Wrap(body, Accumulate{held.accumulator}, leaf_);
  }

  Phase FirstPhase(int states) {
    Body body = {ClearStates(states), UpdateStates(states)};
    for (const auto& [axis, pieces] : blocks_) {
      if (IsWithinBlock(axis) && chunks_.contains(axis)) Wrap(body, *pieces, leaf_);
    }
    for (const AxisId axis : stored_.loops | std::views::reverse) {
      if (!IsWithinBlock(axis)) {
        const Dim& tile = stored_.tiles.at(axis);
        ForEachPiece(schedule_, body, Cut::kTile, axis, tile, CeilDiv(kernel_.extents[axis], tile));
      } else if (chunks_.contains(axis) || blocks_.contains(axis)) {
        const Piece piece = chunks_.contains(axis) ? chunks_.at(axis)
                                                   : Piece{Cut::kBlock, axis, blocks_[axis]->length,
                                                           *blocks_[axis]->number};
        Wrap(body, piece);
        Wrap(body, Steps{piece.number});
      }
    }
    const AxisId units = MakeGrid(schedule_, body, 1);
    return {units, std::move(body)};
  }

  Schedule& schedule_;
  const Kernel& kernel_;
  const StoredBlocks& stored_;
  StageId leaf_;
  // By the axis that they cut or sweep, in the tree as it was.
  std::map<AxisId, int> widths_;
  std::map<AxisId, Piece> chunks_;
  std::map<AxisId, Pieces*> blocks_;
  AxisId strand_ = 0;
  // A state's index in each phase, and how many there are.
  Affine computed_;
  Affine loaded_;
  Dim length_ = 1;
};

}  // namespace

void StoreBlocks(Schedule& schedule, const StoredBlocks& stored) {
  BlockStorer(schedule, stored).Run();
}

}  // namespace smelt::tree
