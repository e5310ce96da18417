#ifndef SMELT_COMPILER_LOWERING_COLUMNS_H_
#define SMELT_COMPILER_LOWERING_COLUMNS_H_

#include <vector>

#include "compiler/lowering/accumulators.h"
#include "compiler/schedule/schedule.h"

namespace smelt {

// The column reductions of a kernel. Each row updates a block of states in scratch; every few rows
// that is merged into the chunk's totals; and a last phase merges the chunks.
class Columns {
 public:
  // `partials` is a position in Plan::buffers.
  Columns(Frame& frame, const Schedule& schedule, int partials);

  Dim partial_bytes() const { return partial_bytes_; }
  Dim column_count() const;

  void StartChunk(loops::Value chunk) const;
  void Update(StageId stage, const Point& point) const;
  void CloseBlock(loops::Value chunk) const;

  // Merges the chunks of a range of columns, and stores the results.
  void Finish(const Range& range) const;

  // Ranges of columns must start at a multiple of this.
  static constexpr int kStep = 8;

 private:
  struct Column {
    StageId stage;
    int reduction;
    Dim count;
    Accumulators accumulators;
    StateArray block;
    StateArray totals;
  };

  void ForEachColumn(const Column& column, const Range& range,
                     absl::FunctionRef<void(Point)> body) const;
  Range All(const Column& column) const;

  Frame& frame_;
  const Schedule& schedule_;
  // The lane axis is free here, and numbers the columns.
  Affine index_;
  std::vector<Column> columns_;
  Dim partial_bytes_;
};

}  // namespace smelt

#endif  // SMELT_COMPILER_LOWERING_COLUMNS_H_
