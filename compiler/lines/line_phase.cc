#include "compiler/lines/line_phase.h"

#include <bit>
#include <cstdlib>
#include <utility>

#include "compiler/gpu/machine.h"

namespace smelt::lines {

using loops::Value;
using loops::Values;

void LinePhase::ForEachUnit(const Dim& pieces, const std::vector<bool>& needed,
                            absl::FunctionRef<void(const Unit&)> body) {
  const Dim tiles = layout_.Tiles(kernel_);
  units_ = kernel_.PointCount(layout_.outer) * pieces * tiles;
  Point start(kernel_);
  evaluator_.Advance(needed, start);

  const auto run = [&](Value number) {
    Value rest = number;
    const auto next_digit = [&](const Dim& count) {
      const Value divisor = Size(Max(count, 1));
      return std::exchange(rest, rest / divisor) % divisor;
    };
    const Value first_line = next_digit(tiles) * layout_.tile;
    Unit unit{start, next_digit(pieces), {first_line, first_line + 1}, number};
    for (size_t i = layout_.outer.size(); i-- > 0;)
      unit.point.indices[layout_.outer[i]] =
          i == 0 ? rest : next_digit(kernel_.extents[layout_.outer[i]]);
    if (layout_.has_lanes_across()) {
      unit.tile.end = Min(first_line + layout_.tile, Size(kernel_.extents[*layout_.across]));
    } else if (layout_.across) {
      unit.point.indices[*layout_.across] = first_line;
    }
    evaluator_.Advance(needed, unit.point);
    body(unit);
  };
  if (frame_.target().device == Device::kCpu)
    return builder().For(builder().FirstUnit(), builder().EndUnit(), Size(1), run);
  const Value number = (builder().FirstUnit() * gpu::kThreadBlockSize) + builder().Thread();
  builder().If(number < Size(units_), [&] { run(number); });
}

void LinePhase::ForEachStepAcross(const Unit& unit, const Point& point,
                                  absl::FunctionRef<void(Point)> body) {
  if (!layout_.has_lanes_across()) return body(point);
  ForEachStep(frame_, point,
              {*layout_.across, kernel_.extents[*layout_.across], layout_.step, layout_.step},
              unit.tile, body);
}

Values LinePhase::Sweep(const Point& point, const Steps& steps, const Values& initial,
                        StepBody body) {
  const Value begin = steps.range.begin;
  const Value end = steps.range.end;
  const bool is_whole = steps.is_whole || steps.width == 1;
  const Value tail = is_whole ? end : begin + ((end - begin) & -steps.width);
  const auto whole_steps = [&](const Values& before) {
    return builder().For(
        begin, tail, Size(steps.width), before, [&](Value counter, const Values& carried) {
          const Value index = steps.reverse ? tail - steps.width - (counter - begin) : counter;
          return body(point.Spread(steps.axis, index, steps.width), carried);
        });
  };
  const auto masked_step = [&](const Values& before) {
    if (is_whole) return before;
    return builder().If(
        tail < end,
        [&] { return body(point.Spread(steps.axis, tail, steps.width, end - tail), before); },
        [&] { return Values(before); });
  };
  return steps.reverse ? whole_steps(masked_step(initial)) : masked_step(whole_steps(initial));
}

void LinePhase::Prefetch(const Point& point, int64_t ahead) {
  if (point.lanes() == 1 || point.active_lanes) return;
  const auto ask_for = [&](const Site& site, DType dtype) {
    const Affine& position = site.position;
    const int bytes = ByteSize(dtype);
    if (!point.Binds(position) || !position.Uses(layout_.along) ||
        position.Stride(point.pattern.sides().front().axis) != bytes)
      return;
    const Value first =
        Locate(frame_, point, position).base + (Size(position.Stride(layout_.along)) * ahead);
    for (int64_t offset = 0; offset < int64_t{point.lanes()} * bytes; offset += kCacheLine)
      frame_.Prefetch({site.buffer}, first + offset);
  };
  for (const Expr& load : kernel_.exprs) {
    if (load.is_plain_load()) ask_for(SiteOf(load), load.dtype);
  }
  // The hardware foresees stores along a line, which may also go past the caches.
  if (!layout_.has_lanes_across()) return;
  for (const Store& store : kernel_.stages[kLineStage].stores) {
    if (store.site.position.loaded.empty()) ask_for(store.site, kernel_.exprs[store.value].dtype);
  }
}

void LinePhase::Conclude(Point point) {
  evaluator_.Advance(NeededFor(kernel_.exprs, DirectUses(kernel_, kRoot)), point);
  for (const Store& store : kernel_.root().stores) evaluator_.Store(store, point);
}

LoweredPhase LinePhase::Finish(const Dim& cycles) && {
  if (frame_.target().device == Device::kCpu) return std::move(frame_).Finish(units_, cycles);
  return std::move(frame_).FinishForGpu(CeilDiv(units_, gpu::kThreadBlockSize),
                                        gpu::kThreadBlockSize);
}

Dim CyclesAt(const Dim& points, const Kernel& kernel, int more_cost) {
  // A core does about so many instructions' work on single elements in a cycle.
  constexpr int64_t kCostPerCycle = 16;
  int cost = more_cost;
  for (const Expr& expr : kernel.exprs) cost += Cost(expr);
  return points * cost / kCostPerCycle;
}

Value BitWidth(Frame& frame, const Dim& size) {
  if (const std::optional<int64_t> known = size.constant())
    return frame.Size(static_cast<int64_t>(std::bit_width<uint64_t>(*known)));
  const auto count = [&](Value bit, const Values& so_far) {
    return Values{Select((frame.Size(size) >> bit) > 0, bit + 1, so_far.front())};
  };
  return frame.builder()
      .For(frame.Size(0), frame.Size(63), frame.Size(1), {frame.Size(0)}, count)
      .front();
}

}  // namespace smelt::lines
