#ifndef SMELT_FRONTENDS_NPY_HEADER_H_
#define SMELT_FRONTENDS_NPY_HEADER_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "ir/types/tensor.h"

namespace smelt {

// What an .npy file says before its elements.
struct NpyHeader {
  DType dtype = DType::kF32;
  Extents shape;
  Layout layout = Layout::kRowMajor;
  bool swapped_bytes = false;
};

// Takes the header off the front of a file's bytes.
absl::StatusOr<NpyHeader> ConsumeNpyHeader(absl::string_view& bytes);

// In version 1 of the format, padded so that the elements are aligned.
std::string FormatNpyHeader(DType dtype, const Extents& shape, Layout layout);

bool HasNpyMagic(absl::string_view bytes);
bool HasZipMagic(absl::string_view bytes);

}  // namespace smelt

#endif  // SMELT_FRONTENDS_NPY_HEADER_H_
