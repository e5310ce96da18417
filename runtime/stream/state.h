#ifndef SMELT_RUNTIME_STREAM_STATE_H_
#define SMELT_RUNTIME_STREAM_STATE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/context.h"
#include "runtime/stream/stream.h"

namespace smelt {

// All that a stream needs to know of the rows so far.
struct StreamSummary {
  // Alongside Stream::symbols, with the number of rows for its `dim`. Empty before the first chunk.
  std::vector<int64_t> sizes;
  std::vector<Tensor> parts;
};

// Tensors for the parts, of the shapes that these sizes give.
absl::StatusOr<StreamSummary> AllocateSummary(const Stream& stream, std::vector<int64_t> sizes);

// Rows in the course of being reduced. One thread at a time may use it. A call that fails leaves it
// as it was.
class StreamState {
 public:
  static absl::StatusOr<std::unique_ptr<StreamState>> Create(std::shared_ptr<const Stream> stream,
                                                             const ContextOptions& options = {});

  const Stream& stream() const { return *stream_; }
  const StreamSummary& summary() const { return summary_; }
  int64_t rows() const { return summary_.sizes.empty() ? 0 : summary_.sizes[dim_]; }

  // The tensors are those of Stream::chunk_inputs and chunk_outputs.
  absl::Status Feed(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs,
                    const RunOptions& options = {});
  // Takes in the rows of another summary of this stream, as if they came next.
  absl::Status Append(const StreamSummary& later);
  void Replace(StreamSummary summary) { summary_ = std::move(summary); }
  // The tensors are those of Stream::finish_inputs and finish_outputs. More rows may follow.
  absl::Status Finish(absl::Span<const TensorView> inputs, absl::Span<const TensorView> outputs);

  absl::StatusOr<Extents> ChunkOutputShape(absl::Span<const TensorView> inputs, size_t position) {
    return fold_->OutputShape(inputs, position);
  }
  // For a chunk's inputs or, with none, for the rows so far.
  absl::StatusOr<Extents> FinishOutputShape(absl::Span<const TensorView> inputs,
                                            size_t position) const;

 private:
  absl::Status RequireChunk() const;
  // The rulers and the parts, which start the inputs of the merge and of the finish.
  std::vector<TensorView> StateInputs() const;
  // Gives `spare` these sizes, and allocates only if a part's shape changes.
  absl::Status Resize(const std::vector<int64_t>& sizes, StreamSummary& spare) const;

  std::shared_ptr<const Stream> stream_;
  // A position in Stream::symbols.
  size_t dim_ = 0;
  std::unique_ptr<Context> fold_;
  std::unique_ptr<Context> merge_;
  std::unique_ptr<Context> finish_;
  StreamSummary summary_;
  StreamSummary of_chunk_;
  StreamSummary merged_;
};

}  // namespace smelt

#endif  // SMELT_RUNTIME_STREAM_STATE_H_
