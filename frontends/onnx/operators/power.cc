#include "frontends/onnx/operators/power.h"

#include <algorithm>
#include <cmath>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/operators/operators.h"
#include "ir/rewrite/formula.h"

namespace smelt::onnx_import {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace): these files are formulae.
using enum ElementOp;

// Whether the model fixes the elements of `x`, and each passes `test`.
bool Always(const Emitter& emitter, NodeRef x, absl::FunctionRef<bool(const Scalar&)> test) {
  if (const KnownValue& known = emitter.Known(x)) {
    return std::ranges::all_of(*known, [&](const KnownElement& element) {
      const auto* number = std::get_if<Scalar>(&element);
      return number != nullptr && test(*number);
    });
  }
  const Node* source = &x.node();
  while (source->op == OpKind::kBroadcastTo || source->op == OpKind::kReshape)
    source = &emitter.graph()[source->operands.front()];
  if (source->op != OpKind::kConstant) return false;
  const auto& value = source->attributes.Get<Tensor>(Attr::kValue);
  for (int64_t i = 0; i < value.size(); ++i) {
    if (!test(value.Get(i))) return false;
  }
  return true;
}

NodeRef PowerIn(DType dtype, NodeRef base, NodeRef exponent) {
  return Apply(kPow, CastTo(base, dtype), CastTo(exponent, dtype));
}

// A float rounds a large exponent, and so makes an odd one even.
NodeRef FloatToInteger(const Emitter& emitter, NodeRef base, NodeRef exponent) {
  const DType common = ComputeType(base.dtype());
  const auto is_held = [&](const Scalar& n) {
    const Scalar rounded = Cast(n, common);
    return Fits(rounded, exponent.dtype()) && Cast(rounded, exponent.dtype()) == n;
  };
  // Such a base gives 0, 1 or infinity from an exponent of 2^24 on.
  const auto has_settled = [](const Scalar& number) {
    constexpr double kNearOne = 1e-4;
    const double x = ToDouble(number);
    return !std::signbit(x) && (x == 1 || std::abs(x - 1) > kNearOne);
  };
  if (ByteSize(exponent.dtype()) < ByteSize(common) || Always(emitter, exponent, is_held) ||
      Always(emitter, base, has_settled))
    return PowerIn(common, base, exponent);
  if (!IsLongInteger(exponent.dtype())) return PowerIn(DType::kF64, base, exponent);
  // f64 holds all but the last 11 bits. The two parts have one sign, so 0 never meets infinity.
  const NodeRef low = Apply(kFmod, exponent, 1 << 11);
  const NodeRef high_power = PowerIn(DType::kF64, base, exponent - low);
  return high_power * PowerIn(DType::kF64, base, low);
}

// A negative power is 1 / pow(x, -n), and pow(x, -n) can wrap round to 1 if x is odd.
NodeRef IntegerToInteger(const Emitter& emitter, NodeRef base, NodeRef exponent) {
  const DType common = base.dtype() == exponent.dtype() ? base.dtype() : DType::kI64;
  const auto is_natural = [](const Scalar& n) { return ToDouble(n) >= 0; };
  const auto cannot_wrap_to_one = [](const Scalar& x) {
    return std::get<int64_t>(Cast(x, DType::kI64)) % 2 == 0 || std::abs(ToDouble(x)) == 1;
  };
  if (IsUnsigned(exponent.dtype()) || Always(emitter, exponent, is_natural) ||
      Always(emitter, base, cannot_wrap_to_one))
    return PowerIn(common, base, exponent);
  const NodeRef x = CastTo(base, common);
  const NodeRef small = Apply(kMaximum, Apply(kMinimum, x, 2), -2);
  return PowerIn(common, Where(Apply(kLt, exponent, 0), small, x), exponent);
}

// f64 would round a whole power above 2^53, such as a square.
NodeRef IntegerToFloat(const Emitter& emitter, NodeRef base, NodeRef exponent) {
  const NodeRef rounded = PowerIn(DType::kF64, base, exponent);
  // Only 0, 1 and -1 have a power in range whose exponent is whole and no u8.
  const auto is_no_count = [](const Scalar& n) { return !Fits(n, DType::kU8); };
  if (base.dtype() != DType::kI64 || Always(emitter, exponent, is_no_count)) return rounded;
  const NodeRef count = CastTo(exponent, DType::kU8);
  const NodeRef is_count = Apply(kEq, CastTo(count, exponent.dtype()), exponent);
  const NodeRef is_exact = Apply(kAnd, is_count, Apply(kLe, Apply(kAbs, rounded), 0x1p63));
  const NodeRef exact = PowerIn(DType::kI64, base, count);
  return Where(is_exact, exact, CastTo(rounded, DType::kI64));
}

NodeRef Unrounded(const Emitter& emitter, NodeRef base, NodeRef exponent) {
  if (IsInteger(base.dtype())) {
    return IsInteger(exponent.dtype()) ? IntegerToInteger(emitter, base, exponent)
                                       : IntegerToFloat(emitter, base, exponent);
  }
  if (IsFloat(base.dtype()) && IsInteger(exponent.dtype()))
    return FloatToInteger(emitter, base, exponent);
  if (base.dtype() == exponent.dtype()) return Apply(kPow, base, exponent);
  return PowerIn(exponent.dtype() == DType::kF64 ? DType::kF64 : ComputeType(base.dtype()), base,
                 exponent);
}

}  // namespace

NodeRef Power(const Emitter& emitter, NodeRef base, NodeRef exponent) {
  return CastTo(Unrounded(emitter, base, exponent), base.dtype());
}

}  // namespace smelt::onnx_import
