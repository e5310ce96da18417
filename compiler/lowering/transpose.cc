#include "compiler/lowering/transpose.h"

#include <algorithm>
#include <bit>

#include "compiler/lowering/cache_hints.h"
#include "compiler/lowering/squares.h"
#include "compiler/tree/search.h"

namespace smelt {
namespace {

using loops::Value;
using loops::Values;

// The two parts of a c64 stay together.
DType MovedType(DType dtype) { return dtype == DType::kC64 ? DType::kU64 : MemoryType(dtype); }

// Stores rows of a few elements that lie without gaps, as whole vectors.
void Interleave(Frame& frame, const tree::Transposition& transposition, const Location& memory,
                const Location& scratch, int length, const Point& point, const Point& origin) {
  Values columns;
  for (int column = 0; column < length; ++column) {
    const Point at = point.At(transposition.axis, frame.Size(column));
    columns.push_back(LoadBits(frame, at, scratch, MovedType(transposition.dtype)).front());
  }
  const AxisId across = transposition.across;
  const Point whole =
      origin.Spread(transposition.axis, frame.Size(0), length)
          .Spread(across, *point.indices[across], point.lanes(), point.active_lanes);
  if (transposition.distance != 0) {
    EmitPrefetch(frame, whole,
                 {memory.region.buffer, memory.position, ByteSize(transposition.dtype),
                  transposition.distance},
                 frame.Size(0));
  }
  StoreBits(frame, whole, memory, {Woven(columns)});
}

void ForEachSquare(Frame& frame, const tree::Transposition& transposition, const Point& origin,
                   const Stepping& stepping, const Range& along,
                   absl::FunctionRef<void(Point)> body) {
  if (!transposition.ends_anywhere) return ForEachStep(frame, origin, stepping, along, body);
  const Value rest = (along.end - along.begin) % frame.Size(stepping.width);
  const Value tail = along.end - rest;
  frame.builder().For(along.begin, tail, frame.Size(stepping.width), [&](Value index) {
    body(origin.Spread(stepping.axis, index, stepping.width));
  });
  frame.builder().If(rest > 0,
                     [&] { body(origin.Spread(stepping.axis, tail, stepping.width, rest)); });
}

// For the square of `side` rows whose first is `row`.
void PrefetchSquare(Frame& frame, const tree::Transposition& transposition, const Location& memory,
                    const Point& row, int side) {
  const Affine& position = memory.position;
  const Value ahead = Locate(frame, row, position).base + frame.Size(transposition.distance);
  const auto prefetch = [&](Value first, int lines, const Dim& apart) {
    for (int line = 0; line < lines; ++line)
      frame.Prefetch(memory.region, first + (frame.Size(apart) * line));
  };
  const int bytes = ByteSize(transposition.dtype);
  const int group = transposition.flat ? row.pattern.sides().front().count : 1;
  const Dim step = position.Stride(transposition.axis);
  const Dim within = transposition.flat ? position.Stride(*transposition.flat) : 0;
  const int planes = within == 0 || IsShortStep(within, bytes) ? 1 : group;
  // What one point of a row takes in one plane, if it has no gaps.
  const int point_bytes = (within == 0 ? 1 : group / planes) * bytes;
  const int run = row.lanes() / group * point_bytes;
  const auto prefetch_all = [&](int further) {
    // Rows without gaps are fetched in the order of memory, which the hardware's own prefetcher
    // follows.
    if (transposition.is_dense) {
      return prefetch(
          ahead + (*row.indices[transposition.axis] * ((side - 1) * point_bytes)) + further,
          ((side * run) + kCacheLine - 1) / kCacheLine, kCacheLine);
    }
    // A square's first line is often the last of the one before, so each asks for its last.
    for (int plane = 0; plane < planes; ++plane) {
      prefetch(ahead + frame.Size((within * plane) + (run - 1 + further)), side,
               position.Stride(transposition.across));
    }
  };
  prefetch_all(0);
  // A short step spreads a row over twice as many lines.
  frame.builder().If(frame.Size(step) > point_bytes, [&] { prefetch_all(run); });
}

void TransposeAll(Frame& frame, const Evaluator& evaluator, const Kernel& kernel,
                  const tree::Transposition& transposition, const Range& along,
                  const Point& point) {
  loops::Builder& builder = frame.builder();
  const AxisId across = transposition.across;
  const DType dtype = MovedType(transposition.dtype);
  const int bytes = ByteSize(dtype);
  const std::optional<AxisId> flat = transposition.flat;
  const int group = flat ? static_cast<int>(*kernel.extents[*flat].constant()) : 1;
  const int most_rows = point.lanes() / group;
  const Dim length = kernel.extents[transposition.axis] * transposition.elements_per_index;
  const Square shape = SquareFor({.element_bytes = bytes,
                                  .group = group,
                                  .rows = most_rows,
                                  .length = length,
                                  .row_stride = transposition.in_memory.position.Stride(across)},
                                 frame.target().machine);
  const int side = shape.rows;
  const Value rows = point.active_lanes ? *point.active_lanes / group : builder.Index(most_rows);
  const bool has_whole_squares = !point.active_lanes && most_rows % side == 0;
  const Location memory = evaluator.Find(transposition.in_memory, point);
  const Location scratch = evaluator.Find(transposition.in_scratch, point);
  Point origin(kernel);
  origin.indices = point.indices;
  if (flat) origin = origin.Spread(*flat, frame.Size(0), group);
  const bool takes_whole_rows =
      length.is_constant() && along.begin.known() == 0 && along.end.known() == length.constant();
  // Larger groups are quicker to store by squares.
  if (transposition.is_store && takes_whole_rows && length.constant() <= kMaxNearStride &&
      HoldsGroups(memory.position, bytes, across, transposition.axis, length)) {
    return Interleave(frame, transposition, memory, scratch, static_cast<int>(*length.constant()),
                      point, origin);
  }

  const auto transpose_square = [&](Value first_row, const Point& columns) {
    // The last row stands in for those past it.
    const auto row_point = [&](int row) {
      return columns.At(across,
                        *point.indices[across] +
                            (has_whole_squares ? first_row + row : Min(first_row + row, rows - 1)));
    };
    const Value corner =
        Locate(frame, columns.At(*point.lane_axis, first_row * group), scratch.position).base;
    const auto column_offset = [&](int column) {
      return corner + frame.Size(scratch.position.Stride(transposition.axis) * column);
    };
    if (!point.active_lanes && transposition.distance != 0)
      PrefetchSquare(frame, transposition, memory, row_point(0), side);
    Values square;
    if (transposition.is_store) {
      const int count = columns.lanes() / group;
      const int width =
          shape.is_narrow ? shape.columns : static_cast<int>(std::bit_ceil<unsigned>(count));
      for (int column = 0; column < width; ++column) {
        square.push_back(column < count ? frame.Load({dtype, side * group}, scratch.region,
                                                     column_offset(column))
                                        : square.front());
      }
      square = shape.RowsOf(std::move(square));
      // Backwards, so that the last row ends up with its own values.
      for (int row = side - 1; row >= 0; --row)
        StoreBits(frame, row_point(row), memory,
                  {Slice(square[row % width], (row - (row % width)) * group, columns.lanes())});
      return;
    }
    for (int row = 0; row < side; ++row)
      square.push_back(
          Splat(LoadBits(frame, row_point(row), memory, dtype).front(), columns.lanes()));
    square = shape.ColumnsOf(std::move(square));
    for (int column = 0; column < columns.lanes() / group; ++column)
      frame.Store(scratch.region, column_offset(column), square[column]);
  };
  // A load fills every lane, so that no later step works on rubbish, which may be slow.
  builder.For(builder.Index(0), transposition.is_store ? rows : builder.Index(most_rows),
              builder.Index(side), [&](Value first_row) {
                ForEachSquare(frame, transposition, origin,
                              {transposition.axis, length, shape.columns, shape.columns}, along,
                              [&](const Point& columns) { transpose_square(first_row, columns); });
              });
}

// The same, with an index for each element of a row.
tree::Transposition ByElements(tree::Transposition transposition) {
  for (Site* site : {&transposition.in_memory, &transposition.in_scratch}) {
    const Dim stride = site->position.Stride(transposition.axis) / transposition.elements_per_index;
    site->position =
        site->position.Without(transposition.axis) + Affine::OfAxis(transposition.axis, stride);
  }
  return transposition;
}

}  // namespace

void Transpose(Frame& frame, const Evaluator& evaluator, const Kernel& kernel,
               const tree::Transposition& by_indices, const Range& indices, const Point& point) {
  const tree::Transposition transposition = ByElements(by_indices);
  const Range along = {indices.begin * by_indices.elements_per_index,
                       indices.end * by_indices.elements_per_index};
  const auto all = [&] { TransposeAll(frame, evaluator, kernel, transposition, along, point); };
  const std::optional<ExprId> tested = GuardOf(kernel, transposition);
  if (!tested) return all();
  const Value guard = point.values[*tested]->value();
  if (guard.lanes() == 1) return frame.builder().If(guard, all);
  // Few steps lie at a joint, so they are gathered.
  frame.builder().For(along.begin, along.end, frame.Size(1), [&](Value index) {
    const Point column = point.At(transposition.axis, index);
    StoreBits(frame, column, evaluator.Find(transposition.in_scratch, point),
              LoadBits(frame, column, evaluator.Find(transposition.in_memory, point),
                       MovedType(transposition.dtype), /*parts=*/1, guard));
  });
}

}  // namespace smelt
