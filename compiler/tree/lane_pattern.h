#ifndef SMELT_COMPILER_TREE_LANE_PATTERN_H_
#define SMELT_COMPILER_TREE_LANE_PATTERN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/kernel/affine.h"

namespace smelt {

// Picking every fifth element takes as many shuffles as gathering takes loads.
inline constexpr int64_t kMaxNearStride = 4;
// The members of a group share their loads, so it may be larger.
inline constexpr int64_t kLargestGroup = 8;
// So many runs of memory are still woven into one vector by shuffles.
inline constexpr int kMaxWovenRuns = 8;

// Which points a vector's lanes hold: a box over some axes, the first of them fastest. It is dense,
// but for one side that may step from block to block.
class LanePattern {
 public:
  struct Side {
    AxisId axis;
    int count;
  };

  int lanes() const { return lanes_; }
  const std::vector<Side>& sides() const { return sides_; }

  // This pattern again for each of `count` points along `axis`.
  LanePattern Times(AxisId axis, int count) const;

  // Without the last side.
  LanePattern Inner() const;

  // This pattern again in each of `count` blocks of `axis`, whose starts lie `length` apart.
  LanePattern InBlocks(AxisId axis, int count, int64_t length) const;
  // If it has such blocks.
  std::optional<AxisId> block_axis() const;
  int block_count() const { return block_side_ ? sides_[*block_side_].count : 1; }
  int64_t block_length() const { return block_length_; }
  // The lanes of one of them.
  LanePattern InOneBlock() const;
  // For each lane, its block, and its place among the lanes of that.
  std::vector<std::pair<int, int>> LanesByBlock(int lanes) const;

  // Whether neighbouring lanes take turns among a few contiguous runs, as a pixel's do among
  // planes.
  bool Weaves(const Affine& position, int element_bytes) const;

  // For each lane, how far along `axis` it is from the first.
  std::vector<int64_t> Steps(AxisId axis) const;
  // The same for a position. Nothing if that takes a symbolic stride. Loaded terms are left out.
  std::optional<std::vector<int64_t>> Offsets(const Affine& position) const;

 private:
  std::vector<Side> sides_;
  int lanes_ = 1;
  // A position in `sides_`.
  std::optional<size_t> block_side_;
  int64_t block_length_ = 1;
};

// How the lanes' elements lie in memory.
enum class Spacing : uint8_t {
  kSame,
  kContiguous,
  kNear,  // Close enough to load everything between, and pick.
  kFar,
};

// Whether a fixed stride is a short step either way, so that a vector's elements are
// Spacing::kNear.
bool IsShortStep(const Dim& stride, int element_bytes);

// Whether each point of `across` has a group of a few elements along `axis`, all without gaps, as
// the pixels of an image have channels.
bool HoldsGroups(const Affine& position, int element_bytes, AxisId across, AxisId axis,
                 const Dim& extent);

Spacing SpacingOf(const std::vector<int64_t>& offsets, int element_bytes);

}  // namespace smelt

#endif  // SMELT_COMPILER_TREE_LANE_PATTERN_H_
