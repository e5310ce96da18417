#include "compiler/lowering/point.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace smelt {
namespace {

using loops::Value;
using loops::Values;

void Repeat(Element& element, int lanes, int times) {
  std::vector<int64_t> picks = Iota(lanes * times);
  for (int64_t& pick : picks) pick %= lanes;
  for (Value& part : element.parts) part = part.lanes() == 1 ? part : Shuffle(part, picks);
}

void RepeatValues(Point& point, int lanes, int times) {
  for (std::optional<Element>& value : point.values) {
    if (value) Repeat(*value, lanes, times);
  }
  for (std::vector<Element>& of_reduction : point.results) {
    for (Element& result : of_reduction) Repeat(result, lanes, times);
  }
}

}  // namespace

bool Point::Binds(const Affine& position) const {
  return std::ranges::all_of(
      position.axes, [&](const Affine::Term& term) { return indices[term.variable].has_value(); });
}

std::optional<Value> Point::Mask() const {
  if (!active_lanes) return std::nullopt;
  std::vector<int64_t> numbers = Iota(lanes());
  for (int64_t& number : numbers) number %= masked_lanes;
  return active_lanes->builder().Lanes(DType::kI32, numbers) < Convert(*active_lanes, DType::kI32);
}

Point Point::Spread(AxisId axis, Value first, int count, std::optional<Value> active) const {
  Point inner = *this;
  inner.indices[axis] = first;
  if (count == 1) return inner;
  inner.pattern = pattern.Times(axis, count);
  if (active) {
    inner.active_lanes = *active * lanes();
    inner.masked_lanes = inner.lanes();
  }
  RepeatValues(inner, lanes(), count);
  return inner;
}

Point Point::InBlocks(AxisId axis, int count, int64_t length) const {
  Point inner = *this;
  inner.pattern = pattern.InBlocks(axis, count, length);
  RepeatValues(inner, lanes(), count);
  return inner;
}

Point Point::InBlock(int number) const {
  Point own = *this;
  own.pattern = pattern.InOneBlock();
  if (std::optional<Value>& index = own.indices[*pattern.block_axis()])
    index = *index + (number * pattern.block_length());
  own.values.assign(values.size(), std::nullopt);
  return own;
}

Point Point::Slab(int index, const Affine& position) const {
  Point slab = *this;
  const AxisId axis = pattern.sides().back().axis;
  slab.pattern = pattern.Inner();
  slab.indices[axis] = *indices[axis] + index;
  if (lane_axis && lanes() <= numbered_lanes)
    slab.indices[*lane_axis] = *indices[*lane_axis] + (index * slab.lanes());
  slab.values.assign(values.size(), std::nullopt);
  for (const Affine::Term& term : position.loaded) {
    const Value all = values[term.variable]->value();
    slab.values[term.variable] = {
        DType::kI64, {all.lanes() == 1 ? all : Slice(all, index * slab.lanes(), slab.lanes())}};
  }
  return slab;
}

Point Point::Run(int index) const {
  const auto [woven, runs] = pattern.sides().front();
  const auto [axis, count] = pattern.sides().back();
  Point run = *this;
  run.pattern = LanePattern().Times(axis, count);
  run.indices[woven] = *indices[woven] + index;
  run.values.assign(values.size(), std::nullopt);
  if (active_lanes) run.active_lanes = *active_lanes / runs;
  run.masked_lanes = count;
  return run;
}

Value LaneOffsets::Sum() const {
  Value sum = base;
  if (std::ranges::count(fixed, 0) != std::ssize(fixed))
    sum = sum + base.builder().Lanes(DType::kI64, fixed);
  return varying ? sum + *varying : sum;
}

LaneOffsets Locate(Frame& frame, const Point& point, const Affine& position) {
  LaneOffsets offsets{frame.Size(position.offset), std::vector<int64_t>(point.lanes())};
  const auto add = [&](Value term) {
    if (term.lanes() == 1) {
      offsets.base = offsets.base + term;
    } else {
      offsets.varying = offsets.varying ? *offsets.varying + term : term;
    }
  };
  for (const auto& [axis, stride] : position.axes) {
    add(*point.indices[axis] * frame.Size(stride));
    std::vector<int64_t> steps = point.pattern.Steps(axis);
    for (int lane = 0; lane < point.lanes() && axis == point.lane_axis; ++lane)
      steps[lane] = lane % point.numbered_lanes;
    if (const std::optional<int64_t> bytes = stride.constant()) {
      for (int lane = 0; lane < point.lanes(); ++lane) offsets.fixed[lane] += steps[lane] * *bytes;
    } else if (steps.back() != 0) {
      add(frame.builder().Lanes(DType::kI64, steps) * frame.Size(stride));
    }
  }
  for (const auto& [index, stride] : position.loaded)
    add(point.values[index]->value() * frame.Size(stride));
  return offsets;
}

Values ForEachStep(Frame& frame, const Point& point, const Stepping& stepping, const Range& range,
                   const Values& initial, StepBody body) {
  loops::Builder& builder = frame.builder();
  const AxisId axis = stepping.axis;
  const Dim whole_steps = stepping.extent / stepping.width * stepping.width;
  const Dim rest = stepping.extent - whole_steps;
  const Value tail = rest == 0 ? range.end : Min(range.end, frame.Size(whole_steps));
  Values carried = builder.For(range.begin, tail, builder.Index(stepping.width), initial,
                               [&](Value index, const Values& state) {
                                 return body(point.Spread(axis, index, stepping.width), state);
                               });
  if (rest == 0) return carried;
  if (rest.is_constant() && !stepping.masks_any_tail) {
    const auto last_step = [&] {
      return body(point.Spread(axis, frame.Size(whole_steps), static_cast<int>(*rest.constant())),
                  carried);
    };
    return builder.If(tail < range.end, last_step, [&] { return Values(carried); });
  }
  return builder.For(tail, range.end, builder.Index(stepping.tail_width), carried,
                     [&](Value index, const Values& state) {
                       return body(point.Spread(axis, index, stepping.tail_width,
                                                Min(range.end - index, stepping.tail_width)),
                                   state);
                     });
}

void ForEachStep(Frame& frame, const Point& point, const Stepping& stepping, const Range& range,
                 absl::FunctionRef<void(Point)> body) {
  ForEachStep(frame, point, stepping, range, {}, [&](Point step, const Values&) {
    body(std::move(step));
    return Values{};
  });
}

void BindAxes(Frame& frame, const Kernel& kernel, const std::vector<AxisId>& axes, Value position,
              Point& point) {
  if (axes.size() == 1) point.indices[axes.front()] = position;
  if (axes.size() <= 1) return;
  // Dividing is several times quicker in 32 bits.
  const std::optional<int64_t> count = kernel.PointCount(axes).constant();
  const bool is_small = count && *count <= std::numeric_limits<int32_t>::max();
  const auto as_unsigned = [&](Value number) {
    return is_small ? Convert(number, DType::kU32) : Bitcast(number, DType::kU64);
  };
  Value rest = as_unsigned(position);
  for (size_t i = axes.size(); i-- > 0;) {
    const Value extent = as_unsigned(frame.Size(kernel.extents[axes[i]]));
    const Value above = rest / extent;
    point.indices[axes[i]] = Convert(i == 0 ? rest : rest - (above * extent), DType::kI64);
    rest = above;
  }
}

std::vector<int64_t> Iota(int count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace smelt
