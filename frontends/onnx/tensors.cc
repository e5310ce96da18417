#include "frontends/onnx/tensors.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "absl/strings/numbers.h"
#include "ir/types/status.h"
#include "ir/types/text.h"

namespace smelt::onnx_import {
namespace {

struct DataType {
  absl::string_view name;
  std::optional<DType> dtype;
};

// By ONNX's numbers.
constexpr std::array<DataType, 27> kDataTypes = {{
    {"undefined"},
    {"float", DType::kF32},
    {"uint8", DType::kU8},
    {"int8", DType::kI8},
    {"uint16", DType::kU16},
    {"int16", DType::kI16},
    {"int32", DType::kI32},
    {"int64", DType::kI64},
    {"string"},
    {"bool", DType::kBool},
    {"float16", DType::kF16},
    {"double", DType::kF64},
    {"uint32", DType::kU32},
    {"uint64", DType::kU64},
    {"complex64", DType::kC64},
    {"complex128", DType::kC128},
    {"bfloat16", DType::kBF16},
    {"float8e4m3fn"},
    {"float8e4m3fnuz"},
    {"float8e5m2"},
    {"float8e5m2fnuz"},
    {"uint4"},
    {"int4"},
    {"float4e2m1"},
    {"float8e8m0"},
    {"uint2"},
    {"int2"},
}};

// Elements as a message holds them: little-endian, each in the first bytes of its slot.
struct Slots {
  absl::string_view bytes;
  int64_t stride;
};

template <typename T>
Slots SlotsOf(const google::protobuf::RepeatedField<T>& field, DType dtype) {
  return {{reinterpret_cast<const char*>(field.data()), field.size() * sizeof(T)},
          std::max<int64_t>(sizeof(T), ByteSize(dtype))};
}

Slots TypedSlots(const onnx::TensorProto& proto, DType dtype) {
  if (RealPart(dtype) == DType::kF32) return SlotsOf(proto.float_data(), dtype);
  if (RealPart(dtype) == DType::kF64) return SlotsOf(proto.double_data(), dtype);
  if (dtype == DType::kI64) return SlotsOf(proto.int64_data(), dtype);
  if (dtype == DType::kU32 || dtype == DType::kU64) return SlotsOf(proto.uint64_data(), dtype);
  return SlotsOf(proto.int32_data(), dtype);
}

absl::StatusOr<Extents> ReadShape(DType dtype,
                                  const google::protobuf::RepeatedField<int64_t>& dims) {
  Extents shape(dims.begin(), dims.end());
  if (shape.size() <= kMaxRank && DenseBytes(dtype, shape)) return shape;
  return UserError("its shape has a negative size, too many elements or over ", kMaxRank, " axes");
}

// Smaller tensors would keep a whole file open for little gain.
constexpr size_t kLeastBytesInPlace = 1 << 16;

// Its pages leave the process when it is no longer used, as after packing.
Tensor InPlace(const InputFile& file, absl::string_view bytes, DType dtype, const Extents& shape) {
  auto* const data = reinterpret_cast<std::byte*>(const_cast<char*>(bytes.data()));
  return {{dtype, shape, DenseStrides(dtype, shape), data},
          {data, [file, bytes](void*) { file.Release(bytes); }}};
}

}  // namespace

absl::StatusOr<DType> DTypeOf(int64_t data_type) {
  if (data_type < 0 || data_type >= std::ssize(kDataTypes))
    return absl::UnimplementedError(absl::StrCat("data type ", data_type, " is not supported"));
  const auto& [name, dtype] = kDataTypes[data_type];
  if (dtype) return *dtype;
  return absl::UnimplementedError(absl::StrCat("data type ", name, " is not supported"));
}

absl::StatusOr<Tensor> TensorReader::Read(const onnx::TensorProto& proto) {
  if (const auto known = read_.find(&proto); known != read_.end()) return known->second;
  SMELT_ASSIGN_OR_RETURN(const DType dtype, DTypeOf(proto.data_type()));
  SMELT_ASSIGN_OR_RETURN(const Extents shape, ReadShape(dtype, proto.dims()));
  Slots slots =
      proto.has_raw_data() ? Slots{proto.raw_data(), ByteSize(dtype)} : TypedSlots(proto, dtype);
  InputFile source;
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
    SMELT_ASSIGN_OR_RETURN(source, ExternalBytes(proto, DenseBytes(dtype, shape).value_or(0)));
    slots = {source.bytes, ByteSize(dtype)};
  } else if (const auto weight = model_.weights.find(&proto); weight != model_.weights.end()) {
    source = file_;
    slots.bytes = weight->second;
  }
  const TensorView declared = {dtype, shape};
  const int64_t found = std::ssize(slots.bytes) / slots.stride;
  if (found != declared.size()) {
    return UserError("expected the ", declared.size(), " elements of ", ToString(declared.type()),
                     "; found ", found);
  }
  SMELT_RETURN_IF_ERROR(constants_.Spend(found * ByteSize(dtype), "the constants"));
  if (source.is_shared && dtype != DType::kBool && slots.bytes.size() >= kLeastBytesInPlace)
    return read_[&proto] = InPlace(source, slots.bytes, dtype, shape);
  SMELT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, shape));
  // In pieces, so that a large tensor is never in memory twice.
  constexpr int64_t kPieceElements = 1 << 20;
  for (int64_t first = 0; first < found; first += kPieceElements) {
    const int64_t count = std::min(kPieceElements, found - first);
    const absl::string_view piece = slots.bytes.substr(first * slots.stride, count * slots.stride);
    CopyElements({dtype,
                  {count},
                  {slots.stride},
                  reinterpret_cast<std::byte*>(const_cast<char*>(piece.data()))},
                 {dtype, {count}, {ByteSize(dtype)}, tensor.data + (first * ByteSize(dtype))});
    source.Release(piece);
  }
  if (dtype == DType::kBool) {
    std::replace_if(
        tensor.data, tensor.data + found, [](std::byte flag) { return flag != std::byte{0}; },
        std::byte{1});
  }
  return read_[&proto] = std::move(tensor);
}

absl::StatusOr<Tensor> TensorReader::Read(const onnx::SparseTensorProto& proto) {
  if (const auto known = read_.find(&proto); known != read_.end()) return known->second;
  SMELT_ASSIGN_OR_RETURN(const Tensor values, Read(proto.values()));
  SMELT_ASSIGN_OR_RETURN(const Tensor indices, Read(proto.indices()));
  SMELT_ASSIGN_OR_RETURN(const Extents shape, ReadShape(values.dtype, proto.dims()));
  const int64_t bytes = DenseBytes(values.dtype, shape).value_or(0);
  SMELT_RETURN_IF_ERROR(unpacked_.Spend(bytes, "the sparse tensors"));
  SMELT_RETURN_IF_ERROR(constants_.Spend(bytes, "the constants"));
  SMELT_ASSIGN_OR_RETURN(Tensor dense, Tensor::Allocate(values.dtype, shape));
  // An index is either one number over all elements, or one for each axis.
  const Extents sizes = indices.rank() == 1 ? Extents{dense.size()} : shape;
  if (indices.dtype != DType::kI64 || indices.size() != values.size() * std::ssize(sizes)) {
    return UserError("the indices ", ToString(indices.type()), " do not suit ", values.size(),
                     " values");
  }
  for (int64_t value = 0, next = 0; value < values.size(); ++value) {
    int64_t position = 0;
    for (const int64_t size : sizes) {
      const auto index = std::get<int64_t>(indices.Get(next++));
      if (index < 0 || index >= size) return UserError("the index ", index, " is out of range");
      position = (position * size) + index;
    }
    dense.Set(position, values.Get(value));
  }
  return read_[&proto] = std::move(dense);
}

absl::StatusOr<InputFile> TensorReader::ExternalBytes(const onnx::TensorProto& proto,
                                                      uint64_t size) {
  std::string location;
  std::map<std::string, uint64_t> numbers;
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if ((entry.key() == "offset" || entry.key() == "length") &&
        !absl::SimpleAtoi(entry.value(), &numbers[entry.key()])) {
      return UserError("its ", entry.key(), " must be a whole number; found ",
                       Quoted(entry.value()));
    }
  }
  if (file_.name.empty()) {
    return UserError("its data is in the file ", Quoted(location),
                     ", and a model in memory may open none");
  }
  if (!files_.contains(location)) {
    SMELT_ASSIGN_OR_RETURN(files_[location], InputFile::OpenBeside(file_.name, location,
                                                                   InputFile::Access::kShareOrMap));
  }
  const absl::string_view bytes = files_[location].bytes;
  const uint64_t offset = numbers["offset"];
  const uint64_t length = numbers["length"] > 0 ? numbers["length"] : size;
  if (offset > bytes.size() || length > bytes.size() - offset) {
    return UserError(Quoted(location), " is truncated: it ends at byte ", bytes.size());
  }
  InputFile part = files_[location];
  part.bytes = bytes.substr(offset, length);
  return part;
}

}  // namespace smelt::onnx_import
