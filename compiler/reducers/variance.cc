#include <limits>

#include "compiler/reducers/kinds.h"

namespace smelt {
namespace {

using loops::Value;

// Sums of powers of `x - pivot`. The pivot is one of the elements, so a large mean never enters the
// squares, and an update needs no division.
struct Moments {
  Value count;
  Value pivot;
  Value sum;
  Value squares;

  static Moments Of(const State& state) { return {state[0], state[1], state[2], state[3]}; }
  State state() const { return {count, pivot, sum, squares}; }

  Moments About(Value new_pivot) const {
    const Value shift = pivot - new_pivot;
    const Value new_sum = MulAdd(count, shift, sum);
    return {count, new_pivot, new_sum, MulAdd(shift, sum + new_sum, squares)};
  }
};

class VarianceReducer final : public Reducer {
 public:
  explicit VarianceReducer(const Reduction& reduction)
      : Reducer({.narrow = std::vector<StatePart>(4, {FloatAccumulator(reduction), 0.0}),
                 .wide = std::vector<StatePart>(4, {DType::kF64, 0.0}),
                 .merges_narrow = false}),
        dtype_(reduction.dtype),
        ddof_(ToDouble(reduction.attributes.Get<Scalar>(Attr::kDdof))) {}

  State Update(const State& narrow, const Item& item) const override {
    const Moments old = Moments::Of(narrow);
    const Value x = Convert(item.element.value(), accumulator());
    const Value pivot = Select(Eq(old.count, 0), x, old.pivot);
    const Value offset = x - pivot;
    return {old.count + 1, pivot, old.sum + offset, MulAdd(offset, offset, old.squares)};
  }

  State Merge(const State& first, const State& second) const override {
    const Moments a = Moments::Of(first);
    const Moments b = Moments::Of(second).About(Select(Eq(a.count, 0), second[1], a.pivot));
    const Moments both{a.count + b.count, b.pivot, a.sum + b.sum, a.squares + b.squares};
    // An outlier as the pivot costs log2(count) bits. Only a total of f32 blocks can spare them.
    if (accumulator() == DType::kF32) return both.state();
    return both.About(both.pivot + both.sum / Max(both.count, 1)).state();
  }

  Element Finish(const State& wide, Value /*count*/) const override {
    const Moments all = Moments::Of(wide);
    const Value spread = Max(0, all.squares - all.sum * (all.sum / all.count));
    const Value freedom = all.count - ddof_;
    return RoundResult(
        {Select(freedom > 0, spread / freedom, std::numeric_limits<double>::quiet_NaN())},
        accumulator(), dtype_);
  }

 private:
  DType accumulator() const { return traits().narrow.front().dtype; }

  DType dtype_;
  double ddof_;
};

}  // namespace

std::unique_ptr<Reducer> MakeVarianceReducer(const Reduction& reduction) {
  return std::make_unique<VarianceReducer>(reduction);
}

}  // namespace smelt
