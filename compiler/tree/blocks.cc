// The transformations that rearrange a stage's accumulation.

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/machine.h"
#include "compiler/tree/editing.h"
#include "compiler/tree/search.h"
#include "compiler/tree/transformations.h"

namespace smelt::tree {
namespace {

class Tiler {
 public:
  Tiler(Schedule& schedule, const Node& loop, int64_t length)
      : schedule_(schedule),
        stage_(loop.stage),
        steps_(*loop.As<Steps>()),
        length_(length),
        flat_(LanesOf(schedule, stage_) / steps_.width),
        start_(schedule.AddAxis(1)) {}

  // `body` is that of the loop.
  Node Run(Body body) && {
    Body own;
    for (Node& node : body) {
      if (node.stage == stage_) {
        own.push_back(std::move(node));
      } else if (node.As<Accumulate>() == nullptr) {
        AddSweep(std::move(node));
      } else {
        AddReducingChild(std::move(node));
      }
    }
    if (!own.empty()) tile_.push_back(Across(WithResults(std::move(own))));
    for (int array : arrays_) Wrap(tile_, Accumulate{array}, stage_);
    return {Pieces{Cut::kTile, steps_.axis, length_, start_}, stage_, std::move(tile_)};
  }

 private:
  Node Across(Body body) const { return {steps_, stage_, std::move(body)}; }

  Body WithResults(Body body) const {
    body.insert(body.begin(), results_.begin(), results_.end());
    return body;
  }

  // Moves an accumulator to scratch, with a place for each point of the tile.
  Slot InScratch(int id) {
    Accumulator& total = schedule_.accumulators[id];
    total.place = Accumulator::Place::kScratchBySteps;
    const int64_t states = flat_ * total.strands;
    total.length = length_ * states;
    arrays_.push_back(id);
    return {id, Affine::OfAxis(steps_.axis, states) + Affine::OfAxis(start_, -states)};
  }

  Slot NewTotal(const Accumulator& like) {
    return InScratch(schedule_.Add({like.stage, like.reductions, Accumulator::Level::kTotal}));
  }

  // The loop across the tile goes inside those over the child's blocks.
  void AddSweep(Node sweep) {
    Node* block = &sweep;
    while (block->As<Pieces>() != nullptr) block = &block->body.front();
    *block = Across(WithResults({std::move(*block)}));
    tile_.push_back(std::move(sweep));
  }

  void AddReducingChild(Node child) {
    const StageId stage = child.stage;
    Slot result = child.body.back().As<Finish>()->slot;
    const Accumulator finished = schedule_.accumulators[result.accumulator];
    if (finished.level == Accumulator::Level::kBlock) {
      const Slot block = std::exchange(result, NewTotal(finished));
      child.body.back().action = Move{result, block};
      AddSweep(std::move(child));
    } else {
      result = InScratch(result.accumulator);
      Reindex(child.body, result.accumulator, result.index);
      tile_.push_back(Across({{Clear{result}, stage}}));
      AddSweep(std::move(child.body.front()));
      if (finished.strands > 1) {
        const Slot unfolded = std::exchange(result, NewTotal(finished));
        tile_.push_back(Across({{Move{result, unfolded}, stage}}));
      }
    }
    results_.push_back({Finish{result}, stage});
  }

  Schedule& schedule_;
  StageId stage_;
  Steps steps_;
  int64_t length_;
  // The lanes of a flat axis, at each point of the tile.
  int64_t flat_;
  AxisId start_;
  Body tile_;
  // Of the children so far.
  Body results_;
  std::vector<int> arrays_;
};

// The loop across a tile that holds a child's sweep.
Node& LoopAcross(Schedule& schedule, StageId child) {
  const auto is_sweep = [&](const Node* loop) { return loop->stage == child; };
  std::vector<Node*> loops = LoopsOf(schedule, StagesAround(schedule.kernel, child).front());
  std::erase_if(loops, [&](const Node* loop) {
    return std::ranges::none_of(AllOf<Steps>(loop->body), is_sweep);
  });
  return *loops.back();
}

// Repeats each run of statements for the points of a tile.
void UnrollStatements(Body& body, const Unrolled& unrolled) {
  Body statements;
  while (!body.empty() && body.back().body.empty()) {
    statements.insert(statements.begin(), std::move(body.back()));
    body.pop_back();
  }
  for (Node& node : body) UnrollStatements(node.body, unrolled);
  if (!statements.empty())
    body.push_back({unrolled, statements.front().stage, std::move(statements)});
}

// The strands of a block that run in turn, in an array.
struct Turns {
  int strands;
  // The elements along their axis.
  Dim length;
  // Between two of them in the array.
  int distance;
  bool unrolls;
};

// Appends to `body` what `make` gives for each of the first `count` strands, by its index.
void ForEachStrand(Schedule& schedule, StageId stage, const Turns& turns, const Dim& count,
                   Body& body, absl::FunctionRef<Action(const Affine&)> make) {
  if (turns.unrolls) {
    for (int64_t strand = 0; strand < *count.constant(); ++strand)
      body.push_back({make({strand}), stage});
    return;
  }
  const AxisId axis = schedule.AddAxis(count);
  body.push_back({Steps{axis}, stage, {{make(Affine::OfAxis(axis, turns.distance)), stage}}});
}

Dim UsedStrands(const Turns& turns) { return Max(1, Min(turns.length, turns.strands)); }

// Takes the Accumulate of a block. Its strands are merged by halves at `level`, before it closes.
void FoldTurns(Schedule& schedule, Node& block, const Turns& turns, Accumulator::Level level) {
  const int own = block.As<Accumulate>()->accumulator;
  int folded = own;
  Body fold;
  if (level != Accumulator::Level::kBlock) {
    folded = schedule.Add(schedule.accumulators[own]);
    schedule.accumulators[folded].level = level;
    ForEachStrand(schedule, block.stage, turns, UsedStrands(turns), fold,
                  [&](const Affine& index) { return Move{{folded, index}, {own, index}}; });
  }
  for (int64_t half = turns.strands / 2; half > 0; half /= 2) {
    ForEachStrand(schedule, block.stage, turns, Max(0, Min(turns.length - half, half)), fold,
                  [&](const Affine& lower) {
                    return Merge{{folded, lower}, {folded, lower + Affine{half * turns.distance}}};
                  });
  }
  fold.push_back(std::move(block.body.back()));
  block.body.pop_back();
  SlotsOf(fold.back()).back()->accumulator = folded;
  if (folded != own) Wrap(fold, Accumulate{folded}, block.stage);
  std::ranges::move(fold, std::back_inserter(block.body));
}

// These two take the Accumulate of a block, and the loop over the axis that has the strands.
Turns TakeTurnsInRegisters(Schedule& schedule, Node& block, Node& loop, int strands) {
  const int id = block.As<Accumulate>()->accumulator;
  Steps& steps = *loop.As<Steps>();
  const Dim& length = schedule.kernel.extents[steps.axis];
  schedule.accumulators[id].length = length;
  steps.unrolls = true;
  Reindex(loop.body, id, Affine::OfAxis(steps.axis));
  return {strands, length, /*distance=*/1, /*unrolls=*/true};
}

Turns TakeTurnsInScratch(Schedule& schedule, Node& block, Node& loop, int strands, int lanes) {
  const int id = block.As<Accumulate>()->accumulator;
  schedule.accumulators[id].place = Accumulator::Place::kScratchBySteps;
  schedule.accumulators[id].length = int64_t{strands} * lanes;

  const AxisId axis = loop.As<Steps>()->axis;
  const Turns turns{strands, schedule.kernel.extents[axis], lanes, /*unrolls=*/false};
  const AxisId start = schedule.AddAxis(1);
  Reindex(loop.body, id, Affine::OfAxis(axis, lanes) + Affine::OfAxis(start, -lanes));
  Wrap(loop, Pieces{Cut::kRound, axis, strands, start});

  Body clear;
  ForEachStrand(schedule, block.stage, turns, UsedStrands(turns), clear,
                [&](const Affine& index) { return Clear{{id, index}}; });
  block.body.insert(block.body.begin(), clear.front());
  return turns;
}

}  // namespace

void CutIntoBlocks(Schedule& schedule, StageId stage, const Blocks& lengths, int total_strands) {
  Node& node = NodeOf(schedule, stage);
  std::optional<Slot> total;
  // A stage that is one block of each chunk ends in a Move, and needs no total.
  if (const auto* accumulate = node.As<Accumulate>();
      accumulate != nullptr && node.body.back().As<Finish>() != nullptr) {
    const Slot block{accumulate->accumulator};
    total = {schedule.Add({stage, schedule.accumulators[block.accumulator].reductions,
                           Accumulator::Level::kTotal, total_strands})};
    node.body.back().action = Merge{*total, block};
  }
  for (size_t level = lengths.size(); level-- > 0;)
    Wrap(node, Pieces{Cut::kBlock, lengths[level].first, lengths[level].second});
  if (!total) return;
  Wrap(node, Accumulate{total->accumulator});
  node.body.push_back({Finish{*total}, stage});
}

void UnrollLastAxis(Schedule& schedule, StageId stage) {
  LoopsOf(schedule, stage).back()->As<Steps>()->unrolls = true;
}

void UnrollBlocks(Schedule& schedule, StageId stage, AxisId axis) {
  for (Node* node : AllOf<Pieces>(NodeOf(schedule, stage).body))
    node->As<Pieces>()->peels_tail = node->As<Pieces>()->axis == axis;
  for (Node* loop : LoopsOf(schedule, stage))
    loop->As<Steps>()->unrolls |= loop->As<Steps>()->axis == axis;
}

void RunBlocksAbreast(Schedule& schedule, StageId leaf, AxisId axis, const Abreast& abreast) {
  for (Node* node : AllOf<Pieces>(NodeOf(schedule, leaf).body)) {
    if (node->As<Pieces>()->axis == axis) node->As<Pieces>()->abreast = abreast;
  }
}

bool KeepsStrandsInRegisters(const Dim& extent, int strands) {
  const int64_t length = extent.constant().value_or(0);
  return length > 0 && length <= std::min(strands, tuning::kMostStrandsInRegisters);
}

// A strand that gets no element would change nothing, so it is left out.
void RunStrandsInTurn(Schedule& schedule, StageId stage, Accumulator::Level level) {
  Node* block = &NodeOf(schedule, stage);
  while (block->body.front().As<Steps>() == nullptr) block = &block->body.front();
  Node& loop = *LoopsOf(schedule, stage).back();
  const int strands =
      std::exchange(schedule.accumulators[block->As<Accumulate>()->accumulator].strands, 1);
  const Turns turns =
      KeepsStrandsInRegisters(schedule.kernel.extents[loop.As<Steps>()->axis], strands)
          ? TakeTurnsInRegisters(schedule, *block, loop, strands)
          : TakeTurnsInScratch(schedule, *block, loop, strands, LanesAround(schedule, stage));
  FoldTurns(schedule, *block, turns, level);
}

void CutIntoTiles(Schedule& schedule, StageId stage, int64_t length) {
  Node& loop = *LoopsOf(schedule, stage).back();
  loop = Tiler(schedule, loop, length).Run(std::move(loop.body));
}

void CutIntoSheaves(Schedule& schedule, StageId child, const Sheaves& sheaves) {
  if (sheaves.unrolls) UnrollLastAxis(schedule, child);
  Node& across = LoopAcross(schedule, child);
  const auto cut = [&](Node sweep) {
    for (const auto& [axis, length] : sheaves.lengths | std::views::reverse) {
      const bool peels = sheaves.unrolls && axis == sheaves.lengths.back().first;
      sweep = {Pieces{Cut::kSheaf, axis, length, std::nullopt, peels}, child, {std::move(sweep)}};
    }
    return sweep;
  };
  Node& sweep = across.body.back();
  if (sweep.As<Accumulate>() == nullptr) {
    across = cut(across);
    return;
  }

  Node close = sweep.body.back();
  const Slot total = *SlotsOf(close).front();
  Slot& closed = *SlotsOf(close).back();
  const Slot block = closed;
  Accumulator array = schedule.accumulators[block.accumulator];
  const Accumulator& totals = schedule.accumulators[total.accumulator];
  const int scale = array.strands / totals.strands;
  array.place = Accumulator::Place::kScratchBySteps;
  array.length = totals.length * scale;
  const Slot waiting = closed = {schedule.Add(std::move(array)), total.index * scale};
  sweep.body.back().action = Move{waiting, block};
  sweep.body.insert(sweep.body.begin(), {Move{block, waiting}, child});
  across = {Accumulate{waiting.accumulator},
            child,
            {{across.action, across.stage, {{Clear{waiting}, child}}},
             cut(across),
             {across.action, across.stage, {std::move(close)}}}};
}

void UnrollTiles(Schedule& schedule, StageId stage) {
  const Pieces tile = *PiecesOf(schedule, stage, Cut::kTile).As<Pieces>();
  const Unrolled unrolled{tile.axis, static_cast<int>(*tile.length.constant()),
                          schedule.AddAxis(tile.length)};
  const std::vector<Node*> loops = LoopsOf(schedule, stage);
  Node& across = **std::ranges::find_if(loops, [&](const Node* loop) {
    return loop->As<Steps>()->axis == tile.axis && !AllOf<Update>(loop->body).empty();
  });
  across = Node(across.body.front());
  const int block = across.As<Accumulate>()->accumulator;
  const int total = SlotsOf(across.body.back()).front()->accumulator;
  schedule.accumulators[block].length = tile.length;
  Reindex(across.body, block, Affine::OfAxis(unrolled.number));
  Reindex(across.body, total,
          Affine::OfAxis(unrolled.number, schedule.accumulators[total].strands));
  UnrollStatements(across.body, unrolled);
}

void FoldRowsJointly(Schedule& schedule, const JointFolds& folds) {
  Node& loop = *LoopsOf(schedule, kRoot).back();
  const AxisId rows = loop.As<Steps>()->axis;
  const AxisId start = schedule.AddAxis(1);
  const auto sweep =
      std::ranges::find_if(loop.body, [](const Node& own) { return own.stage != kRoot; });
  const StageId leaf = sweep->stage;
  const Slot block = sweep->body.back().As<Finish>()->slot;
  const Slot waiting{
      schedule.Add({leaf, schedule.accumulators[block.accumulator].reductions,
                    Accumulator::Level::kFold, folds.strands, Accumulator::Place::kScratchByPoints,
                    int64_t{folds.rows} * folds.strands}),
      Within(rows, start) * folds.strands};
  sweep->body.back().action = Move{waiting, block};

  Node finish{Steps{rows, folds.rows, folds.rows}, kRoot, {{Finish{waiting}, leaf}}};
  std::move(sweep + 1, loop.body.end(), std::back_inserter(finish.body));
  loop.body.erase(sweep + 1, loop.body.end());
  Wrap(loop, Accumulate{waiting.accumulator});
  loop.body.push_back(std::move(finish));
  Wrap(loop, Pieces{Cut::kTile, rows, folds.rows, start});
}

}  // namespace smelt::tree
