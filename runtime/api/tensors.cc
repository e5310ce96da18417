#include "runtime/api/tensors.h"

#include <algorithm>

#include "ir/types/text.h"
#include "runtime/api/boundary.h"

namespace smelt::api {
namespace {

static_assert(ToC(DType::kBool) == SMELT_BOOL && ToC(DType::kU8) == SMELT_U8 &&
              ToC(DType::kF16) == SMELT_F16 && ToC(DType::kF32) == SMELT_F32 &&
              ToC(DType::kC128) == SMELT_C128);
static_assert(static_cast<int>(Layout::kColumnMajor) == SMELT_COLUMN_MAJOR &&
              static_cast<int>(Layout::kStrided) == SMELT_STRIDED);
static_assert(kMaxRank == SMELT_MAX_RANK);

// The general `assign` would be a tenth of a small run.
void Assign(const int64_t* numbers, int count, Extents& extents) {
  if (std::ssize(extents) != count) extents.resize(count);
  for (int64_t& extent : extents) extent = *numbers++;
}

absl::Status FillView(const smelt_tensor& tensor, Device user, TensorView& view) {
  view.gpu.reset();
  if (tensor.device.type != SMELT_DEVICE_CPU || tensor.device.index != 0) {
    SMELT_ASSIGN_OR_RETURN(view.gpu, GpuFromC(tensor.device));
    if (user != Device::kCuda)
      return UserError("it is in a GPU's memory, which only the runs of a program for CUDA take");
  }
  SMELT_ASSIGN_OR_RETURN(view.dtype, DTypeFromC(tensor.dtype));
  if (tensor.rank < 0 || tensor.rank > kMaxRank) {
    return UserError("expected a rank from 0 to ", kMaxRank,
                     ", with a stride for each size or for none");
  }
  if (tensor.rank > 0 && tensor.shape == nullptr) return UserError("its shape is a null pointer");
  view.data = static_cast<std::byte*>(tensor.data);
  Assign(tensor.shape, tensor.rank, view.shape);
  if (tensor.strides != nullptr) {
    Assign(tensor.strides, tensor.rank, view.strides);
  } else {
    SetDenseStrides(Layout::kRowMajor, view);
  }
  return absl::OkStatus();
}

// Whether the view would change in its address alone, as in most runs of a service.
bool IsAlike(const smelt_tensor& tensor, const TensorView& view) {
  if (view.gpu || tensor.device.type != SMELT_DEVICE_CPU || tensor.device.index != 0 ||
      tensor.dtype != ToC(view.dtype) || tensor.rank != view.rank() || tensor.shape == nullptr ||
      tensor.strides == nullptr)
    return false;
  for (int axis = 0; axis < tensor.rank; ++axis) {
    if (tensor.shape[axis] != view.shape[axis] || tensor.strides[axis] != view.strides[axis])
      return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<DType> DTypeFromC(smelt_dtype dtype) {
  if (dtype >= SMELT_BOOL && dtype <= SMELT_C128) return static_cast<DType>(dtype - 1);
  return UserError("expected a dtype such as SMELT_F32, found ", dtype);
}

absl::StatusOr<std::optional<int>> GpuFromC(smelt_device device) {
  if (device.type == SMELT_DEVICE_CUDA) return device.index;
  if (device.type != SMELT_DEVICE_CPU) {
    return absl::UnimplementedError(
        absl::StrCat("expected the CPU or CUDA, found a device of type ", device.type));
  }
  if (device.index != 0) return UserError("the CPU is device 0; found ", device.index);
  return std::nullopt;
}

absl::StatusOr<Layout> LayoutFromC(smelt_layout layout) {
  if (layout >= SMELT_ROW_MAJOR && layout <= SMELT_STRIDED) return static_cast<Layout>(layout);
  return UserError("expected a layout such as SMELT_ROW_MAJOR, found ", layout);
}

smelt_tensor ToC(const TensorView& view) {
  return {.struct_size = sizeof(smelt_tensor),
          .data = view.data,
          .dtype = ToC(view.dtype),
          .rank = view.rank(),
          .shape = view.shape.data(),
          .strides = view.strides.data(),
          .device = {view.gpu ? SMELT_DEVICE_CUDA : SMELT_DEVICE_CPU, view.gpu.value_or(0)}};
}

absl::Status ReadTensor(const smelt_tensor* array, size_t position, smelt_tensor& tensor) {
  if (array == nullptr) return UserError("expected tensors, found a null pointer");
  const auto* item = reinterpret_cast<const smelt_tensor*>(reinterpret_cast<const char*>(array) +
                                                           (position * array->struct_size));
  if (item->struct_size != array->struct_size) {
    return UserError("the tensor at position ", position, " has a `struct_size` of ",
                     item->struct_size, ", and the first one of ", array->struct_size);
  }
  return ReadStruct(item, "smelt_tensor", tensor);
}

absl::StatusOr<Tensor> CopyConstant(const smelt_tensor& tensor) {
  if (tensor.name == nullptr) return UserError("a constant needs a name");
  const std::string subject = "constant " + Quoted(tensor.name);
  TensorView view;
  SMELT_RETURN_IF_ERROR(WithContext(subject, FillView(tensor, Device::kCpu, view)));
  SMELT_RETURN_IF_ERROR(WithContext(subject, CheckView(view)));
  if (view.data == nullptr && view.size() > 0)
    return UserError(subject, ": its data is a null pointer");
  return Tensor::CopyOf(view);
}

PortBinder::PortBinder(absl::Span<const Port> ports, absl::string_view kind, Device device)
    : ports_(ports), kind_(kind), device_(device), views_(ports.size()), is_bound_(ports.size()) {
  for (size_t position = 0; position < ports.size(); ++position) {
    positions_.emplace(ports[position].name, position);
  }
}

absl::Status PortBinder::BindSome(const smelt_tensor* tensors, size_t count) {
  std::ranges::fill(is_bound_, false);
  for (size_t position = 0; position < count; ++position) {
    smelt_tensor tensor;
    SMELT_RETURN_IF_ERROR(ReadTensor(tensors, position, tensor));
    if (tensor.name == nullptr && position >= ports_.size()) {
      return UserError("expected ", ports_.size(), " ", kind_, "s, found ", count);
    }
    size_t port = position;
    if (tensor.name != nullptr) {
      SMELT_ASSIGN_OR_RETURN(port, Find(tensor.name));
    }
    if (!is_bound_[port] && IsAlike(tensor, views_[port])) {
      views_[port].data = static_cast<std::byte*>(tensor.data);
      is_bound_[port] = true;
      continue;
    }
    const absl::Status status =
        is_bound_[port] ? UserError("it is given twice") : FillView(tensor, device_, views_[port]);
    if (!status.ok())
      return WithContext(absl::StrCat(kind_, " ", Quoted(ports_[port].name)), status);
    is_bound_[port] = true;
  }
  return absl::OkStatus();
}

absl::Status PortBinder::Bind(const smelt_tensor* tensors, size_t count) {
  SMELT_RETURN_IF_ERROR(BindSome(tensors, count));
  if (count == ports_.size()) return absl::OkStatus();
  const Port& missing = ports_[std::ranges::find(is_bound_, false) - is_bound_.begin()];
  return UserError(kind_, " ", Quoted(missing.name), " (", ToString(missing.type), ") is missing");
}

absl::StatusOr<size_t> PortBinder::Find(const char* name) const {
  if (const auto found = positions_.find(name); found != positions_.end()) return found->second;
  std::vector<absl::string_view> known;
  for (const Port& port : ports_) known.emplace_back(port.name);
  return UserError("the graph has no ", kind_, " ", Quoted(name), Suggestion(name, known));
}

}  // namespace smelt::api
