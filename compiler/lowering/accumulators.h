#ifndef SMELT_COMPILER_LOWERING_ACCUMULATORS_H_
#define SMELT_COMPILER_LOWERING_ACCUMULATORS_H_

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/lowering/access.h"
#include "compiler/lowering/point.h"
#include "compiler/reducers/reducer.h"
#include "compiler/tree/tree.h"

namespace smelt {

// Some reductions of one stage, run as one: their states lie end to end.
class Accumulators {
 public:
  using Level = tree::Accumulator::Level;

  Accumulators(Frame& frame, const Kernel& kernel, StageId stage, std::vector<int> reductions);

  bool empty() const { return ids_.empty(); }
  const Reduction& reduction(size_t member) const { return kernel_.reductions[ids_[member]]; }
  std::vector<StatePart> Parts(Level level) const;
  std::vector<StatePart> narrow_parts() const { return Parts(Level::kBlock); }
  std::vector<StatePart> wide_parts() const { return Parts(Level::kTotal); }

  // The most steps that a block may have.
  int64_t block_steps() const;

  State Empty(Level level, int lanes) const;
  State EmptyBlock(int lanes) const { return Empty(Level::kBlock, lanes); }
  State EmptyTotal(int lanes) const { return Empty(Level::kTotal, lanes); }

  // Feeds the point's elements to the block's first lanes, where they are `active`. If the point
  // has more lanes than the block, they go one blockful after another. `origin` is where the block
  // starts.
  State Update(const State& block, const Point& point, loops::Value origin,
               std::optional<loops::Value> active = std::nullopt) const;
  // The same for one reduction and a block of one lane, from all the lanes that count.
  State UpdateFromLanes(const State& block, const Point& point, loops::Value origin) const;
  // Merges one reducer's state with those of other threads.
  using Join = absl::FunctionRef<State(const Reducer& reducer, State state)>;
  static State Alone(const Reducer& /*reducer*/, State state) { return state; }

  // A block's state as a total of `lanes` lanes. With `join`, several threads make up the block.
  State Close(const State& block, loops::Value origin, int lanes, Join join = Alone) const;
  // The state at a later level.
  State Widen(const State& state, Level from, Level to, loops::Value origin) const;
  // Blocks only if merges_blocks().
  State Merge(const State& a, const State& b, Level level = Level::kTotal) const;
  bool merges_blocks() const;
  // Merges the lanes that are a multiple of `lanes` apart.
  State Fold(const State& state, int lanes, Join join = Alone, Level level = Level::kTotal) const;
  // The same where each lane's strands are neighbours. Their number must be a power of two.
  State FoldNeighbours(State state, int lanes, Level level) const;
  std::vector<Results> ResultsOf(const State& total) const;
  // Sets the point's results.
  void Finish(const State& total, Point& point) const;

 private:
  bool FollowsTails(const Point& point) const;
  Item ItemAt(size_t member, const Point& point, loops::Value origin) const;
  std::vector<State> Split(const State& all, Level level) const;

  Frame& frame_;
  const Kernel& kernel_;
  StageId stage_;
  std::vector<int> ids_;
  std::vector<std::unique_ptr<Reducer>> reducers_;
};

// Many states in memory, with an array for each part.
class StateArray {
 public:
  // It lies in `buffer`, which is as in Region, from `start` on.
  StateArray(const std::vector<StatePart>& parts, const Dim& length, int buffer, const Dim& start);
  static StateArray InScratch(Frame& frame, const std::vector<StatePart>& parts, const Dim& length);
  static Dim Bytes(const std::vector<StatePart>& parts, const Dim& length);

  // The state at `index + shift`.
  State Load(Frame& frame, const Point& point, const Affine& index, loops::Value shift) const;
  void Store(Frame& frame, const Point& point, const Affine& index, loops::Value shift,
             const State& state) const;

 private:
  Location Find(size_t part, const Affine& index, loops::Value shift) const;

  std::vector<DType> dtypes_;
  std::vector<Region> regions_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_ACCUMULATORS_H_
