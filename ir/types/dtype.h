#ifndef SMELT_IR_TYPES_DTYPE_H_
#define SMELT_IR_TYPES_DTYPE_H_

#include <array>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace smelt {

enum class DType : uint8_t {
  kBool,
  kI8,
  kI16,
  kI32,
  kI64,
  kU8,
  kU16,
  kU32,
  kU64,
  kF16,
  kBF16,
  kF32,
  kF64,
  kC64,
  kC128,
};

enum class DTypeKind : uint8_t { kBool, kSigned, kUnsigned, kFloat, kComplex };

struct DTypeInfo {
  DType dtype;
  absl::string_view name;
  absl::string_view numpy_name;
  DTypeKind kind;
  int bytes;
};

inline constexpr std::array<DTypeInfo, 15> kDTypes = {{
    {DType::kBool, "bool", "bool", DTypeKind::kBool, 1},
    {DType::kI8, "i8", "int8", DTypeKind::kSigned, 1},
    {DType::kI16, "i16", "int16", DTypeKind::kSigned, 2},
    {DType::kI32, "i32", "int32", DTypeKind::kSigned, 4},
    {DType::kI64, "i64", "int64", DTypeKind::kSigned, 8},
    {DType::kU8, "u8", "uint8", DTypeKind::kUnsigned, 1},
    {DType::kU16, "u16", "uint16", DTypeKind::kUnsigned, 2},
    {DType::kU32, "u32", "uint32", DTypeKind::kUnsigned, 4},
    {DType::kU64, "u64", "uint64", DTypeKind::kUnsigned, 8},
    {DType::kF16, "f16", "float16", DTypeKind::kFloat, 2},
    {DType::kBF16, "bf16", "bfloat16", DTypeKind::kFloat, 2},
    {DType::kF32, "f32", "float32", DTypeKind::kFloat, 4},
    {DType::kF64, "f64", "float64", DTypeKind::kFloat, 8},
    {DType::kC64, "c64", "complex64", DTypeKind::kComplex, 8},
    {DType::kC128, "c128", "complex128", DTypeKind::kComplex, 16},
}};

constexpr const DTypeInfo& Info(DType dtype) { return kDTypes[static_cast<int>(dtype)]; }
constexpr absl::string_view Name(DType dtype) { return Info(dtype).name; }
constexpr int ByteSize(DType dtype) { return Info(dtype).bytes; }
constexpr bool IsSigned(DType dtype) { return Info(dtype).kind == DTypeKind::kSigned; }
constexpr bool IsUnsigned(DType dtype) { return Info(dtype).kind == DTypeKind::kUnsigned; }
constexpr bool IsInteger(DType dtype) { return IsSigned(dtype) || IsUnsigned(dtype); }
// Real floats only.
constexpr bool IsFloat(DType dtype) { return Info(dtype).kind == DTypeKind::kFloat; }
constexpr bool IsHalf(DType dtype) { return IsFloat(dtype) && ByteSize(dtype) == 2; }
constexpr bool IsComplex(DType dtype) { return Info(dtype).kind == DTypeKind::kComplex; }

// The dtype of a complex number's parts. Any other dtype is its own.
constexpr DType RealPart(DType dtype) {
  if (!IsComplex(dtype)) return dtype;
  return dtype == DType::kC64 ? DType::kF32 : DType::kF64;
}

// The dtype that arithmetic on `dtype` is done in: f32 for f16 and bf16, otherwise its own.
constexpr DType ComputeType(DType dtype) { return IsHalf(dtype) ? DType::kF32 : dtype; }

constexpr std::optional<DType> FindDType(DTypeKind kind, int bytes) {
  for (const DTypeInfo& info : kDTypes) {
    if (info.kind == kind && info.bytes == bytes) return info.dtype;
  }
  return std::nullopt;
}

// Takes smelt's and NumPy's spellings, in any letter case.
std::optional<DType> ParseDType(absl::string_view name);

}  // namespace smelt

#endif  // SMELT_IR_TYPES_DTYPE_H_
