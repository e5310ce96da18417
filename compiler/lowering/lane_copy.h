#ifndef SMELT_COMPILER_LOWERING_LANE_COPY_H_
#define SMELT_COMPILER_LOWERING_LANE_COPY_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/lowering/point.h"

namespace smelt {

// Moves the lanes of a vector one by one, through scratch, where they lie at even distances that
// only a run knows. The gathers and scatters of many CPUs take several times as long.
class LaneCopy {
 public:
  // Each element is `parts` neighbouring values of `dtype`.
  LaneCopy(Frame& frame, const Point& point, const Region& region, const Affine& position,
           DType dtype, int parts);

  // `first` is the offset of the first lane.
  loops::Value Load(loops::Value first) const;
  void Store(loops::Value first, loops::Value value) const;

 private:
  struct Side {
    int count;
    // In bytes.
    loops::Value in_memory;
    int64_t in_scratch;
  };
  using Move = absl::FunctionRef<void(loops::Value in_memory, loops::Value in_scratch)>;

  // Along the first so many sides.
  void ForEachLane(size_t sides, loops::Value in_memory, loops::Value in_scratch, Move move) const;

  Frame& frame_;
  const Region& region_;
  loops::Type element_;
  loops::Type vector_;
  std::vector<Side> sides_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_LANE_COPY_H_
