#ifndef SMELT_COMPILER_GPU_SWEEPER_H_
#define SMELT_COMPILER_GPU_SWEEPER_H_

#include <map>
#include <vector>

#include "compiler/gpu/schedule.h"
#include "compiler/gpu/thread_block.h"
#include "compiler/lowering/accumulators.h"
#include "compiler/lowering/evaluator.h"

namespace smelt::gpu {

// One thread's place in a stage. Past the end of a range, a thread repeats the last point and is
// left out of reductions and stores. So no load needs a branch, and all reach every barrier.
struct Step {
  Point point;
  loops::Value is_in_range;
  // The same, for this stage and those around it.
  loops::Value is_live;
};

// Emits the stages of a kernel for one thread of a thread block.
class Sweeper {
 public:
  // `temporary` is a position in Plan::buffers, for row buffers that shared memory cannot hold.
  Sweeper(Frame& frame, const Schedule& schedule, const Teams& teams, int temporary);

  ThreadBlock& thread_block() { return thread_block_; }
  const Evaluator& evaluator() const { return evaluator_; }
  const Accumulators& accumulators(StageId stage) const { return accumulators_[stage]; }

  Step Start() const;
  // The thread's places in `count` steps from the point `first`. Only if `end` is given may they
  // pass the end.
  std::vector<Step> Place(StageId stage, const Step& outer, loops::Value first, int count,
                          std::optional<loops::Value> end) const;
  // The same for the root, up to its last row.
  std::vector<Step> PlaceRows(loops::Value first, int count) const;

  // Asks the cache for what the row's held stages will load.
  void Prefetch(const Step& row) const;

  // Runs the steps, children and all. Gives the stage's block, with their elements fed to it.
  State Run(StageId stage, std::vector<Step>& steps, State block, loops::Value origin);
  // The same for the root, in a step whose children have run.
  void Conclude(Step& row);

  // The totals of a range of the stage's points, in every member of its team.
  State Sweep(StageId stage, Step& outer, const Range& range);

  // The blocks of a stage's column reductions, for one of its steps. The root has one for all.
  struct Column {
    StageId stage;
    Accumulators accumulators;
    std::vector<State> blocks;
  };
  std::vector<Column>& columns() { return columns_; }

 private:
  void RunChildren(StageId stage, Step& step);
  std::vector<Step> Resume(StageId stage, const Step& outer) const;
  void Fetch(StageId stage, std::vector<Step>& steps,
             absl::FunctionRef<bool(const Expr&)> is_wanted) const;
  bool IsLoadOfRow(const Expr& expr) const;
  void FetchRow(StageId stage, std::vector<Step>& steps) const;
  State Feed(StageId stage, const Step& outer, const Range& range);
  void UpdateColumns(StageId stage, const std::vector<Step>& steps);
  void Store(StageId stage, const std::vector<Step>& steps);
  int TeamSize(StageId stage) const;

  Frame& frame_;
  const Schedule& schedule_;
  const Kernel& kernel_;
  Evaluator evaluator_;
  std::vector<std::vector<bool>> needed_within_;
  ThreadBlock thread_block_;
  std::vector<Accumulators> accumulators_;
  std::vector<Column> columns_;
  // The steps of the held stages that have run at the present point of their parent.
  std::map<StageId, std::vector<Step>> held_;
};

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_SWEEPER_H_
