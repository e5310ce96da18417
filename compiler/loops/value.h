// Arithmetic on the values of a function being built, written as if on numbers.
//
// Operands must have one dtype. A scalar operand is repeated across the other's lanes, and a C++
// number takes the other's dtype. Every operation is exactly rounded, so an element gets the same
// bits in any lane of any vector.

#ifndef SMELT_COMPILER_LOOPS_VALUE_H_
#define SMELT_COMPILER_LOOPS_VALUE_H_

#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "compiler/loops/function.h"
#include "ir/types/scalar.h"

namespace smelt::loops {

class Builder;

class Value {
 public:
  Value() = default;
  Value(Builder* builder, int id, Type type) : builder_(builder), id_(id), type_(type) {}

  Builder& builder() const { return *builder_; }
  int id() const { return id_; }
  Type type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  int lanes() const { return type_.lanes; }

  // The value of a scalar i64 or bool, if it is known now.
  std::optional<int64_t> known() const;

 private:
  Builder* builder_ = nullptr;
  int id_ = -1;
  Type type_;
};

using Values = std::vector<Value>;

// A value or a C++ number. At least one operand of each operation must be a value.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Value value) : content_(value) {}
  Operand(double number) : content_(Scalar(number)) {}
  template <std::integral Integer>
  Operand(Integer number) : content_(Scalar(static_cast<int64_t>(number))) {}
  // NOLINTEND(google-explicit-constructor)

  const Value* value() const { return std::get_if<Value>(&content_); }
  // The value itself, or the number in the dtype of `peer`.
  Value Beside(Value peer) const;

 private:
  std::variant<Value, Scalar> content_;
};

Value operator+(const Operand& a, const Operand& b);
Value operator-(const Operand& a, const Operand& b);
Value operator*(const Operand& a, const Operand& b);
Value operator/(const Operand& a, const Operand& b);
Value operator%(const Operand& a, const Operand& b);
Value operator-(Value a);

// On bools and integers.
Value operator&(const Operand& a, const Operand& b);
Value operator|(const Operand& a, const Operand& b);
Value operator^(const Operand& a, const Operand& b);
Value operator~(Value a);
Value operator<<(const Operand& a, const Operand& b);
Value operator>>(const Operand& a, const Operand& b);

// As in C++: with a NaN, only Ne is true.
Value Eq(const Operand& a, const Operand& b);
Value Ne(const Operand& a, const Operand& b);
Value operator<(const Operand& a, const Operand& b);
Value operator<=(const Operand& a, const Operand& b);
Value operator>(const Operand& a, const Operand& b);
Value operator>=(const Operand& a, const Operand& b);
Value IsNan(Value a);

Value Select(Value condition, const Operand& if_true, const Operand& if_false);
// `a < b ? a : b` and `a > b ? a : b`, one instruction each: `b` if either is NaN.
Value Min(const Operand& a, const Operand& b);
Value Max(const Operand& a, const Operand& b);

// a * b + c: rounded once if the target has the instruction, otherwise twice.
Value MulAdd(const Operand& a, const Operand& b, const Operand& c);

// On i32, for a CPU: c plus the products of the low and of the high i16 halves of a and b.
Value MulAddPairs(Value a, Value b, Value c);
// The same for the u8 quarters of a and the i8 ones of b.
Value MulAddQuads(Value a, Value b, Value c);

// On floats.
Value Abs(Value a);
Value Sqrt(Value a);
Value Floor(Value a);
Value Ceil(Value a);
Value RoundEven(Value a);
// a * 2^exponent, for a whole exponent of a's dtype. Only if Target::has_scale.
Value Scale(Value a, Value exponent);

// A bool converts to 0 or 1, and to bool is `!= 0`.
Value Convert(Value a, DType dtype);
// The same bits; the number of lanes changes if the element size does.
Value Bitcast(Value a, DType dtype);

// A scalar in every lane. A vector that has those lanes already is returned as it is.
Value Splat(Value a, int lanes);
// Picks lanes of `a`, or of `a` and `b` laid end to end. -1 leaves a lane arbitrary.
Value Shuffle(Value a, std::vector<int64_t> lanes);
Value Shuffle(Value a, Value b, std::vector<int64_t> lanes);
// `count` neighbouring lanes.
Value Slice(Value a, int first, int count);
// A scalar: whether any lane of a bool is true.
Value AnyLane(Value mask);

}  // namespace smelt::loops

#endif  // SMELT_COMPILER_LOOPS_VALUE_H_
