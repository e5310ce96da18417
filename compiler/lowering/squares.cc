#include "compiler/lowering/squares.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "compiler/lowering/point.h"

namespace smelt {
namespace {

using loops::Value;
using loops::Values;

// Few shuffles of bytes reach further.
constexpr int kNarrowRowBytes = 16;

// Rows that are longer than they are many hold several squares side by side. Each round swaps the
// off-diagonal quarters of squares half as large. Each `cell` lanes move together.
void TransposeSquares(Values& rows, int cell) {
  const int side = static_cast<int>(rows.size());
  const int lanes = rows.front().lanes();
  for (int half = side / 2; half > 0; half /= 2) {
    std::vector<int64_t> upper(lanes);
    std::vector<int64_t> lower(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      upper[lane] = (lane & (half * cell)) == 0 ? lane : lanes + lane - (half * cell);
      lower[lane] = upper[lane] + (half * cell);
    }
    for (int row = 0; row < side; ++row) {
      if ((row & half) != 0) continue;
      const Value a = rows[row];
      const Value b = rows[row + half];
      rows[row] = Shuffle(a, b, upper);
      rows[row + half] = Shuffle(a, b, lower);
    }
  }
}

// The same for squares of narrow elements, whose rows are kNarrowRowBytes long. Each round
// interleaves pairs of rows in words twice as wide, which is one instruction on every CPU.
Values TransposedNarrowSquares(Values rows) {
  const DType dtype = rows.front().dtype();
  for (const DType word : {DType::kU8, DType::kU16, DType::kU32, DType::kU64}) {
    if (ByteSize(word) < ByteSize(dtype)) continue;
    const int side = kNarrowRowBytes / ByteSize(word);
    const int lanes = rows.front().lanes() * ByteSize(dtype) / ByteSize(word);
    // Within so many rows, the columns are not yet apart.
    const int mixed = static_cast<int>(rows.size()) * ByteSize(dtype) / ByteSize(word);
    Values next;
    for (size_t first = 0; first < rows.size(); first += mixed) {
      for (const int half : {0, side / 2}) {
        std::vector<int64_t> picks(lanes);
        for (int lane = 0; lane < lanes; ++lane)
          picks[lane] = (lane / side * side) + half + (lane % side / 2) + (lane % 2 * lanes);
        for (size_t row = first; row < first + mixed; row += 2) {
          next.push_back(Bitcast(
              Shuffle(Bitcast(rows[row], word), Bitcast(rows[row + 1], word), picks), dtype));
        }
      }
    }
    rows = std::move(next);
  }
  return rows;
}

Value Padded(Value value, int lanes) {
  std::vector<int64_t> picks = Iota(lanes);
  std::fill(picks.begin() + value.lanes(), picks.end(), -1);
  return value.lanes() == lanes ? value : Shuffle(value, picks);
}

// Puts the second square, if there is one, beside the first. Their rows may end early.
Values SideBySide(Values rows, int side) {
  for (Value& row : rows) row = Padded(row, side);
  if (std::ssize(rows) == side) return rows;
  Values joined;
  for (int row = 0; row < side; ++row)
    joined.push_back(Shuffle(rows[row], rows[row + side], Iota(2 * side)));
  return joined;
}

// Moves `count` groups that start `from` lanes apart to start `to` apart. It keeps the number of
// lanes, since a shuffle of whole registers is one instruction.
Value Respaced(Value value, int count, int from, int to) {
  if (from == to) return value;
  std::vector<int64_t> picks(value.lanes(), -1);
  for (int group = 0; group < count; ++group) {
    for (int lane = 0; lane < std::min(from, to); ++lane)
      picks[(group * to) + lane] = (group * from) + lane;
  }
  return Shuffle(value, picks);
}

// A group takes a power of two lanes in a square, so that it can move as words of a wider type.
int CellOf(int group) { return static_cast<int>(std::bit_ceil<unsigned>(group)); }

// Gives the columns of a square of groups. Its rows may end early, and the columns past their end
// then hold anything. Fewer rows than `side` make several squares side by side.
Values TransposedGroups(Values rows, int side, int group) {
  const DType dtype = rows.front().dtype();
  const int cell = CellOf(group);
  const int cell_bytes = cell * ByteSize(dtype);
  DType word = cell_bytes == 2 ? DType::kU16 : DType::kU32;
  if (cell_bytes > 4) word = DType::kU64;
  if (group == 1) word = dtype;
  for (Value& row : rows)
    row = Bitcast(Respaced(Padded(row, side * cell), side, group, cell), word);
  TransposeSquares(rows, cell_bytes / ByteSize(word));
  for (Value& column : rows)
    column = Slice(Respaced(Bitcast(column, dtype), side, cell, group), 0, side * group);
  return rows;
}

}  // namespace

Values Square::ColumnsOf(Values all_rows) const {
  return is_narrow ? TransposedNarrowSquares(SideBySide(std::move(all_rows), columns))
                   : TransposedGroups(std::move(all_rows), rows, group);
}

Values Square::RowsOf(Values some_columns) const {
  return is_narrow ? TransposedNarrowSquares(std::move(some_columns))
                   : TransposedGroups(std::move(some_columns), rows, group);
}

Square SquareFor(const TransposedRows& all, const Machine& machine) {
  const int bytes = all.element_bytes;
  const auto most_rows = static_cast<int>(std::bit_ceil<unsigned>(all.rows));
  const int side =
      std::clamp(machine.vector_bytes / std::max(CellOf(all.group) * bytes, 4), 1, most_rows);
  const int narrow_side = kNarrowRowBytes / bytes;
  if (all.group > 1 || bytes > 2 || most_rows < narrow_side ||
      all.length.constant().value_or(INT64_MAX) <= narrow_side / 2)
    return {side, side, all.group};
  // Each row's cache line must stay until the next squares have used the rest of it.
  const bool is_crowded = IsMultiple(all.row_stride, kCacheWayBytes / 2);
  const int squares = is_crowded || machine.vector_bytes == kNarrowRowBytes ? 1 : 2;
  return {.rows = std::min(squares * narrow_side, most_rows),
          .columns = narrow_side,
          .is_narrow = true};
}

}  // namespace smelt
