#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/maths/float_bits.h"
#include "compiler/reducers/kinds.h"
#include "compiler/reducers/merges.h"

namespace smelt {
namespace {

using loops::Value;

// Fewer merges would not repay making the keys.
constexpr unsigned kLeastKeyedGroups = 8;

// A maximum is negative only if all elements are, and a minimum if any is. That puts -0 below 0,
// so that their order makes no difference.
Value WithSignOfExtreme(Value extreme, Value element, bool greatest) {
  const DType bits = *FindDType(DTypeKind::kSigned, ByteSize(extreme.dtype()));
  const Value sign = extreme.builder().Constant(bits, Extreme(bits, /*highest=*/false));
  const Value own = Bitcast(extreme, bits);
  const Value other = Bitcast(element, bits);
  return Bitcast(greatest ? own & (other | ~sign) : own | (other & sign), extreme.dtype());
}

// The state is the best element and its index.
class ArgReducer final : public Reducer {
 public:
  ArgReducer(const Reduction& reduction, DType index_type, bool in_index_order, bool gives_extreme)
      : Reducer(TraitsFor(reduction, index_type)),
        element_dtype_(reduction.element_dtype),
        greatest_(reduction.kind == ReduceKind::kArgMax),
        last_(reduction.attributes.Get<bool>(Attr::kLast)),
        masked_(reduction.mask.has_value()),
        in_index_order_(in_index_order),
        signs_zero_(gives_extreme && IsFloat(reduction.element_dtype)) {}

  State Update(const State& narrow, const Item& item) const override {
    const Value best = narrow[0];
    const Value x = Convert(item.element.value(), best.dtype());
    if (!in_index_order_) return Merge(narrow, {x, *item.index});
    if (last_) {
      const Value take = ~Beats(best, x);
      return {Signed(Signed(Select(take, x, best), x), best), Select(take, *item.index, narrow[1])};
    }
    // The next step then waits for one instruction, and not for the comparisons.
    Value better = greatest_ ? Max(x, best) : Min(x, best);
    // No element changes the sign of this NaN.
    if (IsFloat(x.dtype()))
      better = Select(IsNan(x), greatest_ ? maths::kNan : -maths::kNan, better);
    Value take = IsFloat(x.dtype()) ? Ne(maths::Bits(better), maths::Bits(best)) : Ne(better, best);
    if (masked_) take = take | Eq(narrow[1], kNoIndex);
    return {Signed(better, x), Select(take, *item.index, narrow[1])};
  }

  State Widen(const State& narrow, Value origin) const override {
    return {narrow[0],
            traits().index_type == DType::kI64 ? narrow[1] : WideIndex(narrow[1], origin)};
  }

  State Merge(const State& a, const State& b) const override {
    const Value wins_tie = WinsTie(b[1], a[1], last_);
    const Value take = Beats(b[0], a[0]) | (wins_tie & ~Beats(a[0], b[0]));
    return {Signed(Signed(Select(take, b[0], a[0]), a[0]), b[0]), Select(take, b[1], a[1])};
  }

  // Each merge would wait for several comparisons in a row. A maximum of keys takes one.
  State Fold(State state, int lanes) const override {
    const auto groups = static_cast<unsigned>(state[0].lanes() / lanes);
    const bool has_keys = (state[0].dtype() == DType::kF32 || state[0].dtype() == DType::kI32) &&
                          state[1].dtype() == DType::kI32;
    if (!has_keys || groups < kLeastKeyedGroups || !std::has_single_bit(groups))
      return Reducer::Fold(std::move(state), lanes);
    Value key = KeyOf(state[0], state[1]);
    Value signs = state[0];
    for (int half = key.lanes() / 2; half >= lanes; half /= 2) {
      key = Max(Slice(key, 0, half), Slice(key, half, half));
      signs = Signed(Slice(signs, 0, half), Slice(signs, half, half));
    }
    const State folded = StateOf(key, state[0].dtype());
    return {Signed(folded[0], signs), folded[1]};
  }

  // With no mask, no index means that every element equals the identity.
  Results Finish(const State& wide, Value /*count*/) const override {
    const Element index{DType::kI64, {masked_ ? wide[1] : Max(wide[1], 0)}};
    return {index, CastElement({wide[0].dtype(), {wide[0]}}, element_dtype_)};
  }

 private:
  static Traits TraitsFor(const Reduction& reduction, DType index_type) {
    const DType element = RegisterType(reduction.element_dtype);
    const DType dtype = DTypeBesideIndex(element);
    const bool is_least = reduction.kind == ReduceKind::kArgMin;
    const StatePart best{dtype, reduction.element_dtype == DType::kBool
                                    ? Scalar(int64_t{is_least ? 1 : 0})
                                    : Extreme(element, /*highest=*/is_least)};
    return {.narrow = {best, {index_type, kNoIndex}},
            .wide = {best, {DType::kI64, kNoIndex}},
            .block_steps = kIndexedBlockSteps,
            .index_type = index_type};
  }

  Value Beats(Value a, Value b) const { return merges::Beats(a, b, greatest_); }

  // The index goes to the first or last of equal zeros, but an extreme puts -0 below 0.
  Value Signed(Value best, Value other) const {
    return signs_zero_ ? WithSignOfExtreme(best, other, greatest_) : best;
  }

  // An i64 that is greater for the state that wins a merge: the element's rank, and below it the
  // index's.
  Value KeyOf(Value element, Value index) const {
    const Value place = Bitcast(last_ ? index + 1 : ~index, DType::kU32);
    return (Convert(RankOf(element), DType::kI64) << 32) | Convert(place, DType::kI64);
  }

  // A NaN's is the greatest, which has the bits of a NaN.
  Value RankOf(Value element) const {
    if (!IsFloat(element.dtype())) return greatest_ ? element : ~element;
    const Value bits = Bitcast(element, DType::kI32);
    const Value size = bits & INT32_MAX;
    return Select(IsNan(element), INT32_MAX, Select(greatest_ ? bits < 0 : bits >= 0, -size, size));
  }

  // A zero gets the sign that loses.
  State StateOf(Value key, DType dtype) const {
    const Value rank = Convert(key >> 32, DType::kI32);
    const Value place = Convert(key, DType::kI32);
    const Value index = last_ ? place - 1 : ~place;
    if (!IsFloat(dtype)) return {greatest_ ? rank : ~rank, index};
    const Value is_negative = greatest_ ? rank <= 0 : rank > 0;
    const Value size = Max(rank, -rank);
    return {Bitcast(Select(is_negative, size | INT32_MIN, size), dtype), index};
  }

  DType element_dtype_;
  bool greatest_;
  bool last_;
  bool masked_;
  bool in_index_order_;
  // Whether the best element stands for a float maximum or minimum.
  bool signs_zero_;
};

}  // namespace

std::unique_ptr<Reducer> MakeArgReducer(const Reduction& reduction, const Kernel& kernel,
                                        StageId stage) {
  const std::vector<AxisId>& axes = kernel.stages[stage].axes;
  const bool in_index_order = axes.size() == 1 || reduction.index == kernel.FlatIndex(axes);
  const bool has_short_indices =
      axes.size() == 1 || reduction.count.constant().value_or(INT64_MAX) <= INT32_MAX;
  const bool gives_extreme = std::ranges::any_of(kernel.exprs, [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kResult && expr.result == kBestElement &&
           kernel.reductions[expr.target] == reduction;
  });
  return std::make_unique<ArgReducer>(reduction, has_short_indices ? DType::kI32 : DType::kI64,
                                      in_index_order, gives_extreme);
}

DType DTypeBesideIndex(DType element) {
  return ByteSize(RegisterType(element)) < 4 ? DType::kI32 : RegisterType(element);
}

Value WideIndex(Value index, Value origin) {
  const Value wide = Convert(index, DType::kI64);
  return origin.known() == 0 ? wide : Select(wide < 0, wide, wide + origin);
}

Value WinsTie(Value a, Value b, bool last_wins) {
  const DType as_unsigned = *FindDType(DTypeKind::kUnsigned, ByteSize(a.dtype()));
  return last_wins ? a > b : Bitcast(a, as_unsigned) < Bitcast(b, as_unsigned);
}

}  // namespace smelt
