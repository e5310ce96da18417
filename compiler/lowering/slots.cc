#include "compiler/lowering/slots.h"

#include <algorithm>

namespace smelt {

using Level = tree::Accumulator::Level;
using Place = tree::Accumulator::Place;

namespace {

// The state of each block that the pattern runs abreast, or the one state.
std::vector<State> ByBlocks(const State& all, const LanePattern& pattern) {
  if (!pattern.block_axis()) return {all};
  std::vector<std::vector<int64_t>> picks(pattern.block_count());
  int64_t lane = 0;
  for (const auto& [block, place] : pattern.LanesByBlock(all.front().lanes()))
    picks[block].push_back(lane++);
  std::vector<State> states(picks.size());
  for (size_t block = 0; block < picks.size(); ++block) {
    for (const loops::Value part : all) states[block].push_back(Shuffle(part, picks[block]));
  }
  return states;
}

}  // namespace

Slots::Slots(Frame& frame, const tree::Schedule& schedule, int partials)
    : frame_(frame), schedule_(schedule) {
  for (const tree::Accumulator& own : schedule.accumulators) {
    Held& held = all_.emplace_back(Held{own, {frame, schedule.kernel, own.stage, own.reductions}});
    if (own.place != Place::kPartials) continue;
    held.origin = frame.Size(0);
    const Dim length = own.length * Min(own.condition, 1);
    const Dim start = partial_bytes_.value_or(0);
    held.array.emplace(held.parts(), length, partials, start);
    partial_bytes_ = start + StateArray::Bytes(held.parts(), length);
  }
}

void Slots::Declare(int accumulator, const Point& point, loops::Value origin) {
  Held& held = all_[accumulator];
  held.origin = origin;
  held.is_declared_in_tail = point.active_lanes.has_value();
  if (held.accumulator.place == Place::kRegisters) {
    const int64_t states = std::max<int64_t>(*held.accumulator.length.constant(), 1);
    held.registers.resize(states * held.parts().size());
    for (int64_t index = 0; index < states; ++index) Clear({accumulator, {index}}, point);
  } else if (!held.array) {
    held.array = StateArray::InScratch(frame_, held.parts(),
                                       held.accumulator.length + held.accumulator.padding);
  }
  if (held.accumulator.padding == 0) return;
  // Left as it is, it could hold subnormal numbers, which are slow to work on.
  Clear({accumulator, Affine::OfAxis(schedule_.lane_axis)},
        Point(schedule_.kernel)
            .Spread(schedule_.lane_axis, frame_.Size(held.accumulator.length),
                    held.accumulator.padding));
}

void Slots::Clear(const tree::Slot& slot, const Point& point) {
  const Held& held = all_[slot.accumulator];
  const int lanes = point.lanes() * held.accumulator.strands;
  Write(slot, point, held.reducers.Empty(held.accumulator.level, lanes));
}

void Slots::Update(const tree::Slot& slot, const Point& point) {
  const Held& held = all_[slot.accumulator];
  if (point.lanes() > 1 && held.reducers.reduction(0).column &&
      std::ranges::count(schedule_.kernel.root().axes, point.pattern.sides().front().axis) > 0) {
    // The lanes are rows, and so all feed one state.
    Point column(schedule_.kernel);
    column.indices = point.indices;
    return Write(slot, column,
                 held.reducers.UpdateFromLanes(Read(slot, column), point, *held.origin));
  }
  if (point.active_lanes && point.lanes() <= held.accumulator.padding) {
    Point whole = point;
    whole.active_lanes.reset();
    return Write(slot, whole, held.reducers.Update(Read(slot, whole), point, *held.origin));
  }
  // An array's own loads and stores leave masked lanes alone.
  const bool needs_mask = !held.array && !held.is_declared_in_tail;
  Write(slot, point,
        held.reducers.Update(Read(slot, point), point, *held.origin,
                             needs_mask ? point.Mask() : std::nullopt));
}

void Slots::Merge(const tree::Slot& into, const tree::Slot& from, const Point& point) {
  const Held& held = all_[into.accumulator];
  State merged = Read(into, point);
  for (const State& block : ByBlocks(ReadFor(held, from, point), point.pattern))
    merged = held.reducers.Merge(merged, block, held.accumulator.level);
  Write(into, point, merged);
}

void Slots::Move(const tree::Slot& into, const tree::Slot& from, const Point& point) {
  Held& held = all_[into.accumulator];
  // A block that comes back from scratch still counts its indices from where it began.
  if (held.is_block() && !held.array) held.origin = all_[from.accumulator].origin;
  Write(into, point, ReadFor(held, from, point));
}

void Slots::Finish(const tree::Slot& slot, Point& point) {
  all_[slot.accumulator].reducers.Finish(ReadTotal(slot, point, point.lanes()), point);
}

loops::Values Slots::Registers(const std::vector<int>& accumulators) const {
  loops::Values values;
  for (int id : accumulators)
    values.insert(values.end(), all_[id].registers.begin(), all_[id].registers.end());
  return values;
}

void Slots::SetRegisters(const std::vector<int>& accumulators, const loops::Values& values) {
  auto next = values.begin();
  for (int id : accumulators) {
    for (loops::Value& part : all_[id].registers) part = *next++;
  }
}

State Slots::Read(const tree::Slot& slot, const Point& point) const {
  const Held& held = all_[slot.accumulator];
  if (!held.array) {
    const auto first = held.registers.begin() + FirstRegister(slot, point);
    return {first, first + std::ssize(held.parts())};
  }
  if (!held.accumulator.lies_by_steps())
    return held.array->Load(frame_, point, slot.index, frame_.Size(0));
  return held.array->Load(frame_, StepInScratch(slot, point), Affine::OfAxis(schedule_.lane_axis),
                          frame_.Size(0));
}

void Slots::Write(const tree::Slot& slot, const Point& point, const State& state) {
  Held& held = all_[slot.accumulator];
  if (!held.array) {
    std::ranges::copy(state, held.registers.begin() + FirstRegister(slot, point));
  } else if (!held.accumulator.lies_by_steps()) {
    held.array->Store(frame_, point, slot.index, frame_.Size(0), state);
  } else {
    held.array->Store(frame_, StepInScratch(slot, point), Affine::OfAxis(schedule_.lane_axis),
                      frame_.Size(0), state);
  }
}

State Slots::ReadTotal(const tree::Slot& slot, const Point& point, int lanes) const {
  const Held& held = all_[slot.accumulator];
  State state = Read(slot, point);
  if (held.accumulator.place == Place::kScratchByPoints)
    state = held.reducers.FoldNeighbours(state, lanes, held.accumulator.level);
  if (held.is_block()) return held.reducers.Close(state, *held.origin, lanes);
  return held.reducers.Fold(
      held.reducers.Widen(state, held.accumulator.level, Level::kTotal, *held.origin), lanes);
}

State Slots::ReadFor(const Held& into, const tree::Slot& from, const Point& point) const {
  const tree::Accumulator& own = into.accumulator;
  if (own.level == Level::kTotal) return ReadTotal(from, point, point.lanes() * own.strands);
  const Held& held = all_[from.accumulator];
  State state =
      held.reducers.Widen(Read(from, point), held.accumulator.level, own.level, *held.origin);
  if (own.place != Place::kScratchByPoints) return state;
  return held.reducers.Fold(state, own.strands, Accumulators::Alone, own.level);
}

int64_t Slots::FirstRegister(const tree::Slot& slot, const Point& point) const {
  return *Locate(frame_, point, slot.index).base.known() *
         std::ssize(all_[slot.accumulator].parts());
}

Point Slots::StepInScratch(const tree::Slot& slot, const Point& point) const {
  return Point(schedule_.kernel)
      .Spread(schedule_.lane_axis, Locate(frame_, point, slot.index).base,
              point.lanes() * all_[slot.accumulator].accumulator.strands);
}

}  // namespace smelt
