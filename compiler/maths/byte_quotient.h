#ifndef SMELT_COMPILER_MATHS_BYTE_QUOTIENT_H_
#define SMELT_COMPILER_MATHS_BYTE_QUOTIENT_H_

#include <optional>

#include "compiler/loops/value.h"

namespace smelt::maths {

// `x / divisor` without a division, for an f32 that holds an i8 or a u8, as in `pixels / 255`.
// Nothing unless it has the division's bits for each such value.
std::optional<loops::Value> ByteQuotient(loops::Value x, float divisor);

}  // namespace smelt::maths

#endif  // SMELT_COMPILER_MATHS_BYTE_QUOTIENT_H_
