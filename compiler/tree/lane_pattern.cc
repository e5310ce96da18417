#include "compiler/tree/lane_pattern.h"

#include <algorithm>

namespace smelt {

LanePattern LanePattern::Times(AxisId axis, int count) const {
  LanePattern wider = *this;
  if (count > 1) wider.sides_.push_back({axis, count});
  wider.lanes_ *= count;
  return wider;
}

LanePattern LanePattern::Inner() const {
  LanePattern inner = *this;
  inner.lanes_ /= sides_.back().count;
  inner.sides_.pop_back();
  return inner;
}

LanePattern LanePattern::InBlocks(AxisId axis, int count, int64_t length) const {
  LanePattern wider = Times(axis, count);
  wider.block_side_ = sides_.size();
  wider.block_length_ = length;
  return wider;
}

std::optional<AxisId> LanePattern::block_axis() const {
  return block_side_ ? std::optional(sides_[*block_side_].axis) : std::nullopt;
}

LanePattern LanePattern::InOneBlock() const {
  LanePattern own;
  for (size_t side = 0; side < sides_.size(); ++side) {
    if (side != block_side_) own = own.Times(sides_[side].axis, sides_[side].count);
  }
  return own;
}

std::vector<std::pair<int, int>> LanePattern::LanesByBlock(int lanes) const {
  int inner = 1;
  for (size_t side = 0; side < block_side_; ++side) inner *= sides_[side].count;
  const int count = block_count();
  std::vector<std::pair<int, int>> places;
  for (int lane = 0; lane < lanes; ++lane)
    places.emplace_back(lane / inner % count, (lane % inner) + (lane / inner / count * inner));
  return places;
}

bool LanePattern::Weaves(const Affine& position, int element_bytes) const {
  return sides_.size() == 2 && sides_.front().count <= kMaxWovenRuns && position.loaded.empty() &&
         position.Uses(sides_.front().axis) && position.Stride(sides_.back().axis) == element_bytes;
}

std::vector<int64_t> LanePattern::Steps(AxisId axis) const {
  std::vector<int64_t> steps(lanes_);
  int period = 1;
  for (const Side& side : sides_) {
    const int64_t step = block_side_ && &side == &sides_[*block_side_] ? block_length_ : 1;
    for (int lane = 0; lane < lanes_ && side.axis == axis; ++lane)
      steps[lane] += lane / period % side.count * step;
    period *= side.count;
  }
  return steps;
}

std::optional<std::vector<int64_t>> LanePattern::Offsets(const Affine& position) const {
  std::vector<int64_t> offsets(lanes_);
  for (const Side& side : sides_) {
    const std::optional<int64_t> stride = position.Stride(side.axis).constant();
    if (!stride) return std::nullopt;
    const std::vector<int64_t> steps = Steps(side.axis);
    for (int lane = 0; lane < lanes_; ++lane) offsets[lane] += steps[lane] * *stride;
  }
  return offsets;
}

bool IsShortStep(const Dim& stride, int element_bytes) {
  const int64_t bytes = std::abs(stride.constant().value_or(0));
  return bytes > 0 && bytes <= int64_t{kMaxNearStride} * element_bytes &&
         bytes % element_bytes == 0;
}

bool HoldsGroups(const Affine& position, int element_bytes, AxisId across, AxisId axis,
                 const Dim& extent) {
  const int64_t size = extent.constant().value_or(0);
  return size > 1 && size <= kLargestGroup && position.Stride(axis) == element_bytes &&
         position.Stride(across) == size * element_bytes;
}

Spacing SpacingOf(const std::vector<int64_t>& offsets, int element_bytes) {
  const auto [lowest, highest] = std::ranges::minmax(offsets);
  if (lowest == highest) return Spacing::kSame;
  const auto breaks_run = [&](int64_t offset, int64_t next) {
    return next != offset + element_bytes;
  };
  if (std::ranges::adjacent_find(offsets, breaks_run) == offsets.end()) return Spacing::kContiguous;
  return highest - lowest < kMaxNearStride * element_bytes * std::ssize(offsets) ? Spacing::kNear
                                                                                 : Spacing::kFar;
}

}  // namespace smelt
