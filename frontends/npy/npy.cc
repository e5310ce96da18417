#include "frontends/npy/npy.h"

#include <algorithm>
#include <ostream>

#include "frontends/npy/header.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt {
namespace {

bool HasOnlyZerosAndOnes(absl::string_view bytes) {
  char seen = 0;
  for (const char byte : bytes) seen |= byte;
  return (seen & ~1) == 0;
}

absl::StatusOr<StoredNpy> Parse(const InputFile& file) {
  absl::string_view bytes = file.bytes;
  SMELT_ASSIGN_OR_RETURN(const NpyHeader header, ConsumeNpyHeader(bytes));
  Tensor tensor = {{header.dtype, header.shape}, file.owner};
  SetDenseStrides(header.layout, tensor);
  SMELT_RETURN_IF_ERROR(CheckView(tensor));
  const int64_t size = tensor.size() * ByteSize(tensor.dtype);
  if (bytes.size() < size) {
    return UserError("the file is truncated: ", ToString(tensor.type()), " takes ", size,
                     " bytes, but only ", bytes.size(), " follow the header");
  }
  tensor.data = reinterpret_cast<std::byte*>(const_cast<char*>(bytes.data()));
  return StoredNpy{tensor, header.swapped_bytes};
}

}  // namespace

absl::StatusOr<StoredNpy> ViewNpy(const InputFile& file) {
  absl::StatusOr<StoredNpy> stored = Parse(file);
  if (!stored.ok()) return WithContext(Printable(file.name), stored.status());
  return stored;
}

absl::StatusOr<Tensor> InNativeForm(const StoredNpy& stored) {
  const DType dtype = stored.tensor.dtype;
  if (!stored.swapped_bytes && dtype != DType::kBool) return stored.tensor;
  const Layout layout = NearestDenseLayout(stored.tensor);
  SMELT_ASSIGN_OR_RETURN(Tensor dense, Tensor::WithLayout(stored.tensor, layout));
  const absl::string_view bytes(reinterpret_cast<const char*>(dense.data),
                                dense.size() * ByteSize(dtype));
  if (dtype == DType::kBool && HasOnlyZerosAndOnes(bytes)) return dense;

  SMELT_ASSIGN_OR_RETURN(Tensor copy, Tensor::Allocate(dtype, dense.shape, layout));
  char* out = reinterpret_cast<char*>(copy.data);
  if (dtype == DType::kBool) {
    std::transform(bytes.begin(), bytes.end(), out, [](char byte) { return byte != 0; });
    return copy;
  }
  const size_t width = ByteSize(RealPart(dtype));
  for (size_t at = 0; at < bytes.size(); at += width) {
    std::reverse_copy(bytes.data() + at, bytes.data() + at + width, out + at);
  }
  return copy;
}

absl::StatusOr<Tensor> ParseNpy(const InputFile& file) {
  SMELT_ASSIGN_OR_RETURN(const StoredNpy stored, ViewNpy(file));
  absl::StatusOr<Tensor> tensor = InNativeForm(stored);
  if (!tensor.ok()) return WithContext(Printable(file.name), tensor.status());
  return tensor;
}

absl::StatusOr<Tensor> ReadNpy(const std::string& path) {
  SMELT_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  return ParseNpy(file);
}

absl::Status WriteNpy(const Tensor& tensor, std::ostream& out) {
  const Layout layout = NearestDenseLayout(tensor);
  SMELT_ASSIGN_OR_RETURN(const Tensor dense, Tensor::WithLayout(tensor, layout));
  out << FormatNpyHeader(dense.dtype, dense.shape, layout);
  out.write(reinterpret_cast<const char*>(dense.data), dense.size() * ByteSize(dense.dtype));
  return absl::OkStatus();
}

Layout NearestDenseLayout(const TensorView& tensor) {
  return tensor.HasLayout(Layout::kColumnMajor) && !tensor.HasLayout(Layout::kRowMajor)
             ? Layout::kColumnMajor
             : Layout::kRowMajor;
}

}  // namespace smelt
