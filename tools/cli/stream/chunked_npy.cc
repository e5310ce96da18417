#include "tools/cli/stream/chunked_npy.h"

#include <ostream>

#include "frontends/npy/header.h"
#include "ir/types/status.h"
#include "runtime/files/file_error.h"

namespace smelt::cli {

absl::StatusOr<ChunkedNpy> ChunkedNpy::Open(const std::string& path, const TensorView& whole,
                                            int axis, OutputFiles& files) {
  const std::optional<int64_t> bytes = DenseBytes(whole.dtype, whole.shape);
  if (!bytes) return UserError(Printable(path), ": ", ToString(whole.type()), " is too large");
  ChunkedNpy file;
  file.path_ = path;
  SMELT_ASSIGN_OR_RETURN(file.out_, files.Open(path));
  const std::string header = FormatNpyHeader(whole.dtype, whole.shape, Layout::kRowMajor);
  *file.out_ << header;
  file.header_bytes_ = std::ssize(header);
  for (int outer = 0; outer < axis && *bytes > 0; ++outer) file.runs_ *= whole.shape[outer];
  file.run_bytes_ = *bytes / file.runs_;
  return file;
}

absl::Status ChunkedNpy::Append(const Tensor& chunk) {
  SMELT_ASSIGN_OR_RETURN(const Tensor dense, Tensor::WithLayout(chunk, Layout::kRowMajor));
  const int64_t piece = dense.size() * ByteSize(dense.dtype) / runs_;
  for (int64_t run = 0; run < runs_ && *out_; ++run) {
    if (runs_ > 1) out_->seekp(header_bytes_ + (run * run_bytes_) + written_of_run_);
    out_->write(reinterpret_cast<const char*>(dense.data) + (run * piece), piece);
  }
  written_of_run_ += piece;
  return *out_ ? absl::OkStatus() : FileError("write", path_);
}

}  // namespace smelt::cli
