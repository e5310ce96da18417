#include "compiler/lines/running.h"

#include <algorithm>
#include <bit>
#include <vector>

namespace smelt::lines {

namespace {

using loops::Value;

State BlockOfStep(const Accumulators& accumulators, const Point& point, AxisId axis) {
  return accumulators.Update(accumulators.EmptyBlock(point.lanes()), point, *point.indices[axis],
                             point.Mask());
}

// Sklansky's scheme: each half of a run takes in the total of the half before it. Unlike one that
// shifts lanes, it never lets a sum of positive elements fall from one lane to the next.
State AlongLanes(State state, const State& empty, int lines, bool reverse,
                 absl::FunctionRef<State(const State&, const State&)> merge) {
  const int lanes = state.front().lanes();
  const int places = lanes / lines;
  for (int half = 1; half < places; half *= 2) {
    std::vector<int64_t> picks(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      const int place = lane / lines;
      const bool is_later = ((place & half) == 0) == reverse;
      const int source = (place & -(2 * half)) + half - (reverse ? 0 : 1);
      picks[lane] = is_later && source < places ? (source * lines) + (lane % lines) : lanes + lane;
    }
    State earlier;
    for (size_t part = 0; part < state.size(); ++part)
      earlier.push_back(Shuffle(state[part], empty[part], picks));
    state = merge(earlier, state);
  }
  return state;
}

}  // namespace

State TotalsOfStep(const Accumulators& accumulators, const Point& point, AxisId axis) {
  return accumulators.Close(BlockOfStep(accumulators, point, axis), *point.indices[axis],
                            point.lanes());
}

Running RunStep(const Accumulators& accumulators, const Point& point, AxisId axis, bool reverse,
                const State& carry) {
  const int lanes = point.lanes();
  if (lanes == 1 || point.pattern.sides().back().axis != axis) {
    const State totals = accumulators.Merge(carry, TotalsOfStep(accumulators, point, axis));
    return {totals, totals};
  }

  const int lines = point.pattern.Inner().lanes();
  const State within =
      accumulators.merges_blocks()
          ? accumulators.Close(AlongLanes(BlockOfStep(accumulators, point, axis),
                                          accumulators.EmptyBlock(lanes), lines, reverse,
                                          [&](const State& a, const State& b) {
                                            return accumulators.Merge(a, b,
                                                                      Accumulators::Level::kBlock);
                                          }),
                               *point.indices[axis], lanes)
          : AlongLanes(TotalsOfStep(accumulators, point, axis), accumulators.EmptyTotal(lanes),
                       lines, reverse,
                       [&](const State& a, const State& b) { return accumulators.Merge(a, b); });
  std::vector<int64_t> own_line = Iota(lanes);
  for (int64_t& lane : own_line) lane %= lines;
  State before;
  for (const Value part : carry)
    before.push_back(lines == 1 ? Splat(part, lanes) : Shuffle(part, own_line));
  Running running{accumulators.Merge(before, within)};
  for (const Value part : running.totals)
    running.carry.push_back(Slice(part, reverse ? 0 : lanes - lines, lines));
  return running;
}

int ScannedLanes(const Kernel& kernel, const Dim& length, const Target& target) {
  if (target.device == Device::kCuda) return 1;
  int64_t lanes = tuning::kMostScannedLanes;
  for (const Reduction& reduction : kernel.reductions)
    lanes = std::min<int64_t>(lanes,
                              tuning::kScannedBytes / ByteSize(RealPart(reduction.element_dtype)));
  return static_cast<int>(
      std::bit_ceil<uint64_t>(std::min(lanes, length.constant().value_or(lanes))));
}

}  // namespace smelt::lines
