#include "compiler/loops/value.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/loops/builder.h"

namespace smelt::loops {
namespace {

// An instruction on operands of one width: the widest of theirs.
Value Lanewise(Opcode opcode, DType result, const Values& operands) {
  int lanes = 1;
  for (Value operand : operands) lanes = std::max(lanes, operand.lanes());
  Instruction instruction{opcode, {result, lanes}};
  for (Value operand : operands) instruction.operands.push_back(Splat(operand, lanes).id());
  return operands.front().builder().Append(std::move(instruction));
}

Value FirstValue(const Operand& a, const Operand& b) {
  return a.value() != nullptr ? *a.value() : *b.value();
}

Value Unary(Opcode opcode, Value a) { return Lanewise(opcode, a.dtype(), {a}); }

Value Binary(Opcode opcode, const Operand& a, const Operand& b) {
  const Value peer = FirstValue(a, b);
  return Lanewise(opcode, peer.dtype(), {a.Beside(peer), b.Beside(peer)});
}

Value Compare(Opcode opcode, const Operand& a, const Operand& b) {
  const Value peer = FirstValue(a, b);
  return Lanewise(opcode, DType::kBool, {a.Beside(peer), b.Beside(peer)});
}

}  // namespace

std::optional<int64_t> Value::known() const {
  if (lanes() != 1 || (dtype() != DType::kI64 && dtype() != DType::kBool)) return std::nullopt;
  const Instruction& instruction = builder_->instruction(*this);
  if (instruction.opcode != Opcode::kConstant) return std::nullopt;
  return instruction.immediates.front();
}

Value Operand::Beside(Value peer) const {
  if (value() != nullptr) return *value();
  return peer.builder().Constant(peer.dtype(), std::get<Scalar>(content_));
}

Value operator+(const Operand& a, const Operand& b) { return Binary(Opcode::kAdd, a, b); }
Value operator-(const Operand& a, const Operand& b) { return Binary(Opcode::kSub, a, b); }
Value operator*(const Operand& a, const Operand& b) { return Binary(Opcode::kMul, a, b); }
Value operator/(const Operand& a, const Operand& b) { return Binary(Opcode::kDiv, a, b); }
Value operator%(const Operand& a, const Operand& b) { return Binary(Opcode::kRem, a, b); }
Value operator-(Value a) { return Unary(Opcode::kNeg, a); }

Value operator&(const Operand& a, const Operand& b) { return Binary(Opcode::kAnd, a, b); }
Value operator|(const Operand& a, const Operand& b) { return Binary(Opcode::kOr, a, b); }
Value operator^(const Operand& a, const Operand& b) { return Binary(Opcode::kXor, a, b); }
Value operator~(Value a) { return Unary(Opcode::kNot, a); }
Value operator<<(const Operand& a, const Operand& b) { return Binary(Opcode::kShiftLeft, a, b); }
Value operator>>(const Operand& a, const Operand& b) { return Binary(Opcode::kShiftRight, a, b); }

Value Eq(const Operand& a, const Operand& b) { return Compare(Opcode::kEq, a, b); }
Value Ne(const Operand& a, const Operand& b) { return ~Eq(a, b); }
Value operator<(const Operand& a, const Operand& b) { return Compare(Opcode::kLt, a, b); }
Value operator<=(const Operand& a, const Operand& b) { return Compare(Opcode::kLe, a, b); }
Value operator>(const Operand& a, const Operand& b) { return b < a; }
Value operator>=(const Operand& a, const Operand& b) { return b <= a; }
Value IsNan(Value a) { return Ne(a, a); }

Value Select(Value condition, const Operand& if_true, const Operand& if_false) {
  const Value peer = FirstValue(if_true, if_false);
  return Lanewise(Opcode::kSelect, peer.dtype(),
                  {condition, if_true.Beside(peer), if_false.Beside(peer)});
}

Value Min(const Operand& a, const Operand& b) { return Select(a < b, a, b); }
Value Max(const Operand& a, const Operand& b) { return Select(a > b, a, b); }

Value MulAdd(const Operand& a, const Operand& b, const Operand& c) {
  const Value peer = a.value() != nullptr ? *a.value() : FirstValue(b, c);
  if (!IsFloat(peer.dtype()) || !peer.builder().target().has_fma) return a.Beside(peer) * b + c;
  return Lanewise(Opcode::kFma, peer.dtype(), {a.Beside(peer), b.Beside(peer), c.Beside(peer)});
}

Value MulAddPairs(Value a, Value b, Value c) {
  return Lanewise(Opcode::kAddPairs, DType::kI32, {a, b, c});
}

Value MulAddQuads(Value a, Value b, Value c) {
  return Lanewise(Opcode::kAddQuads, DType::kI32, {a, b, c});
}

Value Abs(Value a) { return Unary(Opcode::kAbs, a); }
Value Sqrt(Value a) { return Unary(Opcode::kSqrt, a); }
Value Floor(Value a) { return Unary(Opcode::kFloor, a); }
Value Ceil(Value a) { return Unary(Opcode::kCeil, a); }
Value RoundEven(Value a) { return Unary(Opcode::kRoundEven, a); }
Value Scale(Value a, Value exponent) { return Binary(Opcode::kScale, a, exponent); }

Value Convert(Value a, DType dtype) {
  if (a.dtype() == dtype) return a;
  if (dtype == DType::kBool) return Ne(a, 0);
  if (a.known() && dtype != DType::kF16) return a.builder().Constant(dtype, *a.known());
  return Lanewise(Opcode::kConvert, dtype, {a});
}

Value Bitcast(Value a, DType dtype) {
  if (a.dtype() == dtype) return a;
  const int lanes = a.lanes() * ByteSize(a.dtype()) / ByteSize(dtype);
  return a.builder().Append({Opcode::kBitcast, {dtype, lanes}, {a.id()}});
}

Value Splat(Value a, int lanes) {
  if (a.lanes() == lanes) return a;
  return a.builder().Append({Opcode::kSplat, {a.dtype(), lanes}, {a.id()}});
}

Value Shuffle(Value a, std::vector<int64_t> lanes) { return Shuffle(a, a, std::move(lanes)); }

Value Shuffle(Value a, Value b, std::vector<int64_t> lanes) {
  const Type type{a.dtype(), static_cast<int>(lanes.size())};
  return a.builder().Append({Opcode::kShuffle, type, {a.id(), b.id()}, std::move(lanes)});
}

Value Slice(Value a, int first, int count) {
  if (first == 0 && count == a.lanes()) return a;
  std::vector<int64_t> lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  return Shuffle(a, std::move(lanes));
}

Value AnyLane(Value mask) {
  if (mask.lanes() == 1) return mask;
  return mask.builder().Append({Opcode::kAnyLane, {DType::kBool}, {mask.id()}});
}

}  // namespace smelt::loops
