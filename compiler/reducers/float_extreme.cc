#include "compiler/maths/float_bits.h"
#include "compiler/reducers/kinds.h"

namespace smelt {
namespace {

using loops::Value;

// The state is the extreme as an integer *key* that has its order, with -0 below 0. An update then
// waits for one instruction, and a merge is one. The keys are shifted so far that the NaNs at the
// losing end wrap around to the winning one.
class FloatExtremeReducer final : public Reducer {
 public:
  explicit FloatExtremeReducer(const Reduction& reduction)
      : Reducer({PartsFor(reduction), PartsFor(reduction), kExactBlockSteps}),
        dtype_(reduction.dtype),
        greatest_(reduction.kind == ReduceKind::kMax) {}

  State Update(const State& narrow, const Item& item) const override {
    const Value bits = Bitcast(CastElement(item.element, dtype_).value(), narrow[0].dtype());
    return Merge(narrow, {Unfolded(bits) + shift()});
  }

  State Merge(const State& a, const State& b) const override {
    return {greatest_ ? Max(a[0], b[0]) : Min(a[0], b[0])};
  }

  Results Finish(const State& wide, Value /*count*/) const override {
    const Value extreme = Bitcast(Unfolded(wide[0] - shift()), RegisterType(dtype_));
    return {{dtype_, {Select(IsNan(extreme), greatest_ ? maths::kNan : -maths::kNan, extreme)}}};
  }

 private:
  // The losing infinity has the farthest key.
  static std::vector<StatePart> PartsFor(const Reduction& reduction) {
    const DType key = KeyTypeOfFloat(reduction.dtype);
    return {{key, Extreme(key, /*highest=*/reduction.kind == ReduceKind::kMin)}};
  }

  int64_t shift() const {
    const auto nans = static_cast<int64_t>(maths::FormatOf(RegisterType(dtype_)).fraction_mask());
    return greatest_ ? -nans : nans;
  }

  DType dtype_;
  bool greatest_;
};

}  // namespace

std::unique_ptr<Reducer> MakeFloatExtremeReducer(const Reduction& reduction) {
  return std::make_unique<FloatExtremeReducer>(reduction);
}

DType KeyTypeOfFloat(DType element) { return element == DType::kF64 ? DType::kI64 : DType::kI32; }

Value Unfolded(Value bits) {
  const Value magnitude =
      bits.builder().Constant(bits.dtype(), Extreme(bits.dtype(), /*highest=*/true));
  return bits ^ ((bits >> ((8 * ByteSize(bits.dtype())) - 1)) & magnitude);
}

}  // namespace smelt
