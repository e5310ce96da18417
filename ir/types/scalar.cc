#include "ir/types/scalar.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/str_cat.h"

namespace smelt {
namespace {

static_assert(std::endian::native == std::endian::little);

using Complex = std::complex<double>;

// The fields of f16 or bf16.
struct HalfFormat {
  explicit HalfFormat(DType dtype) : fraction_bits(dtype == DType::kF16 ? 10 : 7) {}

  static constexpr int kSign = 0x8000;
  int fraction_bits;
  int one = 1 << fraction_bits;
  int infinity = kSign - one;
  // Of the smallest normal number.
  int min_exponent = 2 - (1 << (14 - fraction_bits));
};

uint16_t EncodeHalf(double value, HalfFormat format) {
  const int sign = std::signbit(value) ? HalfFormat::kSign : 0;
  if (std::isnan(value)) return sign | format.infinity | (format.one / 2);
  if (std::isinf(value)) return sign | format.infinity;
  const int exponent =
      value == 0 ? format.min_exponent : std::max(std::ilogb(value), format.min_exponent);
  const double scaled = std::ldexp(std::abs(value), format.fraction_bits - exponent);
  int significand = static_cast<int>(scaled);
  const double rest = scaled - significand;
  if (rest > 0.5 || (rest == 0.5 && significand % 2 == 1)) ++significand;
  // The significand's leading bit, and any carry from rounding, add to the exponent's field.
  const int bits = ((exponent - format.min_exponent) * format.one) + significand;
  return sign | std::min(bits, format.infinity);
}

double DecodeHalf(uint16_t bits, HalfFormat format) {
  const int magnitude = bits & ~HalfFormat::kSign;
  const int steps = std::max((magnitude / format.one) - 1, 0);
  double value = std::ldexp(magnitude - (steps * format.one),
                            format.min_exponent + steps - format.fraction_bits);
  if (magnitude == format.infinity) value = std::numeric_limits<double>::infinity();
  if (magnitude > format.infinity) value = std::numeric_limits<double>::quiet_NaN();
  return std::copysign(value, (bits & HalfFormat::kSign) != 0 ? -1.0 : 1.0);
}

// An integer's two's-complement bits, or nothing for a float.
std::optional<uint64_t> IntegerBits(const Scalar& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return *integer;
  if (const auto* integer = std::get_if<uint64_t>(&value)) return *integer;
  return std::nullopt;
}

double ImaginaryPart(const Scalar& value) {
  const auto* complex = std::get_if<Complex>(&value);
  return complex != nullptr ? complex->imag() : 0;
}

// The real part. What a double cannot hold of an integer is kept as a sticky last bit, so that
// rounding the result to a narrower float equals rounding the integer itself.
double ToStickyDouble(const Scalar& value) {
  const double nearest = ToDouble(value);
  const std::optional<uint64_t> bits = IntegerBits(value);
  if (!bits) return nearest;
  const uint64_t magnitude = nearest < 0 ? -*bits : *bits;
  const int lost = static_cast<int>(std::bit_width(magnitude)) - 53;
  if (lost <= 0) return nearest;
  const uint64_t sticky = std::countr_zero(magnitude) < lost ? 1 : 0;
  return std::copysign(static_cast<double>(((magnitude >> lost) | sticky) << lost), nearest);
}

double RoundToFloat(const Scalar& value, DType dtype) {
  if (dtype == DType::kF64) return ToDouble(value);
  if (dtype == DType::kF32) return static_cast<float>(ToStickyDouble(value));
  const HalfFormat format(dtype);
  return DecodeHalf(EncodeHalf(ToStickyDouble(value), format), format);
}

Scalar Wrap(uint64_t bits, DType dtype) {
  const int unused = 64 - (8 * ByteSize(dtype));
  if (IsSigned(dtype)) return static_cast<int64_t>(bits << unused) >> unused;
  return (bits << unused) >> unused;
}

// An integer dtype holds values below 2 to this power.
int ValueBits(DType dtype) { return (8 * ByteSize(dtype)) - (IsSigned(dtype) ? 1 : 0); }

uint64_t Saturate(double value, DType dtype) {
  const double limit = std::ldexp(1.0, ValueBits(dtype));
  if (value >= limit) return std::numeric_limits<uint64_t>::max() >> (64 - ValueBits(dtype));
  if (value > 0) return static_cast<uint64_t>(value);
  if (value < 0 && IsSigned(dtype)) return static_cast<int64_t>(std::max(value, -limit));
  return 0;
}

// An element of at most 8 bytes, in the low bytes of the result.
uint64_t Encode(const Scalar& element, DType dtype) {
  if (const std::optional<uint64_t> bits = IntegerBits(element)) return *bits;
  const double value = ToDouble(element);
  if (dtype == DType::kF64) return std::bit_cast<uint64_t>(value);
  if (dtype == DType::kF32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return EncodeHalf(value, HalfFormat(dtype));
}

Scalar Decode(uint64_t bits, DType dtype) {
  if (dtype == DType::kF64) return std::bit_cast<double>(bits);
  if (dtype == DType::kF32) return double{std::bit_cast<float>(static_cast<uint32_t>(bits))};
  if (IsHalf(dtype)) return DecodeHalf(bits, HalfFormat(dtype));
  return Cast(bits, dtype);
}

std::string FloatText(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> text{};
  char* const first = text.data();
  char* const last = first + text.size();
  // Readers parse to a double and then cast, so that is the trip that the digits must survive.
  const int most_digits = dtype == DType::kF64 ? 0 : std::numeric_limits<float>::max_digits10;
  for (int digits = 1; digits <= most_digits; ++digits) {
    const char* end = std::to_chars(first, last, value, std::chars_format::general, digits).ptr;
    double shorter = 0;
    std::from_chars(first, end, shorter);
    if (RoundToFloat(shorter, dtype) == value) {
      value = shorter;
      break;
    }
  }
  return {first, std::to_chars(first, last, value).ptr};
}

}  // namespace

Scalar Cast(const Scalar& value, DType dtype) {
  switch (Info(dtype).kind) {
    case DTypeKind::kBool:
      return int64_t{ToDouble(value) != 0 || ImaginaryPart(value) != 0 ? 1 : 0};
    case DTypeKind::kSigned:
    case DTypeKind::kUnsigned: {
      const std::optional<uint64_t> bits = IntegerBits(value);
      return Wrap(bits ? *bits : Saturate(ToDouble(value), dtype), dtype);
    }
    case DTypeKind::kFloat:
      return RoundToFloat(value, dtype);
    case DTypeKind::kComplex:
      return Complex(RoundToFloat(value, RealPart(dtype)),
                     RoundToFloat(ImaginaryPart(value), RealPart(dtype)));
  }
  return value;
}

bool Fits(const Scalar& value, DType dtype) {
  if (IsComplex(dtype)) return true;
  if (ImaginaryPart(value) != 0) return false;
  if (IsFloat(dtype)) return true;
  // The sticky bit keeps an integer on its own side of every power of two.
  const double real = ToStickyDouble(value);
  if (dtype == DType::kBool) return real == 0 || real == 1;
  const double limit = std::ldexp(1.0, ValueBits(dtype));
  return real == std::trunc(real) && real < limit && real >= (IsSigned(dtype) ? -limit : 0);
}

double ToDouble(const Scalar& value) {
  return std::visit([](auto element) -> double { return std::real(element); }, value);
}

Scalar LoadScalar(DType dtype, const std::byte* address) {
  if (IsComplex(dtype)) {
    const DType part = RealPart(dtype);
    return Complex(ToDouble(LoadScalar(part, address)),
                   ToDouble(LoadScalar(part, address + ByteSize(part))));
  }
  uint64_t bits = 0;
  std::memcpy(&bits, address, ByteSize(dtype));
  return Decode(bits, dtype);
}

void StoreScalar(const Scalar& value, DType dtype, std::byte* address) {
  if (IsComplex(dtype)) {
    const DType part = RealPart(dtype);
    StoreScalar(value, part, address);
    StoreScalar(ImaginaryPart(value), part, address + ByteSize(part));
    return;
  }
  const uint64_t bits = Encode(Cast(value, dtype), dtype);
  std::memcpy(address, &bits, ByteSize(dtype));
}

std::string ToString(const Scalar& value, DType dtype) {
  const Scalar element = Cast(value, dtype);
  switch (Info(dtype).kind) {
    case DTypeKind::kBool:
      return ToDouble(element) != 0 ? "true" : "false";
    case DTypeKind::kSigned:
      return absl::StrCat(std::get<int64_t>(element));
    case DTypeKind::kUnsigned:
      return absl::StrCat(std::get<uint64_t>(element));
    case DTypeKind::kFloat:
      return FloatText(ToDouble(element), dtype);
    case DTypeKind::kComplex: {
      const std::string imaginary = FloatText(ImaginaryPart(element), RealPart(dtype));
      return absl::StrCat(FloatText(ToDouble(element), RealPart(dtype)),
                          imaginary[0] == '-' ? "" : "+", imaginary, "j");
    }
  }
  return "";
}

}  // namespace smelt
