#include "compiler/lowering/streams.h"

#include <algorithm>
#include <bit>

namespace smelt {
namespace {

using loops::Value;

// Fetching the next span as four streams reads a fifth faster than one stream does. Set by sum_all.
constexpr int64_t kSpan = 128 << 10;
constexpr int64_t kStreams = 4;

// Maps the pieces of each span one to one to those of the next, dealing them round the streams.
Value Scattered(Value offset, int64_t piece) {
  const Value stream = (offset >> std::countr_zero<uint64_t>(piece)) & (kStreams - 1);
  const Value along = ((offset & (kSpan - 1)) >> std::countr_zero<uint64_t>(kStreams)) & -piece;
  return (offset & -kSpan) + kSpan + (stream * (kSpan / kStreams)) + along;
}

}  // namespace

void EmitPrefetch(Frame& frame, const Point& point, const Prefetch& prefetch) {
  const int64_t step = int64_t{point.lanes()} * prefetch.element_bytes;
  const int64_t piece =
      std::max<int64_t>(kCacheLine, static_cast<int64_t>(std::bit_ceil<uint64_t>(step)));
  const Value here = Locate(frame, point, prefetch.position).base;
  Value ahead = here + frame.Size(prefetch.distance);
  if (prefetch.gap != 0) {
    const Value passes_end = Locate(frame, point, prefetch.within_run).base >=
                             frame.Size(prefetch.run - prefetch.distance);
    ahead = ahead + Select(passes_end, frame.Size(prefetch.gap), 0);
  }
  const bool may_scatter = prefetch.scatters != 0;
  if (may_scatter) ahead = Select(frame.Size(prefetch.scatters) > 0, Scattered(here, piece), ahead);
  // Asking for the same lines over and over is cheaper than a branch.
  if (prefetch.unless) {
    const std::optional<Value> streams =
        Streams(frame, point, *prefetch.unless, {prefetch.buffer, prefetch.position},
                prefetch.element_bytes);
    if (streams) ahead = Select(*streams, 0, ahead);
  }
  for (int64_t offset = 0; offset < (may_scatter ? piece : step); offset += kCacheLine) {
    frame.builder().Prefetch(frame.Buffer(prefetch.buffer), ahead + offset);
  }
}

std::optional<Value> Streams(Frame& frame, const Point& point, const Streaming& streaming,
                             const Site& site, int element_bytes) {
  const int step = point.lanes() * element_bytes;
  if (streaming.condition == 0 || point.active_lanes || step % loops::kStreamAlignment != 0)
    return std::nullopt;
  // Lanes start at multiples of their count, so only the other axes can break the alignment.
  Value bits =
      frame.builder().Address(frame.Buffer(site.buffer)) | frame.Size(site.position.offset);
  for (const auto& [axis, stride] : site.position.axes) {
    if (std::ranges::count(point.pattern.sides(), axis, &LanePattern::Side::axis) == 0)
      bits = bits | frame.Size(stride);
  }
  const Value is_aligned =
      Select(frame.Size(streaming.is_sequential) > 0, Eq(bits & (loops::kStreamAlignment - 1), 0),
             Eq((bits | step) & (kCacheLine - 1), 0));
  return is_aligned & (frame.Size(streaming.condition) > 0);
}

}  // namespace smelt
