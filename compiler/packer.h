#ifndef SMELT_COMPILER_PACKER_H_
#define SMELT_COMPILER_PACKER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/interrupter.h"
#include "compiler/tree/pattern_buffers.h"
#include "ir/packed_graph.h"
#include "ir/types/hash_tables.h"
#include "ir/types/limits.h"
#include "runtime/plan.h"

namespace smelt {

// A copy of a constant that is still to be made.
struct PackingJob {
  Tensor constant;
  // Nothing for a plain copy, which only aligns it.
  std::optional<Panels> panels;
  // A position in Plan::constants.
  int index;
};

// Makes the copies one by one, and lets go of each original that neither the plan nor the graph
// then needs. So the weights are not in memory twice.
absl::Status MakePackedCopies(std::vector<PackingJob> jobs, int threads,
                              const Interrupter& interrupter, Plan& plan, PackedGraph& graph);

// Gives a plan buffers for the packed constants that its schedules read.
class Packer {
 public:
  Packer(Plan& plan, const Limits& limits)
      : plan_(plan), allowance_(limits, &Limits::constant_bytes) {}

  // Gives the buffer of the packed copy. Both are positions in Plan::buffers.
  absl::StatusOr<int> Pack(const Packing& packing);

  // The first packed copy that has all of a buffer, with the buffer of that copy.
  std::optional<std::pair<Panels, int>> WholeCopyOf(int buffer) const;

  // Empties the constants that no call reads. Those that are not `swept` are only looked up in, and
  // stay where they lie however they are aligned.
  absl::StatusOr<std::vector<PackingJob>> Finish(const std::set<int>& swept) &&;

 private:
  Plan& plan_;
  Allowance allowance_;
  HashMap<Packing, int> packed_;
  std::map<int, std::pair<Panels, int>> whole_copies_;
  std::vector<PackingJob> jobs_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_PACKER_H_
