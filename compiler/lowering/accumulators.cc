#include "compiler/lowering/accumulators.h"

#include <algorithm>
#include <utility>

#include "compiler/maths/elementwise.h"

namespace smelt {
namespace {

using loops::Value;
using Level = Accumulators::Level;

template <typename T>
void Append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

bool IsWide(const Reducer& reducer, Level level) {
  return level == Level::kTotal || (level == Level::kFold && !reducer.traits().merges_narrow);
}

const std::vector<StatePart>& PartsOf(const Reducer& reducer, Level level) {
  return IsWide(reducer, level) ? reducer.traits().wide : reducer.traits().narrow;
}

Value SomeLanes(Value all, int first, int count) {
  return all.lanes() == 1 ? all : Slice(all, first, count);
}

Item SliceItem(Item item, int first, int count) {
  item.element.parts = SliceState(item.element.parts, first, count);
  if (item.factor) item.factor = SomeLanes(*item.factor, first, count);
  if (item.index) item.index = SomeLanes(*item.index, first, count);
  if (item.mask) item.mask = SomeLanes(*item.mask, first, count);
  return item;
}

Value WithFirstLanes(Value whole, Value first) {
  if (first.lanes() == whole.lanes()) return first;
  std::vector<int64_t> padded = Iota(whole.lanes());
  std::vector<int64_t> picks = padded;
  for (int lane = first.lanes(); lane < whole.lanes(); ++lane) {
    padded[lane] = 0;
    picks[lane] += whole.lanes();
  }
  return Shuffle(Shuffle(first, padded), whole, picks);
}

}  // namespace

Accumulators::Accumulators(Frame& frame, const Kernel& kernel, StageId stage,
                           std::vector<int> reductions)
    : frame_(frame), kernel_(kernel), stage_(stage), ids_(std::move(reductions)) {
  for (int id : ids_) reducers_.push_back(MakeReducer(kernel, stage, id, frame.target().device));
}

std::vector<StatePart> Accumulators::Parts(Level level) const {
  std::vector<StatePart> parts;
  for (const auto& reducer : reducers_) Append(parts, PartsOf(*reducer, level));
  return parts;
}

int64_t Accumulators::block_steps() const {
  int64_t steps = INT32_MAX;
  for (const auto& reducer : reducers_) steps = std::min(steps, reducer->traits().block_steps);
  return steps;
}

State Accumulators::Update(const State& block, const Point& point, Value origin,
                           std::optional<Value> active) const {
  const std::vector<State> states = Split(block, Level::kBlock);
  State next;
  for (size_t member = 0; member < states.size(); ++member) {
    State state = states[member];
    Item all = ItemAt(member, point, origin);
    all.mask = active;
    if (const std::optional<ExprId> own = kernel_.reductions[ids_[member]].mask) {
      const Value is_in_group = point.values[*own]->value();
      all.mask = active ? *active & is_in_group : is_in_group;
    } else {
      const bool is_tail = active || point.lanes() < state.front().lanes();
      all.pace = is_tail || FollowsTails(point) ? Pace::kStaggered : Pace::kEven;
    }
    const int lanes = std::min(point.lanes(), state.front().lanes());
    for (int first = 0; first < point.lanes(); first += lanes) {
      const State before = SliceState(state, 0, lanes);
      const Item item = SliceItem(all, first, lanes);
      const State after = reducers_[member]->Update(before, item);
      for (size_t part = 0; part < after.size(); ++part) {
        state[part] = WithFirstLanes(
            state[part], item.mask ? Select(*item.mask, after[part], before[part]) : after[part]);
      }
    }
    Append(next, state);
  }
  return next;
}

State Accumulators::UpdateFromLanes(const State& block, const Point& point, Value origin) const {
  if (reduction(0).DependsOnOrder() || !merges_blocks())
    return Update(block, point, origin, point.Mask());
  const State lanes = Update(EmptyBlock(point.lanes()), point, origin, point.Mask());
  return Merge(block, reducers_.front()->Fold(lanes, 1), Level::kBlock);
}

State Accumulators::Close(const State& block, Value origin, int lanes, Join join) const {
  const std::vector<State> states = Split(block, Level::kBlock);
  State total;
  for (size_t member = 0; member < states.size(); ++member) {
    const Reducer& reducer = *reducers_[member];
    const auto fold = [&](const State& state) { return join(reducer, reducer.Fold(state, lanes)); };
    Append(total, reducer.traits().merges_narrow ? reducer.Widen(fold(states[member]), origin)
                                                 : fold(reducer.Widen(states[member], origin)));
  }
  return total;
}

bool Accumulators::merges_blocks() const {
  return std::ranges::all_of(reducers_,
                             [](const auto& reducer) { return reducer->traits().merges_narrow; });
}

State Accumulators::Widen(const State& state, Level from, Level to, Value origin) const {
  const std::vector<State> states = Split(state, from);
  State widened;
  for (size_t member = 0; member < states.size(); ++member) {
    const Reducer& reducer = *reducers_[member];
    Append(widened, IsWide(reducer, from) == IsWide(reducer, to)
                        ? states[member]
                        : reducer.Widen(states[member], origin));
  }
  return widened;
}

State Accumulators::Merge(const State& a, const State& b, Level level) const {
  const std::vector<State> of_a = Split(a, level);
  const std::vector<State> of_b = Split(b, level);
  State merged;
  for (size_t member = 0; member < of_a.size(); ++member)
    Append(merged, reducers_[member]->Merge(of_a[member], of_b[member]));
  return merged;
}

State Accumulators::Fold(const State& state, int lanes, Join join, Level level) const {
  const std::vector<State> states = Split(state, level);
  State folded;
  for (size_t member = 0; member < states.size(); ++member)
    Append(folded, join(*reducers_[member], reducers_[member]->Fold(states[member], lanes)));
  return folded;
}

State Accumulators::FoldNeighbours(State state, int lanes, Level level) const {
  for (int half = state.front().lanes() / lanes / 2; half > 0; half /= 2) {
    const auto halves_from = [&](int first) {
      std::vector<int64_t> picks = Iota(lanes * half);
      for (int64_t& pick : picks) pick += (pick / half * half) + first;
      State halves;
      for (const Value part : state) halves.push_back(Shuffle(part, picks));
      return halves;
    };
    const State lower = halves_from(0);
    state = Merge(lower, halves_from(half), level);
  }
  return state;
}

std::vector<Results> Accumulators::ResultsOf(const State& total) const {
  const std::vector<State> states = Split(total, Level::kTotal);
  std::vector<Results> results;
  for (size_t member = 0; member < states.size(); ++member) {
    results.push_back(
        reducers_[member]->Finish(states[member], frame_.Size(reduction(member).count)));
  }
  return results;
}

void Accumulators::Finish(const State& total, Point& point) const {
  std::vector<Results> results = ResultsOf(total);
  for (size_t member = 0; member < results.size(); ++member)
    point.results[ids_[member]] = std::move(results[member]);
}

State Accumulators::Empty(Level level, int lanes) const {
  State state;
  for (const StatePart& part : Parts(level))
    state.push_back(Splat(frame_.builder().Constant(part.dtype, part.identity), lanes));
  return state;
}

// In a sweep of several axes, whole steps follow the tail of an inner one.
bool Accumulators::FollowsTails(const Point& point) const {
  const std::vector<AxisId>& axes = kernel_.stages[stage_].axes;
  return std::ranges::any_of(point.pattern.sides(), [&](const LanePattern::Side& side) {
    // Blocks abreast are whole.
    if (side.axis == point.pattern.block_axis()) return false;
    return std::ranges::count(axes, side.axis) > 0 && side.axis != axes.front() &&
           !IsMultiple(kernel_.extents[side.axis], side.count);
  });
}

Item Accumulators::ItemAt(size_t member, const Point& point, Value origin) const {
  const Reduction& reduction = kernel_.reductions[ids_[member]];
  Item item{*point.values[reduction.value]};
  if (const std::optional<Contraction>& contraction = reduction.contraction) {
    const Element& factor = *point.values[contraction->factor];
    if (contraction->terms == Contraction::Terms::kRounded) {
      item.element = EmitElementOp(ElementOp::kMul, {}, {item.element, factor});
    } else {
      item.factor = factor.value();
    }
  }
  for (Value& part : item.element.parts) part = Splat(part, point.lanes());
  if (const std::optional<DType> dtype = reducers_[member]->traits().index_type) {
    const LaneOffsets index = Locate(frame_, point, reduction.index);
    item.index = *dtype == DType::kI64 ? Splat(index.Sum(), point.lanes())
                                       : Convert(index.base - origin, *dtype) +
                                             frame_.builder().Lanes(*dtype, index.fixed);
  }
  return item;
}

std::vector<State> Accumulators::Split(const State& all, Level level) const {
  std::vector<State> states;
  auto first = all.begin();
  for (const std::unique_ptr<Reducer>& reducer : reducers_) {
    const auto end = first + std::ssize(PartsOf(*reducer, level));
    states.emplace_back(std::exchange(first, end), end);
  }
  return states;
}

StateArray::StateArray(const std::vector<StatePart>& parts, const Dim& length, int buffer,
                       const Dim& start) {
  Dim next = start;
  for (const StatePart& part : parts) {
    dtypes_.push_back(part.dtype);
    regions_.push_back(
        {buffer, std::exchange(next, next + Bytes({part}, length)), length * ByteSize(part.dtype)});
  }
}

StateArray StateArray::InScratch(Frame& frame, const std::vector<StatePart>& parts,
                                 const Dim& length) {
  return {parts, length, loops::kScratch, frame.ReserveScratch(Bytes(parts, length)).start};
}

Dim StateArray::Bytes(const std::vector<StatePart>& parts, const Dim& length) {
  Dim bytes = 0;
  for (const StatePart& part : parts) bytes += InCacheLines(length * ByteSize(part.dtype));
  return bytes;
}

State StateArray::Load(Frame& frame, const Point& point, const Affine& index, Value shift) const {
  State state;
  for (size_t part = 0; part < dtypes_.size(); ++part) {
    state.push_back(Splat(LoadBits(frame, point, Find(part, index, shift), dtypes_[part]).front(),
                          point.lanes()));
  }
  return state;
}

void StateArray::Store(Frame& frame, const Point& point, const Affine& index, Value shift,
                       const State& state) const {
  for (size_t part = 0; part < dtypes_.size(); ++part)
    StoreBits(frame, point, Find(part, index, shift), {state[part]});
}

Location StateArray::Find(size_t part, const Affine& index, Value shift) const {
  const int bytes = ByteSize(dtypes_[part]);
  return {regions_[part], index * bytes, shift * bytes};
}

}  // namespace smelt
