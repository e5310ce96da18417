#include "compiler/gpu/thread_block.h"

#include <algorithm>
#include <bit>

#include "ir/types/device.h"
#include "ir/types/tensor.h"

namespace smelt::gpu {
namespace {

using loops::Value;

// The bits of a thread's number that say which member it is.
int MemberBits(const Team& team) { return (team.size - 1) * team.stride; }

Value DividedBy(Value number, int power_of_two) {
  return number >> std::countr_zero<unsigned>(power_of_two);
}

}  // namespace

Value ThreadBlock::Member(int depth) const {
  const Team& team = teams_[depth];
  if (team.size == 1) return frame_.Size(0);
  return DividedBy(frame_.builder().Thread() & MemberBits(team), team.stride);
}

Value ThreadBlock::Leads(int depth) const {
  int bits = 0;
  for (int deeper = depth + 1; deeper < std::ssize(teams_); ++deeper)
    bits |= MemberBits(teams_[deeper]);
  return Eq(bits == 0 ? frame_.Size(0) : frame_.builder().Thread() & bits, 0);
}

State ThreadBlock::Join(int depth, const Reducer& reducer, State state) {
  const Team& team = teams_[depth];
  if (team.size == 1) return state;
  const Value thread = frame_.builder().Thread();
  const int span = team.size * team.stride;
  for (int distance = team.stride; distance < std::min(span, kWarpThreads); distance *= 2)
    state = reducer.Merge(state, FromThread(state, thread ^ distance));
  // A merge need not commute to the last bit, so all take the first member's.
  return span > kWarpThreads ? JoinWarps(team, reducer, state)
                             : FromThread(state, thread & ~MemberBits(team));
}

State ThreadBlock::FromThread(const State& state, Value thread) const {
  State theirs;
  for (const Value part : state) theirs.push_back(frame_.builder().FromThread(part, thread));
  return theirs;
}

State ThreadBlock::JoinWarps(const Team& team, const Reducer& reducer, const State& state) {
  loops::Builder& builder = frame_.builder();
  const int slots = ExchangeSlots(teams_, team);
  const int slots_of_warp = slots * kWarpThreads / threads();
  const auto slot_of = [&](Value thread) {
    return (DividedBy(thread, kWarpThreads) * slots_of_warp) + (thread & (slots_of_warp - 1));
  };
  const auto bytes_of = [](Value part) { return part.lanes() * ByteSize(part.dtype()); };
  std::vector<int64_t> starts = {0};
  for (const Value part : state)
    starts.push_back(starts.back() + *InCacheLines(slots * bytes_of(part)).constant());
  const Dim base = ReserveExchange(starts.back());
  const auto region = [&](size_t part) {
    return Region{loops::kScratch, base + starts[part], slots * bytes_of(state[part])};
  };
  const auto offset = [&](size_t part, Value thread) {
    return slot_of(thread) * bytes_of(state[part]);
  };
  const auto load = [&](Value thread) {
    State loaded;
    for (size_t part = 0; part < state.size(); ++part) {
      loaded.push_back(frame_.Load(state[part].type(), region(part), offset(part, thread)));
    }
    return loaded;
  };

  const Value thread = builder.Thread();
  // Some threads may still be reading the exchange before this one.
  builder.Barrier();
  builder.If(Eq(thread & (MemberBits(team) % kWarpThreads), 0), [&] {
    for (size_t part = 0; part < state.size(); ++part)
      frame_.Store(region(part), offset(part, thread), state[part]);
  });
  builder.Barrier();
  const Value first = thread & ~MemberBits(team);
  const Value step = frame_.Size(std::max(team.stride, kWarpThreads));
  return builder.For(step, frame_.Size(team.size * team.stride), step, load(first),
                     [&](Value distance, const State& so_far) {
                       return reducer.Merge(so_far, load(first + distance));
                     });
}

Dim ThreadBlock::ReserveExchange(int64_t bytes) {
  const Dim more = frame_.ReserveScratch(std::max<int64_t>(0, bytes - exchange_bytes_)).start;
  exchange_bytes_ = std::max(exchange_bytes_, bytes);
  if (!exchange_offset_) exchange_offset_ = more;
  return *exchange_offset_;
}

}  // namespace smelt::gpu
