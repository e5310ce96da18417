#ifndef SMELT_IR_TYPES_SCALAR_H_
#define SMELT_IR_TYPES_SCALAR_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "ir/types/dtype.h"

namespace smelt {

// One element of any dtype, held exactly in the widest type of its kind. A bool is an int64_t.
using Scalar = std::variant<int64_t, uint64_t, double, std::complex<double>>;

// What the `cast` op gives: floats round to nearest even, once; float to integer truncates and
// saturates; integers wrap; complex to real drops the imaginary part; to bool is `!= 0`.
Scalar Cast(const Scalar& value, DType dtype);

// Whether an integer or bool dtype holds `value` exactly. Floats hold any real value, by rounding.
bool Fits(const Scalar& value, DType dtype);

// The real part, as a double.
double ToDouble(const Scalar& value);

// The address may have any alignment. StoreScalar casts first.
Scalar LoadScalar(DType dtype, const std::byte* address);
void StoreScalar(const Scalar& value, DType dtype, std::byte* address);

// The shortest text that reads back as the same element of `dtype`.
std::string ToString(const Scalar& value, DType dtype);

}  // namespace smelt

#endif  // SMELT_IR_TYPES_SCALAR_H_
