#include <limits>
#include <utility>
#include <vector>

#include "compiler/machine.h"
#include "compiler/maths/float_bits.h"
#include "compiler/reducers/kinds.h"
#include "compiler/reducers/merges.h"

namespace smelt {
namespace {

using loops::Value;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// States hold the elements times this. Then no offset from a pivot overflows, and their squares do
// only where those of the offsets from the mean would.
constexpr double kScale = 0.5;

// `squares - sum * factor`, at least 0. It is infinite if only the squares overflowed, and NaN if
// the sum is infinite too, as after an infinite element.
Value Excess(Value squares, Value sum, Value factor) {
  return Select(squares < kInfinity, Max(0, squares - (sum * factor)), squares + (sum - sum));
}

// Sums of powers of `x - pivot`. A pivot near the mean keeps a large mean out of the squares, and
// an update needs no division.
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

  // The squares about the mean, which lies `mean_offset` from the pivot.
  Value Spread(Value mean_offset) const { return Excess(squares, sum, mean_offset); }
};

// Exact for a power of two, and otherwise up to an eighth too large. A division takes far longer.
Value RoughInverse(Value count) {
  return maths::FromBits((2 * maths::BitsOf(1, count)) - maths::Bits(count));
}

// Lanes that are known to be equal then take fewer registers and additions. The widest vector of
// any CPU is a cache line, so none needs a shuffle for it.
Value FirstVectorRepeated(Value equal) {
  const int64_t period = kCacheLine / ByteSize(equal.dtype());
  if (equal.lanes() <= period) return equal;
  std::vector<int64_t> picks(equal.lanes());
  for (int lane = 0; lane < equal.lanes(); ++lane) picks[lane] = lane % period;
  return Shuffle(equal, std::move(picks));
}

class VarianceReducer : public Reducer {
 public:
  VarianceReducer(const Reduction& reduction, size_t total_parts, bool merges_narrow = false)
      : Reducer({.narrow = std::vector<StatePart>(4, {FloatAccumulator(reduction), 0.0}),
                 .wide = std::vector<StatePart>(total_parts, {DType::kF64, 0.0}),
                 .merges_narrow = merges_narrow}),
        dtype_(reduction.dtype),
        ddof_(ToDouble(reduction.attributes.Get<Scalar>(Attr::kDdof))) {}

  State Update(const State& narrow, const Item& item) const final {
    const Value x = Convert(item.element.value(), accumulator());
    State before = narrow;
    if (item.pace == Pace::kEven) before[0] = FirstVectorRepeated(narrow[0]);
    const Moments old = Moments::Of(RecentredWhereDue(before, x, item));
    const Value offset = MulAdd(x, kScale, -old.pivot);
    // The count is taken from before the branch, so that it stays known to repeat.
    return {before[0] + 1, old.pivot, old.sum + offset, MulAdd(offset, offset, old.squares)};
  }

 protected:
  // `spread` is `times` the squares about the mean.
  Element Result(Value spread, Value count, loops::Operand times = 1) const {
    const Value freedom = count - ddof_;
    const Value variance = spread / (freedom * (kScale * kScale) * times);
    return RoundResult({Select(freedom > 0, variance, std::numeric_limits<double>::quiet_NaN())},
                       accumulator(), dtype_);
  }

 private:
  // A block starts its pivot at its first element, and moves it to the mean so far after 2, 8 and
  // 32. So the squares about the pivot are at most 4 times those about the mean, whichever element
  // comes first, and twice in a whole block. No other count has only the bits that these have.
  static Value IsDue(Value count) {
    const auto bits = [&](double due) { return maths::BitsOf(due, count); };
    return Eq(maths::Bits(count) & ~(bits(2) | bits(8) | bits(32)), 0);
  }

  // After an overflow the pivot stays, or the squares would turn from infinite to NaN.
  static State Recentred(const Moments& old, Value next) {
    const Value mean =
        Select(Eq(old.count, 0), next * kScale, old.pivot + (old.sum * RoughInverse(old.count)));
    return old.About(Select(old.squares < kInfinity, mean, old.pivot)).state();
  }

  // Only a lane's own count decides, so that it gets the same bits beside any others.
  static State RecentredWhereDue(const State& narrow, Value next, const Item& item) {
    const Moments old = Moments::Of(narrow);
    const auto all = [&] { return Recentred(old, next); };
    if (item.pace == Pace::kEven)
      return next.builder().IfRarely(IsDue(Slice(old.count, 0, 1)), all, narrow);
    const Value is_due = item.mask ? IsDue(old.count) & *item.mask : IsDue(old.count);
    const auto some = [&] {
      State state = all();
      for (size_t part = 1; part < state.size(); ++part)
        state[part] = Select(is_due, state[part], narrow[part]);
      return state;
    };
    return next.builder().IfRarely(AnyLane(is_due), some, narrow);
  }

  DType accumulator() const { return traits().narrow.front().dtype; }

  DType dtype_;
  double ddof_;
};

// For states that have no bits to spare for a pivot far from the mean.
Moments MergeAboutMean(const Moments& a, const Moments& b) {
  const Value count = a.count + b.count;
  const Value divisor = Max(count, 1);
  // Two of Newton's steps come near enough for a pivot.
  Value share = RoughInverse(divisor);
  for (int step = 0; step < 2; ++step) share = MulAdd(MulAdd(-divisor, share, 1), share, share);
  const Value from = Select(Eq(a.count, 0), b.pivot, a.pivot);
  const Value mean = from + MulAdd(b.pivot - from, b.count * share, (a.sum + b.sum) * share);
  const Moments first = a.About(mean);
  const Moments second = b.About(mean);
  const Value squares = first.squares + second.squares;
  // Moving infinite squares could make NaN of them, and so could a sum that overflows with them.
  const Value was_finite = (a.squares < kInfinity) & (b.squares < kInfinity);
  return {count, Select(was_finite, mean, from),
          Select(was_finite, Select(squares < kInfinity, first.sum + second.sum, 0), a.sum + b.sum),
          Select(was_finite, squares, a.squares + b.squares)};
}

// A total is Moments about the first block's pivot. Were that an outlier, it would cost
// log2(count) bits, which f64 can spare.
class VarianceOfF32 final : public VarianceReducer {
 public:
  // Most GPUs do f64 32 to 64 times slower than f32. There the lanes and threads of a block merge
  // before they are widened.
  VarianceOfF32(const Reduction& reduction, Device device)
      : VarianceReducer(reduction, 4, /*merges_narrow=*/device == Device::kCuda) {}

  State Merge(const State& first, const State& second) const override {
    const Moments a = Moments::Of(first);
    if (a.count.dtype() == DType::kF32) return MergeAboutMean(a, Moments::Of(second)).state();
    const Moments b = Moments::Of(second).About(Select(Eq(a.count, 0), second[1], a.pivot));
    return {a.count + b.count, b.pivot, a.sum + b.sum, a.squares + b.squares};
  }

  Results Finish(const State& wide, Value /*count*/) const override {
    // Times the count, the squares need no division for the mean. In f64 they cannot overflow.
    const Moments all = Moments::Of(wide);
    return {Result(Excess(all.squares * all.count, all.sum, all.sum), all.count, all.count)};
  }
};

// A total has no bits to spare. It holds the mean and the squares about it, each with what
// rounding took from it.
class VarianceOfF64 final : public VarianceReducer {
 public:
  explicit VarianceOfF64(const Reduction& reduction) : VarianceReducer(reduction, 5) {}

  State Widen(const State& narrow, Value /*origin*/) const override {
    const Moments block = Moments::Of(narrow);
    const Value mean_offset = block.sum / Max(block.count, 1);
    const Value zero = Splat(block.sum.builder().Constant(DType::kF64, 0.0), block.sum.lanes());
    return StateOf({block.count, {block.pivot, mean_offset}, {block.Spread(mean_offset), zero}});
  }

  State Merge(const State& a, const State& b) const override {
    return StateOf(merges::Merge(TotalOf(a), TotalOf(b)));
  }

  Results Finish(const State& wide, Value /*count*/) const override {
    const auto [count, mean, squares] = TotalOf(wide);
    return {
        Result(Select(squares.sum < kInfinity, squares.sum + squares.lost, squares.sum), count)};
  }

 private:
  using Total = merges::Spread<Value>;

  static Total TotalOf(const State& parts) {
    return {parts[0], {parts[1], parts[2]}, {parts[3], parts[4]}};
  }
  static State StateOf(const Total& total) {
    return {total.count, total.mean.sum, total.mean.lost, total.squares.sum, total.squares.lost};
  }
};

}  // namespace

std::unique_ptr<Reducer> MakeVarianceReducer(const Reduction& reduction, Device device) {
  if (FloatAccumulator(reduction) == DType::kF32)
    return std::make_unique<VarianceOfF32>(reduction, device);
  return std::make_unique<VarianceOfF64>(reduction);
}

}  // namespace smelt
