#include "compiler/maths/byte_quotient.h"

#include <bit>
#include <cmath>
#include <cstdint>

#include "compiler/loops/builder.h"

namespace smelt::maths {

std::optional<loops::Value> ByteQuotient(loops::Value x, float divisor) {
  if (!x.builder().target().has_fma || !std::isnormal(divisor)) return std::nullopt;
  // The inverse, in two parts.
  const float high = 1 / divisor;
  const auto low = static_cast<float>((1 / double{divisor}) - high);
  // A denormal would be slower than the division.
  if (!std::isnormal(low)) return std::nullopt;
  for (int byte = INT8_MIN; byte <= UINT8_MAX; ++byte) {
    const auto value = static_cast<float>(byte);
    if (std::bit_cast<uint32_t>(std::fma(value, high, value * low)) !=
        std::bit_cast<uint32_t>(value / divisor))
      return std::nullopt;
  }
  return MulAdd(x, high, x * low);
}

}  // namespace smelt::maths
