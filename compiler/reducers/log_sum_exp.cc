#include "compiler/maths/exponential.h"
#include "compiler/reducers/kinds.h"

namespace smelt {
namespace {

using loops::Value;

// The state is the greatest element, and the sum of exp(x - greatest) over all the others. Leaving
// out the greatest's own 1 keeps the bits of a tiny rest.
class LogSumExpReducer final : public Reducer {
 public:
  explicit LogSumExpReducer(const Reduction& reduction)
      : Reducer({Parts(FloatAccumulator(reduction)), Parts(DType::kF64)}),
        dtype_(reduction.dtype) {}

  State Update(const State& narrow, const Item& item) const override {
    const Value x = Convert(item.element.value(), accumulator());
    const Value ratio = Ratio(narrow[0], x);
    const Value rest = Select(x > narrow[0], narrow[1] * ratio, narrow[1]) + ratio;
    return {Max(x, narrow[0]), rest};
  }

  State Merge(const State& a, const State& b) const override {
    const Value b_leads = b[0] > a[0];
    return {Max(b[0], a[0]), MulAdd(Select(b_leads, a[1], b[1]) + 1, Ratio(a[0], b[0]),
                                    Select(b_leads, b[1], a[1]))};
  }

  Results Finish(const State& wide, Value /*count*/) const override {
    const Value logarithm = maths::Log1p(Convert(wide[1], accumulator()));
    return {CastElement({accumulator(), {Convert(wide[0], accumulator()) + logarithm}}, dtype_)};
  }

 private:
  static std::vector<StatePart> Parts(DType dtype) {
    return {{dtype, Extreme(dtype, /*highest=*/false)}, {dtype, 0.0}};
  }

  // exp(lesser - greater). Equal infinities give 1, and only a NaN gives NaN.
  static Value Ratio(Value a, Value b) {
    return maths::ExpOfNonPositive(Select(Eq(a, b), 0, -Abs(a - b)));
  }

  DType accumulator() const { return traits().narrow.front().dtype; }

  DType dtype_;
};

}  // namespace

std::unique_ptr<Reducer> MakeLogSumExpReducer(const Reduction& reduction) {
  return std::make_unique<LogSumExpReducer>(reduction);
}

}  // namespace smelt
