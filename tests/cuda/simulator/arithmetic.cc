#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/cuda/simulator/ptx.h"

namespace smelt::simulator {
namespace {

using Wide = __int128;

// A GPU's NaN has every bit of its fraction set, where a CPU's has only the first.
#ifdef __aarch64__
using Half = __fp16;  // GCC 12 has no _Float16 there.
#else
using Half = _Float16;
#endif

uint64_t BitsOf(Half x) { return x != x ? 0x7fff : std::bit_cast<uint16_t>(x); }  // NOLINT
uint64_t BitsOf(float x) { return std::isnan(x) ? 0x7fffffff : std::bit_cast<uint32_t>(x); }
uint64_t BitsOf(double x) { return std::bit_cast<uint64_t>(x); }

double AsDouble(uint64_t bits, Type type) {
  if (type.bits == 16) return std::bit_cast<Half>(static_cast<uint16_t>(bits));
  if (type.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

Wide AsInteger(uint64_t bits, Type type) {
  const uint64_t extended = Extended(bits, type);
  return type.kind == 's' ? Wide{static_cast<int64_t>(extended)} : Wide{extended};
}

template <typename Number>
uint64_t Rounded(Number x, Type type) {
  if (type.bits == 16) return BitsOf(static_cast<Half>(static_cast<double>(x)));
  return type.bits == 32 ? BitsOf(static_cast<float>(x)) : BitsOf(static_cast<double>(x));
}

template <typename Number>
int OrderOf(Number a, Number b) {
  if (a < b) return kLess;
  if (a > b) return kGreater;
  return a == b ? kEqual : kUnordered;
}

template <typename Float>
Float OfFloats(const Instruction& in, Float a, Float b, Float c) {
  const Op op = in.op;
  if (op == Op::kAdd) return a + b;
  if (op == Op::kSub) return a - b;
  if (op == Op::kMul) return a * b;
  if (op == Op::kMad) return std::fma(a, b, c);
  if (op == Op::kDiv) return a / b;
  if (op == Op::kRcp) return 1 / a;
  if (op == Op::kSqrt) return std::sqrt(a);
  if (op == Op::kAbs) return std::abs(a);
  if (op == Op::kNeg) return -a;
  if (op == Op::kCopySign) return std::copysign(b, a);
  if (op != Op::kMin && op != Op::kMax) throw Fault("not for floats: " + in.text);
  // -0 is less than +0.
  if (a == b) return std::signbit(a) == (op == Op::kMin) ? a : b;
  return op == Op::kMin ? std::fmin(a, b) : std::fmax(a, b);
}

uint64_t Convert(const Instruction& in, uint64_t bits) {
  if (in.from.kind != 'f') {
    const Wide number = AsInteger(bits, in.from);
    return in.type.kind == 'f' ? Rounded(number, in.type) : Extended(number, in.type);
  }
  double x = AsDouble(bits, in.from);
  if (in.mode == Mode::kToEven) x = std::nearbyint(x);
  if (in.mode == Mode::kToZero) x = std::trunc(x);
  if (in.mode == Mode::kDown) x = std::floor(x);
  if (in.mode == Mode::kUp) x = std::ceil(x);
  if (in.type.kind == 'f') return Rounded(x, in.type);
  const Wide half = Wide{1} << (in.type.bits - 1);
  if (std::isnan(x)) return in.from.bits == 64 || in.type.bits == 64 ? Extended(half, in.type) : 0;
  const Wide lowest = in.type.kind == 's' ? -half : 0;
  return std::clamp(static_cast<Wide>(std::clamp(x, -1e30, 1e30)), lowest, lowest + (2 * half) - 1);
}

uint64_t Permute(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    uint64_t byte = bytes >> (8 * (selectors & 7)) & 0xff;
    if ((selectors & 8) != 0) byte = byte >= 0x80 ? 0xff : 0;
    result |= byte << (8 * i);
  }
  return result;
}

uint64_t OfIntegers(const Instruction& in, const uint64_t* registers) {
  const auto raw = [&](size_t i) { return i < in.operands.size() ? registers[in.operands[i]] : 0; };
  const int bits = in.type.bits;
  const Wide a = AsInteger(raw(1), in.type);
  const Wide b = AsInteger(raw(2), in.type);
  const Op op = in.op;
  if (op == Op::kAdd) return a + b;
  if (op == Op::kSub) return a - b;
  if (op == Op::kAnd) return a & b;
  if (op == Op::kOr) return a | b;
  if (op == Op::kXor) return a ^ b;
  if (op == Op::kMul || op == Op::kMad) {
    const __uint128_t product = static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b);
    return (product >> (in.mode == Mode::kHigh ? bits : 0)) + raw(3);
  }
  const uint32_t distance = std::min<uint32_t>(raw(2), bits);
  if (op == Op::kShl) return static_cast<__uint128_t>(a) << distance;
  if (op == Op::kShr) return a >> distance;
  if (op == Op::kNot) return ~a;
  if (op == Op::kNeg) return -a;
  if (op == Op::kAbs) return a < 0 ? -a : a;
  if (op == Op::kMin) return std::min(a, b);
  if (op == Op::kMax) return std::max(a, b);
  if (op == Op::kDiv || op == Op::kRem) {
    if (b == 0) throw Fault("a division by zero: " + in.text);
    return op == Op::kDiv ? a / b : a % b;
  }
  if (op == Op::kLeadingZeros) return std::countl_zero<uint64_t>(a) - (64 - bits);
  if (op == Op::kBitExtract) {
    const int length = std::min<int>(raw(3) & 0xff, bits);
    return length == 0 ? 0 : Extended(a >> distance, {in.type.kind, length});
  }
  if (op == Op::kBitInsert) {
    const Wide field = ((Wide{1} << (raw(4) & 0xff)) - 1) << (raw(3) & 0xff);
    return (b & ~field) | ((a << (raw(3) & 0xff)) & field);
  }
  const auto both = static_cast<uint64_t>((b << 32) | a);
  if (op == Op::kPermute) return Permute(both, raw(3));
  if (op != Op::kFunnelShift) throw Fault("not for integers: " + in.text);
  return in.mode == Mode::kLeft ? both << (raw(3) & 31) >> 32 : both >> (raw(3) & 31);
}

uint64_t ResultOf(const Instruction& in, const uint64_t* registers) {
  const auto raw = [&](size_t i) { return i < in.operands.size() ? registers[in.operands[i]] : 0; };
  if (in.op == Op::kMov) return raw(1);
  if (in.op == Op::kSelect) return (raw(3) & 1) != 0 ? raw(1) : raw(2);
  if (in.op == Op::kConvert) return Convert(in, raw(1));
  if (in.op == Op::kPack) {
    const Type part = {'u', in.type.bits / static_cast<int>(in.operands.size() - 1)};
    uint64_t whole = 0;
    for (size_t i = in.operands.size() - 1; i > 0; --i)
      whole = whole << part.bits | Extended(raw(i), part);
    return whole;
  }
  const auto number = [&](size_t i) { return AsDouble(raw(i), in.type); };
  if (in.op == Op::kCompare) {
    const int order = in.type.kind == 'f'
                          ? OrderOf(number(1), number(2))
                          : OrderOf(AsInteger(raw(1), in.type), AsInteger(raw(2), in.type));
    return (order & in.orders) != 0 ? 1 : 0;
  }
  if (in.type.kind != 'f') return OfIntegers(in, registers);
  if (in.type.bits == 64) return BitsOf(OfFloats(in, number(1), number(2), number(3)));
  const uint64_t low = Rounded(OfFloats<float>(in, number(1), number(2), number(3)), in.type);
  if (in.mode != Mode::kPair) return low;
  return Rounded(OfFloats<float>(in, AsDouble(raw(1) >> 16, in.type), 0, 0), in.type) << 16 | low;
}

}  // namespace

void Compute(const Instruction& instruction, uint64_t* registers) {
  const std::vector<int>& operands = instruction.operands;
  if (instruction.op != Op::kUnpack) {
    registers[operands.front()] = ResultOf(instruction, registers);
    return;
  }
  const size_t parts = operands.size() - 1;
  const uint64_t whole = registers[operands.back()];
  for (size_t i = 0; i < parts; ++i)
    registers[operands[i]] = whole >> (i * instruction.type.bits / parts);
}

}  // namespace smelt::simulator
