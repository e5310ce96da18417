// Between the C API's tensors and smelt's own.

#ifndef SMELT_RUNTIME_API_TENSORS_H_
#define SMELT_RUNTIME_API_TENSORS_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "ir/types/device.h"
#include "ir/types/hash_tables.h"
#include "ir/types/signature.h"
#include "smelt/smelt.h"

namespace smelt::api {

constexpr smelt_dtype ToC(DType dtype) { return static_cast<smelt_dtype>(dtype) + 1; }
absl::StatusOr<DType> DTypeFromC(smelt_dtype dtype);
absl::StatusOr<Layout> LayoutFromC(smelt_layout layout);
// Nothing for the CPU.
absl::StatusOr<std::optional<int>> GpuFromC(smelt_device device);

// It points into `view`.
smelt_tensor ToC(const TensorView& view);

// One of a caller's array, whose stride is the caller's `struct_size`.
absl::Status ReadTensor(const smelt_tensor* array, size_t position, smelt_tensor& tensor);

// A named tensor's elements, in memory of their own.
absl::StatusOr<Tensor> CopyConstant(const smelt_tensor& tensor);

// Puts a caller's tensors in the order of the inputs or of the outputs. Once it has seen each
// port's rank, it allocates nothing.
class PortBinder {
 public:
  // The ports must outlive it. `kind` is "input" or "output". It takes a GPU's memory only if
  // `device` is one.
  PortBinder(absl::Span<const Port> ports, absl::string_view kind, Device device = Device::kCpu);

  absl::Status Bind(const smelt_tensor* tensors, size_t count);
  // The same, but ports may be left out.
  absl::Status BindSome(const smelt_tensor* tensors, size_t count);
  bool is_bound(size_t port) const { return is_bound_[port] != 0; }
  absl::Span<const TensorView> views() const { return views_; }

 private:
  absl::StatusOr<size_t> Find(const char* name) const;

  absl::Span<const Port> ports_;
  absl::string_view kind_;
  Device device_;
  HashMap<absl::string_view, size_t> positions_;
  std::vector<TensorView> views_;
  std::vector<char> is_bound_;
};

}  // namespace smelt::api

#endif  // SMELT_RUNTIME_API_TENSORS_H_
