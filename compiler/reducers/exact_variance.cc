#include <limits>

#include "compiler/reducers/kinds.h"

namespace smelt {
namespace {

using loops::Value;

constexpr int kDigitBits = 16;
constexpr double kDigit = 1 << kDigitBits;

// A state holds the sum of the elements; then that of their squares, for each 16-bit digit that a
// square has; then a count, if a mask makes it vary. As for a sum of 16-bit integers, a block fits
// in 32 bits, and a total is exact in f64.
class ExactVarianceReducer final : public Reducer {
 public:
  explicit ExactVarianceReducer(const Reduction& reduction)
      : Reducer({PartsFor(reduction, DType::kI32), PartsFor(reduction, DType::kF64)}),
        has_two_digits_(ByteSize(reduction.element_dtype) == 2),
        counts_(reduction.mask.has_value()),
        ddof_(ToDouble(reduction.attributes.Get<Scalar>(Attr::kDdof))) {}

  State Update(const State& narrow, const Item& item) const override {
    const Value x = Convert(item.element.value(), DType::kI32);
    const Value square = Bitcast(x, DType::kU32) * Bitcast(x, DType::kU32);
    State next = narrow;
    next[0] = narrow[0] + x;
    next[1] = narrow[1] + Bitcast(has_two_digits_ ? square & UINT16_MAX : square, DType::kI32);
    if (has_two_digits_) next[2] = narrow[2] + Bitcast(square >> kDigitBits, DType::kI32);
    if (counts_) next.back() = narrow.back() + 1;
    return next;
  }

  State Merge(const State& a, const State& b) const override {
    State sum;
    for (size_t part = 0; part < a.size(); ++part) sum.push_back(a[part] + b[part]);
    return sum;
  }

  // The pivot is the integer nearest to the mean. Then `offsets * offsets` is at most half of
  // `count * squares`, and their difference loses one bit at most.
  Results Finish(const State& wide, Value unmasked_count) const override {
    const Value count = counts_ ? wide.back() : Convert(unmasked_count, DType::kF64);
    const Value pivot = RoundEven(wide[0] * (1 / count));
    const Value offsets = wide[0] - (pivot * count);
    const Value squares = SquaresLess(wide, pivot, wide[0] + offsets);
    const Value freedom = count - ddof_;
    const Value variance = ((count * squares) - (offsets * offsets)) / (count * freedom);
    return {
        {DType::kF64, {Select(freedom > 0, variance, std::numeric_limits<double>::quiet_NaN())}}};
  }

 private:
  static std::vector<StatePart> PartsFor(const Reduction& reduction, DType dtype) {
    return std::vector<StatePart>(1 + ByteSize(reduction.element_dtype) + (reduction.mask ? 1 : 0),
                                  {dtype, 0.0});
  }

  // The sum of the squares, less `pivot * factor`. Digit by digit, only the last addition rounds.
  Value SquaresLess(const State& wide, Value pivot, Value factor) const {
    if (!has_two_digits_) return wide[1] - (pivot * factor);
    const Value high = Floor(factor * (1 / kDigit));
    const Value low = factor - (high * kDigit);
    return ((wide[2] - (pivot * high)) * kDigit) + (wide[1] - (pivot * low));
  }

  bool has_two_digits_;
  bool counts_;
  double ddof_;
};

}  // namespace

std::unique_ptr<Reducer> MakeExactVarianceReducer(const Reduction& reduction) {
  return std::make_unique<ExactVarianceReducer>(reduction);
}

}  // namespace smelt
