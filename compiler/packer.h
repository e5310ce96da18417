#ifndef SMELT_COMPILER_PACKER_H_
#define SMELT_COMPILER_PACKER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/packed_graph.h"
#include "compiler/tree/pattern_buffers.h"
#include "ir/types/hash_tables.h"
#include "ir/types/limits.h"
#include "runtime/plan.h"

namespace smelt {

// A packed copy that is still to be made.
struct PackingJob {
  Tensor constant;
  Packing packing;
  // A position in Plan::constants.
  int index;
};

// Makes the copies one by one, and lets go of each original that neither the plan nor the graph
// then needs. So the weights are not in memory twice.
absl::Status PackConstants(std::vector<PackingJob> jobs, int threads, Plan& plan,
                           PackedGraph& graph);

// What a packing takes of a constant. A last axis has the elements of a quad, or just one.
TensorView PackedPart(const TensorView& constant, const Packing& packing);

// The elements of one panel: where they lie in the constant, and where in its packed copy.
std::pair<TensorView, TensorView> ViewsOfPanel(const TensorView& constant, const Packing& packing,
                                               const TensorView& packed, int64_t panel);

// Gives a plan buffers for the packed constants that its schedules read.
class Packer {
 public:
  Packer(Plan& plan, const Limits& limits)
      : plan_(plan), allowance_(limits, &Limits::constant_bytes) {}

  // Gives the buffer of the packed copy. Both are positions in Plan::buffers.
  absl::StatusOr<int> Pack(const Packing& packing);

  // Empties the constants that no call reads.
  absl::StatusOr<std::vector<PackingJob>> Finish() &&;

 private:
  Plan& plan_;
  Allowance allowance_;
  HashMap<Packing, int> packed_;
  std::vector<PackingJob> jobs_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_PACKER_H_
