#include "runtime/stream/state.h"

#include <algorithm>
#include <utility>

#include "ir/types/checked_math.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

template <typename Tensors>
std::vector<TensorView> Joined(absl::Span<const TensorView> first, const Tensors& second) {
  std::vector<TensorView> views(first.begin(), first.end());
  views.insert(views.end(), second.begin(), second.end());
  return views;
}

}  // namespace

absl::StatusOr<StreamSummary> AllocateSummary(const Stream& stream, std::vector<int64_t> sizes) {
  const SymbolValues values = stream.ValuesOf(sizes);
  StreamSummary summary = {std::move(sizes)};
  for (const Port& part : stream.parts()) {
    SMELT_ASSIGN_OR_RETURN(const Extents shape, values.Evaluate(part.type.shape));
    SMELT_ASSIGN_OR_RETURN(summary.parts.emplace_back(), Tensor::Allocate(part.type.dtype, shape));
  }
  return summary;
}

absl::StatusOr<std::unique_ptr<StreamState>> StreamState::Create(
    std::shared_ptr<const Stream> stream, const ContextOptions& options) {
  auto state = std::make_unique<StreamState>();
  SMELT_ASSIGN_OR_RETURN(state->fold_, Context::Create(stream->fold, options));
  SMELT_ASSIGN_OR_RETURN(state->merge_, Context::Create(stream->merge, options));
  SMELT_ASSIGN_OR_RETURN(state->finish_, Context::Create(stream->finish, options));
  state->dim_ = std::ranges::find(stream->symbols, stream->dim) - stream->symbols.begin();
  state->stream_ = std::move(stream);
  return state;
}

absl::Status StreamState::Resize(const std::vector<int64_t>& sizes, StreamSummary& spare) const {
  if (!spare.sizes.empty()) spare.sizes[dim_] = sizes[dim_];
  if (spare.sizes == sizes) return absl::OkStatus();
  SMELT_ASSIGN_OR_RETURN(spare, AllocateSummary(*stream_, sizes));
  return absl::OkStatus();
}

std::vector<TensorView> StreamState::StateInputs() const {
  std::vector<TensorView> rulers;
  for (const int64_t size : summary_.sizes) rulers.push_back({DType::kBool, {0, size}, {size, 1}});
  return Joined(rulers, summary_.parts);
}

absl::Status StreamState::Feed(absl::Span<const TensorView> inputs,
                               absl::Span<const TensorView> outputs, const RunOptions& options) {
  SymbolValues values;
  SMELT_RETURN_IF_ERROR(values.Bind(stream_->fold->signature(), inputs));
  std::vector<int64_t> sizes;
  for (const std::string& symbol : stream_->symbols)
    sizes.push_back(values.Find(symbol).value_or(0));
  SMELT_RETURN_IF_ERROR(Resize(sizes, of_chunk_));
  SMELT_RETURN_IF_ERROR(fold_->Run(inputs, Joined(outputs, of_chunk_.parts), options));
  return Append(of_chunk_);
}

absl::Status StreamState::Append(const StreamSummary& later) {
  if (later.sizes.empty()) return absl::OkStatus();
  const Signature& signature = stream_->fold->signature();
  for (size_t i = 0; i < summary_.sizes.size(); ++i) {
    if (i == dim_ || later.sizes[i] == summary_.sizes[i]) continue;
    return WithSource(signature,
                      UserError(Quoted(stream_->symbols[i]), " is ", later.sizes[i],
                                " for these rows, but ", summary_.sizes[i], " for those before"));
  }
  const CheckedInt total = CheckedAdd(rows(), later.sizes[dim_]);
  if (!total) return WithSource(signature, UserError("the number of rows overflows 64 bits"));
  SMELT_RETURN_IF_ERROR(Resize(later.sizes, merged_));
  if (summary_.sizes.empty()) {
    for (size_t i = 0; i < later.parts.size(); ++i) CopyElements(later.parts[i], merged_.parts[i]);
  } else {
    SMELT_RETURN_IF_ERROR(
        merge_->Run(Joined(StateInputs(), later.parts), Joined({}, merged_.parts)));
  }
  merged_.sizes[dim_] = *total;
  std::swap(summary_, merged_);
  return absl::OkStatus();
}

absl::Status StreamState::RequireChunk() const {
  if (!summary_.sizes.empty()) return absl::OkStatus();
  return WithSource(stream_->fold->signature(),
                    UserError("no chunk has been fed; one of 0 rows will do"));
}

absl::Status StreamState::Finish(absl::Span<const TensorView> inputs,
                                 absl::Span<const TensorView> outputs) {
  SMELT_RETURN_IF_ERROR(RequireChunk());
  return finish_->Run(Joined(StateInputs(), inputs), outputs);
}

absl::StatusOr<Extents> StreamState::FinishOutputShape(absl::Span<const TensorView> inputs,
                                                       size_t position) const {
  SymbolValues values = stream_->ValuesOf(summary_.sizes);
  SMELT_RETURN_IF_ERROR(inputs.empty() ? RequireChunk()
                                       : values.Bind(stream_->fold->signature(), inputs));
  return values.Evaluate(stream_->finish_outputs()[position].type.shape);
}

}  // namespace smelt
