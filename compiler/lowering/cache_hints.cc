#include "compiler/lowering/cache_hints.h"

#include "compiler/lowering/uncached_writer.h"
#include "ir/types/checked_math.h"

namespace smelt {

using loops::Value;

namespace {

// Loops over a box that starts at the point.
void ForEachPoint(Frame& frame, const Point& corner, absl::Span<const LanePattern::Side> sides,
                  absl::FunctionRef<void(Point)> visit) {
  if (sides.empty()) return visit(corner);
  const AxisId axis = sides.back().axis;
  const Value first = *corner.indices[axis];
  frame.builder().For(first, first + sides.back().count, frame.Size(1), [&](Value index) {
    ForEachPoint(frame, corner.At(axis, index), sides.first(sides.size() - 1), visit);
  });
}

}  // namespace

void EmitPrefetch(Frame& frame, const Point& point, const tree::Prefetch& prefetch, Value origin) {
  if (point.pattern.block_axis()) {
    for (int block = 0; block < point.pattern.block_count(); ++block)
      EmitPrefetch(frame, point.InBlock(block), prefetch, origin);
    return;
  }
  const int64_t step = int64_t{point.lanes()} * prefetch.element_bytes;
  const Value here = Locate(frame, point, prefetch.position).base;
  Value ahead = here + frame.Size(prefetch.distance);
  if (prefetch.gap != 0) {
    const Value passes_end = Locate(frame, point, prefetch.within_run).base >=
                             frame.Size(prefetch.run - prefetch.distance);
    ahead = ahead + Select(passes_end, frame.Size(prefetch.gap), 0);
  }

  if (const std::optional<tree::NextSheaf>& next = prefetch.next_sheaf) {
    const Value row_bytes = frame.Size(prefetch.position.Stride(next->rows));
    const Value row_count = frame.Size(next->row_count);
    const Value row = *point.indices[next->rows] - origin;
    const Value column = *point.indices[next->columns] * prefetch.element_bytes;
    const Value next_sheaf = here - column + ((row_count - row) * row_bytes);
    ahead = Select(frame.Size(next->condition) > 0,
                   next_sheaf + (column * row_count) + (row * step), ahead);
  }
  // Asking for the same lines over and over is cheaper than a branch.
  if (prefetch.unless && !point.active_lanes && step % kCacheLine == 0) {
    ahead =
        Select(GoesPastCaches(frame, *prefetch.unless, frame.Address({prefetch.buffer}) + ahead), 0,
               ahead);
  }
  const auto ask_for = [&](int64_t begin, int64_t end) {
    for (int64_t offset = begin; offset < end; offset += kCacheLine)
      frame.Prefetch({prefetch.buffer}, ahead + offset);
  };
  ask_for(0, step);
  if (prefetch.further_gap != 0 && 2 * step > kCacheLine)
    frame.builder().If(frame.Size(prefetch.further_gap) > 0,
                       [&] { ask_for(*CheckedRoundUp(step, kCacheLine), 2 * step); });
}

void EmitPrefetch(Frame& frame, const Point& point, const tree::PrefetchShare& share) {
  const Value progress = Bitcast(Locate(frame, point, share.progress).base, DType::kU64);
  const Value number = progress / share.scale;
  const Value row = Bitcast(number / share.shares_in_row, DType::kI64) * share.rows_in_share;
  const Value part = Bitcast(number % share.shares_in_row, DType::kI64);
  frame.builder().If(row < share.rows, [&] {
    const Value stride = frame.Size(share.row_stride);
    const Value first = Locate(frame, point, share.corner).base + (row * stride) +
                        (part * (share.lines_in_share * kCacheLine));
    for (int64_t i = 0; i < share.rows_in_share; ++i) {
      for (int64_t line = 0; line < share.lines_in_share; ++line)
        frame.Prefetch({share.buffer}, first + (stride * i) + (line * kCacheLine));
    }
  });
}

void EmitPrefetch(Frame& frame, const Kernel& kernel, const Point& point,
                  const tree::PrefetchLookups& later) {
  if (point.pattern.block_axis()) {
    for (int block = 0; block < point.pattern.block_count(); ++block)
      EmitPrefetch(frame, kernel, point.InBlock(block), later);
    return;
  }
  int64_t step = later.element_bytes;
  std::vector<LanePattern::Side> of_indices;
  for (const LanePattern::Side& side : point.pattern.sides()) {
    if (side.axis == later.along_row) step *= side.count;
    if (later.index.position.Uses(side.axis)) of_indices.push_back(side);
  }
  Value applies = frame.Size(later.condition) > 0;
  // A row seldom starts on a cache line, so it also asks for the last byte.
  std::optional<Value> last;
  if (later.along_row) {
    const Value within = *point.indices[*later.along_row] * later.element_bytes;
    if (step < kCacheLine) applies = applies & ((within & (kCacheLine - 1)) < step);
    last = Min(frame.Size(kernel.extents[*later.along_row] * later.element_bytes) - within,
               std::max<int64_t>(step, kCacheLine)) -
           1;
  }
  const auto ask = [&](Point at) {
    for (const Affine::Term& term : later.index.position.axes) {
      Value& index = *at.indices[term.variable];
      index = Min(index + (term.variable == later.axis ? later.ahead : 0),
                  frame.Size(kernel.extents[term.variable] - 1));
    }
    const Value index = frame.Load({later.index_dtype}, {later.index.buffer},
                                   Locate(frame, at, later.index.position).base);
    const Value first = Locate(frame, at, later.row.position).base +
                        (Convert(index, DType::kI64) * frame.Size(later.row_stride));
    for (int64_t offset = 0; offset < step; offset += kCacheLine)
      frame.Prefetch({later.row.buffer}, first + offset);
    if (last) frame.Prefetch({later.row.buffer}, first + *last);
  };
  Point first(kernel);
  first.indices = point.indices;
  frame.builder().If(applies, [&] { ForEachPoint(frame, first, of_indices, ask); });
}

}  // namespace smelt
