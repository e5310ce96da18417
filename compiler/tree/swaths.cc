// The transformation that sends a long sweep's loads through scratch, a swath at a time.

#include <algorithm>
#include <ranges>
#include <utility>

#include "compiler/machine.h"
#include "compiler/tree/editing.h"
#include "compiler/tree/search.h"
#include "compiler/tree/transformations.h"

namespace smelt::tree {
namespace {

constexpr int kMostOpenLoops = 3;

class SwathTransposer {
 public:
  SwathTransposer(Schedule& schedule, StageId leaf, const Swaths& swaths)
      : schedule_(schedule),
        kernel_(schedule.kernel),
        leaf_(leaf),
        swaths_(swaths),
        owner_(LanesOf(schedule, leaf) > 1 ? leaf : kRoot),
        across_(kernel_.stages[owner_].axes.back()),
        start_(schedule.AddAxis(1)) {}

  void Run() && {
    Node* sweep = &NodeOf(schedule_, leaf_);
    // The lanes of a flat axis lie around the other steps. The axis then has no blocks, and so one
    // swath.
    const auto goes_into_swath = [&](const Node& node) {
      const Steps* steps = node.As<Steps>();
      return AxisOf(node) == swaths_.axis || (steps != nullptr && steps->axis == across_);
    };
    for (; !goes_into_swath(*sweep); sweep = &sweep->body.front()) {
      if (Pieces* block = sweep->As<Pieces>()) blocks_around_.push_back(block);
      if (const Steps* steps = sweep->As<Steps>()) axes_around_.push_back(steps->axis);
    }
    LayOutScratch();
    Body fills;
    LoadFromScratch(kernel_, leaf_, [&](ExprId id) -> std::optional<Site> {
      const Expr load = kernel_.exprs[id];
      if (!SuitsSwaths(load, swaths_.axis, across_)) return std::nullopt;
      const int row = kernel_.Add(
          RowBuffer{load.dtype, ((swaths_.length + kWidestSquare) * pitch_) + kWidestSquare});
      fills.push_back({Scratch{row}});
      fills.push_back(FillOf(load, row));
      return SiteIn(row, owner_ == leaf_ ? across_ : schedule_.lane_axis);
    });
    RemoveUnusedExprs(kernel_);
    Wrap(*sweep, Pieces{Cut::kSwath, swaths_.axis, swaths_.length, start_});
    sweep->body.insert(sweep->body.begin(), fills.begin(), fills.end());
  }

 private:
  static std::optional<AxisId> AxisOf(const Node& node) {
    if (const Pieces* pieces = node.As<Pieces>()) return pieces->axis;
    if (const Steps* steps = node.As<Steps>()) return steps->axis;
    return std::nullopt;
  }

  // A swath holds the stretch of each axis that is swept within it.
  void LayOutScratch() {
    if (owner_ == kRoot) pitch_ = LanesOf(schedule_, kRoot);
    for (const AxisId axis : kernel_.stages[leaf_].axes | std::views::reverse) {
      if (axis == swaths_.axis || std::ranges::count(axes_around_, axis) > 0) continue;
      Dim points = kernel_.extents[axis];
      if (const auto block = std::ranges::find(blocks_around_, axis, &Pieces::axis);
          block != blocks_around_.end()) {
        points = (*block)->length;
        (*block)->start = schedule_.AddAxis(1);
        place_ = place_ + Affine::OfAxis(*(*block)->start, 0 - pitch_);
      }
      if (axis == across_) {
        // A transposition writes whole squares.
        pitch_ = CeilDiv(points, kWidestSquare) * kWidestSquare;
        continue;
      }
      place_ = place_ + Affine::OfAxis(axis, pitch_);
      pitch_ *= points;
      axes_within_.push_back(axis);
    }

    place_ = place_ + (Within(swaths_.axis, start_) * pitch_);
  }

  Site SiteIn(int row, AxisId lane) const {
    return {row, (place_ + Affine::OfAxis(lane)) * ByteSize(kernel_.row_buffers[row].dtype),
            /*in_row_buffer=*/true};
  }

  Node FillOf(const Expr& load, int row) {
    Node fill{Transposition{.in_memory = SiteOf(load),
                            .in_scratch = SiteIn(row, schedule_.lane_axis),
                            .across = across_,
                            .axis = swaths_.axis,
                            .dtype = load.dtype,
                            .is_store = false,
                            .distance = DistanceToNext(load),
                            .ends_anywhere = swaths_.ends_anywhere}};
    if (owner_ == leaf_) {
      const AxisId first = schedule_.AddAxis(kernel_.extents[across_]);
      Affine& position = fill.As<Transposition>()->in_scratch.position;
      position = position + Affine::OfAxis(first, ByteSize(load.dtype));
      Wrap(fill, Steps{.axis = across_,
                       .width = kWidestSquare,
                       .tail_width = kWidestSquare,
                       .numbers_lanes = true,
                       .start = first});
    }
    for (const AxisId axis : axes_within_) Wrap(fill, Steps{axis});
    return fill;
  }

  // Each square asks for its like in the next round of the innermost loop that has several.
  Dim DistanceToNext(const Expr& load) const {
    struct Loop {
      AxisId axis;
      Dim step;
      // It counts if its axis is longer than this.
      Dim few = step * tuning::kFewRoundsOfSwath;
    };
    // Outermost first.
    std::vector<Loop> loops;
    for (const AxisId axis : kernel_.root().axes)
      loops.push_back({axis, axis == across_ ? LanesOf(schedule_, kRoot) : 1});
    for (const Pieces* block : blocks_around_) {
      if (std::ranges::count(axes_around_, block->axis) == 0)
        loops.push_back({block->axis, block->length});
    }
    for (const AxisId axis : axes_around_) loops.push_back({axis, 1});
    loops.push_back({swaths_.axis, swaths_.length});
    // Short rows ask for the next ones, since all their swaths fit in the cache.
    if (owner_ == kRoot)
      loops.back().few = Max(loops.back().few,
                             tuning::kMaxTransposedBytes / Max(1, pitch_ * ByteSize(load.dtype)));
    if (owner_ == leaf_) loops.push_back({across_, kWidestSquare, tuning::kFewRowsOfSwath});

    Dim distance = tuning::kDistanceInSwath;
    int left = static_cast<int>(loops.size());
    for (const auto& [axis, step, few] : loops) {
      const Dim has_several = OneIfPositive(kernel_.extents[axis] - few);
      // Each test that is left to the run doubles the expression.
      const bool is_far_out = --left >= kMostOpenLoops && !has_several.is_constant();
      if (load.position.Uses(axis) && !is_far_out)
        distance += has_several * ((load.position.Stride(axis) * step) - distance);
    }
    return distance;
  }

  Schedule& schedule_;
  Kernel& kernel_;
  StageId leaf_;
  const Swaths& swaths_;
  // The stage that has the lanes, and its last axis.
  StageId owner_;
  AxisId across_;
  AxisId start_;
  // The leaf's loops outside a swath, outermost first.
  std::vector<Pieces*> blocks_around_;
  std::vector<AxisId> axes_around_;
  // Its other axes, innermost first, but for the two that a transposition swaps.
  std::vector<AxisId> axes_within_;
  // In elements: a point's place in scratch, but for its lane, and how far apart a swath's lie.
  Affine place_;
  Dim pitch_ = 1;
};

}  // namespace

bool SuitsSwaths(const Expr& load, AxisId axis, AxisId across) {
  return load.kind == Expr::Kind::kLoad && load.is_plain_load() && !IsComplex(load.dtype) &&
         load.position.Stride(axis) == ByteSize(load.dtype) && load.position.Uses(across);
}

void TransposeSwaths(Schedule& schedule, StageId leaf, const Swaths& swaths) {
  SwathTransposer(schedule, leaf, swaths).Run();
}

}  // namespace smelt::tree
