#include "compiler/lowering/access.h"

#include <algorithm>
#include <bit>

#include "compiler/lowering/whole_access.h"

namespace smelt {
namespace {

using loops::Value;
using loops::Values;
using Mask = std::optional<Value>;

bool FillsRun(std::vector<int64_t> offsets, int element_bytes) {
  std::ranges::sort(offsets);
  return SpacingOf(offsets, element_bytes) == Spacing::kContiguous;
}

// Whether the slabs of a pattern, such as the rows of a patch, are better taken one by one.
bool GoesBySlabs(Frame& frame, const Point& point, const Location& location, int element_bytes) {
  constexpr int kMaxSlabs = 8;
  const std::vector<LanePattern::Side>& sides = point.pattern.sides();
  if (sides.size() < 2 || sides.back().count > kMaxSlabs || point.masked_lanes == point.lanes())
    return false;
  const auto spacing = [&](const Point& at) {
    const LaneOffsets offsets = Locate(frame, at, location.position);
    return offsets.varying ? Spacing::kFar : SpacingOf(offsets.fixed, element_bytes);
  };
  const Spacing whole = spacing(point);
  if (whole == Spacing::kSame || whole == Spacing::kContiguous) return false;
  const Point slab = point.Slab(0, location.position);
  // Slabs that lie between each other are one run, in another order.
  if (whole == Spacing::kNear && spacing(slab) > Spacing::kContiguous &&
      FillsRun(Locate(frame, point, location.position).fixed, element_bytes))
    return false;
  const bool fills_vectors =
      slab.lanes() * element_bytes % frame.target().machine.vector_bytes == 0;
  // Only a slab's own test finds that it is contiguous.
  const bool may_be_run = sides.size() == 2 && slab.lanes() >= kLeastCopiedLanes &&
                          location.position.loaded.empty() &&
                          !location.position.Stride(sides.front().axis).is_constant();
  return fills_vectors || may_be_run || (whole == Spacing::kFar && spacing(slab) != Spacing::kFar);
}

Value SlabOf(Value all, int index, int lanes) {
  return all.lanes() == 1 ? all : Slice(all, index * lanes, lanes);
}

// The slabs must have equal lanes.
Value Join(Values slabs) {
  const int lanes = static_cast<int>(slabs.size()) * slabs.front().lanes();
  slabs.resize(std::bit_ceil(slabs.size()), slabs.front());
  for (size_t count = slabs.size() / 2; count > 0; count /= 2) {
    for (size_t i = 0; i < count; ++i)
      slabs[i] = Shuffle(slabs[2 * i], slabs[(2 * i) + 1], Iota(2 * slabs[2 * i].lanes()));
  }
  return Slice(slabs.front(), 0, lanes);
}

bool GoesByRuns(const Point& point, const Location& location, int element_bytes) {
  // The first side must be unmasked, and the lane axis is no side.
  return point.pattern.Weaves(location.position, element_bytes) &&
         (!point.active_lanes || point.masked_lanes == point.lanes()) &&
         !(point.lane_axis && location.position.Uses(*point.lane_axis));
}

Values LoadByRuns(Frame& frame, const Point& point, const Location& location, DType dtype,
                  int parts) {
  const int runs = point.pattern.sides().front().count;
  std::vector<Values> of_parts(parts);
  for (int run = 0; run < runs; ++run) {
    const Values loaded = LoadBits(frame, point.Run(run), location, dtype, parts);
    for (int part = 0; part < parts; ++part) of_parts[part].push_back(loaded[part]);
  }
  Values woven;
  for (const Values& all : of_parts) woven.push_back(Woven(all));
  return woven;
}

void StoreByRuns(Frame& frame, const Point& point, Location location, const Values& parts) {
  const int runs = point.pattern.sides().front().count;
  location.uncached = nullptr;
  for (int run = 0; run < runs; ++run) {
    std::vector<int64_t> picks = Iota(point.lanes() / runs);
    for (int64_t& pick : picks) pick = (pick * runs) + run;
    Values own;
    for (Value part : parts) own.push_back(part.lanes() == 1 ? part : Shuffle(part, picks));
    StoreBits(frame, point.Run(run), location, own);
  }
}

Values LoadByBlocks(Frame& frame, const Point& point, const Location& location, DType dtype,
                    int parts) {
  const int count = point.pattern.block_count();
  const int lanes = point.lanes() / count;
  // LLVM joins whole registers for nothing.
  std::vector<int64_t> padded = Iota(lanes);
  padded.resize(std::bit_ceil(padded.size()), -1);
  std::vector<Values> of_parts(parts);
  for (int block = 0; block < count; ++block) {
    const Values loaded = LoadBits(frame, point.InBlock(block), location, dtype, parts);
    for (int part = 0; part < parts; ++part)
      of_parts[part].push_back(Shuffle(Splat(loaded[part], lanes), padded));
  }
  std::vector<int64_t> picks;
  for (const auto& [block, lane] : point.pattern.LanesByBlock(point.lanes()))
    picks.push_back((block * std::ssize(padded)) + lane);
  Values all;
  for (const Values& blocks : of_parts) all.push_back(Shuffle(Join(blocks), picks));
  return all;
}

// A guard that is the same in all lanes needs no mask.
Values LoadIf(Value guard, Frame& frame, const Point& point, const Location& location, DType dtype,
              int parts, Mask of_lanes = std::nullopt) {
  Values loaded;
  const auto zeros = [&] {
    return Values(parts,
                  Splat(frame.builder().Constant(dtype, int64_t{0}), loaded.front().lanes()));
  };
  const auto load = [&] {
    return loaded = of_lanes ? LoadWhole(frame, point, location, dtype, parts, of_lanes)
                             : LoadBits(frame, point, location, dtype, parts);
  };
  return frame.builder().If(guard, load, zeros);
}

}  // namespace

Value Woven(const Values& runs) {
  const int64_t count = std::ssize(runs);
  const int length = runs.front().lanes();
  std::vector<int64_t> picks = Iota(static_cast<int>(count) * length);
  for (int64_t& pick : picks) pick = (pick / count) + (pick % count * length);
  return Shuffle(Join(runs), picks);
}

Values LoadBits(Frame& frame, const Point& point, const Location& location, DType dtype, int parts,
                Mask guard) {
  if (point.pattern.block_axis()) return LoadByBlocks(frame, point, location, dtype, parts);
  if (guard && guard->known() == 0)
    return Values(parts, frame.builder().Constant(dtype, int64_t{0}));
  if (guard && guard->known()) guard.reset();
  if (guard && guard->lanes() < point.lanes() && frame.target().device == Device::kCpu)
    return LoadIf(*guard, frame, point, location, dtype, parts);
  // A gather takes its time even with every lane masked.
  if (guard && guard->lanes() > 1 && !location.position.loaded.empty() &&
      frame.target().device == Device::kCpu)
    return LoadIf(AnyLane(*guard), frame, point, location, dtype, parts, guard);
  if (!guard && GoesByRuns(point, location, ByteSize(dtype) * parts))
    return LoadByRuns(frame, point, location, dtype, parts);
  if (!GoesBySlabs(frame, point, location, ByteSize(dtype) * parts))
    return LoadWhole(frame, point, location, dtype, parts, guard);
  const auto [axis, count] = point.pattern.sides().back();
  const bool repeats = !location.position.Uses(axis) && location.position.loaded.empty() && !guard;
  const int lanes = point.lanes() / count;
  std::vector<Values> slabs(parts);
  Values loaded;
  for (int index = 0; index < count; ++index) {
    if (index == 0 || !repeats) {
      loaded = LoadBits(frame, point.Slab(index, location.position), location, dtype, parts,
                        guard ? Mask(SlabOf(*guard, index, lanes)) : std::nullopt);
    }
    for (int part = 0; part < parts; ++part) slabs[part].push_back(Splat(loaded[part], lanes));
  }
  std::ranges::transform(slabs, loaded.begin(), Join);
  return loaded;
}

void StoreBits(Frame& frame, const Point& point, const Location& location, const Values& parts) {
  const DType dtype = parts.front().dtype();
  const auto part_count = static_cast<int>(parts.size());
  if (GoesByRuns(point, location, ByteSize(dtype) * part_count))
    return StoreByRuns(frame, point, location, parts);
  if (!GoesBySlabs(frame, point, location, ByteSize(dtype) * part_count))
    return StoreWhole(frame, point, location, parts);
  const int count = point.pattern.sides().back().count;
  Location cached = location;
  cached.uncached = nullptr;
  for (int index = 0; index < count; ++index) {
    Values slab;
    for (Value part : parts) slab.push_back(SlabOf(part, index, point.lanes() / count));
    StoreBits(frame, point.Slab(index, location.position), cached, slab);
  }
}

Element LoadElement(Frame& frame, const Point& point, const Location& location, DType dtype,
                    Mask guard) {
  Element element{
      dtype, LoadBits(frame, point, location, MemoryType(dtype), IsComplex(dtype) ? 2 : 1, guard)};
  for (Value& part : element.parts) part = FromMemory(part, dtype);
  return element;
}

void StoreElement(Frame& frame, const Point& point, const Location& location,
                  const Element& element) {
  Values parts;
  for (Value part : element.parts) parts.push_back(ToMemory(part, element.dtype));
  StoreBits(frame, point, location, parts);
}

}  // namespace smelt
