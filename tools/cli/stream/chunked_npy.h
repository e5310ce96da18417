#ifndef SMELT_TOOLS_CLI_STREAM_CHUNKED_NPY_H_
#define SMELT_TOOLS_CLI_STREAM_CHUNKED_NPY_H_

#include <cstdint>
#include <iosfwd>
#include <string>

#include "absl/status/statusor.h"
#include "ir/types/tensor.h"
#include "runtime/files/output_files.h"

namespace smelt::cli {

// A row-major .npy file whose elements come in chunks along one axis.
class ChunkedNpy {
 public:
  // `whole` gives the dtype and the shape. The file appears when `files` is committed.
  static absl::StatusOr<ChunkedNpy> Open(const std::string& path, const TensorView& whole, int axis,
                                         OutputFiles& files);

  absl::Status Append(const Tensor& chunk);

 private:
  std::string path_;
  std::ostream* out_ = nullptr;
  int64_t header_bytes_ = 0;
  // The file is `runs_` runs of `run_bytes_`, one for each position before the axis. A chunk adds
  // to every run.
  int64_t runs_ = 1;
  int64_t run_bytes_ = 0;
  int64_t written_of_run_ = 0;
};

}  // namespace smelt::cli

#endif  // SMELT_TOOLS_CLI_STREAM_CHUNKED_NPY_H_
