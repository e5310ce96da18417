#include "compiler/lowering/lane_copy.h"

#include <algorithm>

namespace smelt {
namespace {

using loops::Value;

constexpr int kLanesPerRound = 8;

}  // namespace

LaneCopy::LaneCopy(Frame& frame, const Point& point, const Region& region, const Affine& position,
                   DType dtype, int parts)
    : frame_(frame),
      region_(region),
      element_{dtype, parts},
      vector_{dtype, parts * point.lanes()} {
  int64_t in_scratch = int64_t{parts} * ByteSize(dtype);
  for (const auto& [axis, count] : point.pattern.sides()) {
    sides_.push_back({count, frame.Size(position.Stride(axis)), in_scratch});
    in_scratch *= count;
  }
}

Value LaneCopy::Load(Value first) const {
  const Region scratch = frame_.ReserveScratch(vector_.lanes * ByteSize(vector_.dtype));
  ForEachLane(sides_.size(), first, frame_.Size(0), [&](Value in_memory, Value in_scratch) {
    frame_.Store(scratch, in_scratch, frame_.Load(element_, region_, in_memory));
  });
  return frame_.Load(vector_, scratch, frame_.Size(0));
}

void LaneCopy::Store(Value first, Value value) const {
  const Region scratch = frame_.ReserveScratch(vector_.lanes * ByteSize(vector_.dtype));
  frame_.Store(scratch, frame_.Size(0), value);
  ForEachLane(sides_.size(), first, frame_.Size(0), [&](Value in_memory, Value in_scratch) {
    frame_.Store(region_, in_memory, frame_.Load(element_, scratch, in_scratch));
  });
}

void LaneCopy::ForEachLane(size_t sides, Value in_memory, Value in_scratch, Move move) const {
  if (sides == 0) return move(in_memory, in_scratch);
  const Side& side = sides_[sides - 1];
  const auto run = [&](Value first, int count) {
    Value place = in_memory + (first * side.in_memory);
    const Value start = in_scratch + (first * side.in_scratch);
    for (int i = 0; i < count; ++i, place = place + side.in_memory)
      ForEachLane(sides - 1, place, start + (i * side.in_scratch), move);
  };
  const auto within = static_cast<int>(side.in_scratch / sides_.front().in_scratch);
  const int round = std::max(1, kLanesPerRound / within);
  const int whole = side.count - (side.count % round);
  frame_.builder().For(frame_.Size(0), frame_.Size(whole), frame_.Size(round),
                       [&](Value first) { run(first, round); });
  run(frame_.Size(whole), side.count - whole);
}

}  // namespace smelt
