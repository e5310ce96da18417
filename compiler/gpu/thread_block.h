#ifndef SMELT_COMPILER_GPU_THREAD_BLOCK_H_
#define SMELT_COMPILER_GPU_THREAD_BLOCK_H_

#include <cstdint>
#include <optional>

#include "compiler/gpu/schedule.h"
#include "compiler/lowering/frame.h"
#include "compiler/reducers/reducer.h"

namespace smelt::gpu {

// A thread block, as one of its threads sees the others.
class ThreadBlock {
 public:
  ThreadBlock(Frame& frame, const Teams& teams) : frame_(frame), teams_(teams) {}

  int threads() const { return ThreadBlockSize(teams_); }
  const Team& team(int depth) const { return teams_[depth]; }
  loops::Value Member(int depth) const;
  // Whether this thread is member 0 of each team below `depth`, and so the one that stores there.
  loops::Value Leads(int depth) const;

  // Merges the states of a team's members in a fixed order, and gives each member the result:
  // by shuffles within a warp, and through shared memory between warps.
  State Join(int depth, const Reducer& reducer, State state);
  auto Joiner(int depth) {
    return [this, depth](const Reducer& reducer, State state) {
      return Join(depth, reducer, std::move(state));
    };
  }

 private:
  State FromThread(const State& state, loops::Value thread) const;
  State JoinWarps(const Team& team, const Reducer& reducer, const State& state);
  // Nothing else may reserve scratch after the first call.
  Dim ReserveExchange(int64_t bytes);

  Frame& frame_;
  Teams teams_;
  std::optional<Dim> exchange_offset_;
  int64_t exchange_bytes_ = 0;
};

}  // namespace smelt::gpu

#endif  // SMELT_COMPILER_GPU_THREAD_BLOCK_H_
