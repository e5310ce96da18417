#ifndef SMELT_FRONTENDS_NPY_NPY_H_
#define SMELT_FRONTENDS_NPY_NPY_H_

#include <iosfwd>
#include <string>

#include "absl/status/statusor.h"
#include "ir/types/tensor.h"
#include "runtime/files/input_file.h"

namespace smelt {

// Elements as a file holds them, or a part of those.
struct StoredNpy {
  Tensor tensor;
  bool swapped_bytes = false;
};

// The two halves of ParseNpy. The first reads only the header.
absl::StatusOr<StoredNpy> ViewNpy(const InputFile& file);
absl::StatusOr<Tensor> InNativeForm(const StoredNpy& stored);

// The tensor is read-only: it is a view of the file's own bytes, in the file's order, unless they
// are big-endian or are bools other than 0 and 1.
absl::StatusOr<Tensor> ParseNpy(const InputFile& file);
absl::StatusOr<Tensor> ReadNpy(const std::string& path);

// Keeps a column-major tensor's order. The stream's state is for the caller to check.
absl::Status WriteNpy(const Tensor& tensor, std::ostream& out);

// Column-major for a tensor that lies so, and row-major for any other.
Layout NearestDenseLayout(const TensorView& tensor);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_NPY_NPY_H_
