#ifndef SMELT_COMPILER_LOWERING_POINT_H_
#define SMELT_COMPILER_LOWERING_POINT_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/kernel/kernel.h"
#include "compiler/lowering/frame.h"
#include "compiler/maths/element.h"
#include "compiler/tree/lane_pattern.h"

namespace smelt {

// Where a kernel's loops stand: a value for some of its axes, perhaps another in each lane, and
// what has been computed there. An inner loop works on a copy, so no value outlives its block.
struct Point {
  explicit Point(const Kernel& kernel)
      : indices(kernel.extents.size()),
        values(kernel.exprs.size()),
        results(kernel.reductions.size()),
        filled_rows(kernel.row_buffers.size()) {}

  // For each axis that has one, the index of the first lane.
  std::vector<std::optional<loops::Value>> indices;
  LanePattern pattern;
  // If present, only so many of each `masked_lanes` lanes count, and at least one does.
  std::optional<loops::Value> active_lanes;
  int masked_lanes = 1;
  // If present, the lanes number the lane axis too.
  std::optional<AxisId> lane_axis;
  int numbered_lanes = 1;

  // Each has one lane or all.
  std::vector<std::optional<Element>> values;
  // For each reduction. It has none until it is finished.
  std::vector<std::vector<Element>> results;
  std::vector<bool> filled_rows;

  int lanes() const { return pattern.lanes(); }
  bool Binds(const Affine& position) const;
  // Whether each lane counts.
  std::optional<loops::Value> Mask() const;

  Point At(AxisId axis, loops::Value index) const { return Spread(axis, index, 1); }
  // The present lanes at each of `count` indices, of which the first `active` count.
  Point Spread(AxisId axis, loops::Value first, int count,
               std::optional<loops::Value> active = std::nullopt) const;
  // The present lanes in each of `count` blocks. The axis has no index yet.
  Point InBlocks(AxisId axis, int count, int64_t length) const;
  // The lanes of one of them. It has none of the values.
  Point InBlock(int number) const;
  // Undoes the last Spread, for one of its indices. Of the values, only the indices that `position`
  // loads are kept. That Spread must have had no mask.
  Point Slab(int index, const Affine& position) const;
  // For a pattern of two sides: the lanes at one index of the first. It has none of the values.
  Point Run(int index) const;
};

// The value of an Affine at a point: base + fixed[lane] + varying[lane].
struct LaneOffsets {
  loops::Value base;
  std::vector<int64_t> fixed;
  std::optional<loops::Value> varying;

  // All three added up; a scalar if the lanes are equal.
  loops::Value Sum() const;
};

LaneOffsets Locate(Frame& frame, const Point& point, const Affine& position);

// Indices from `begin` up to `end`.
struct Range {
  loops::Value begin;
  loops::Value end;
};

struct Stepping {
  AxisId axis;
  Dim extent;
  int width;
  int tail_width;
  // Whether the rest of a static extent is masked too.
  bool masks_any_tail = false;
};

// Loops over a range that starts at a multiple of the width, and ends at one or at the extent. The
// rest of a static extent is one narrower step; that of a symbolic one, masked steps.
using StepBody = absl::FunctionRef<loops::Values(Point point, const loops::Values& carried)>;
loops::Values ForEachStep(Frame& frame, const Point& point, const Stepping& stepping,
                          const Range& range, const loops::Values& initial, StepBody body);
void ForEachStep(Frame& frame, const Point& point, const Stepping& stepping, const Range& range,
                 absl::FunctionRef<void(Point)> body);

// Gives each axis its part of a position among the points of all.
void BindAxes(Frame& frame, const Kernel& kernel, const std::vector<AxisId>& axes,
              loops::Value position, Point& point);

// 0, 1, 2 and so on.
std::vector<int64_t> Iota(int count);

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_POINT_H_
