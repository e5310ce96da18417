#include "compiler/maths/float_bits.h"
#include "compiler/reducers/kinds.h"
#include "compiler/reducers/merges.h"

namespace smelt {
namespace {

using loops::Value;

// The state is the best element and its index.
class ArgReducer final : public Reducer {
 public:
  ArgReducer(const Reduction& reduction, DType index_type, bool in_index_order)
      : Reducer(TraitsFor(reduction, index_type)),
        element_dtype_(reduction.element_dtype),
        greatest_(reduction.kind == ReduceKind::kArgMax),
        last_(reduction.attributes.Get<bool>(Attr::kLast)),
        masked_(reduction.mask.has_value()),
        in_index_order_(in_index_order) {}

  State Update(const State& narrow, const Item& item) const override {
    const Value best = narrow[0];
    const Value x = Convert(item.element.value(), best.dtype());
    if (!in_index_order_) return Merge(narrow, {x, *item.index});
    if (last_) {
      const Value take = ~Beats(best, x);
      return {Select(take, x, best), Select(take, *item.index, narrow[1])};
    }
    // The next step then waits for one instruction, and not for the comparisons.
    Value better = greatest_ ? Max(x, best) : Min(x, best);
    if (IsFloat(x.dtype())) better = Select(IsNan(x), maths::kNan, better);
    Value take = IsFloat(x.dtype()) ? Ne(maths::Bits(better), maths::Bits(best)) : Ne(better, best);
    if (masked_) take = take | Eq(narrow[1], kNoIndex);
    return {better, Select(take, *item.index, narrow[1])};
  }

  State Widen(const State& narrow, Value origin) const override {
    return {narrow[0],
            traits().index_type == DType::kI64 ? narrow[1] : WideIndex(narrow[1], origin)};
  }

  State Merge(const State& a, const State& b) const override {
    const Value wins_tie = WinsTie(b[1], a[1], last_);
    const Value take = Beats(b[0], a[0]) | (wins_tie & ~Beats(a[0], b[0]));
    return {Select(take, b[0], a[0]), Select(take, b[1], a[1])};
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

  DType element_dtype_;
  bool greatest_;
  bool last_;
  bool masked_;
  bool in_index_order_;
};

}  // namespace

std::unique_ptr<Reducer> MakeArgReducer(const Reduction& reduction, const Kernel& kernel,
                                        StageId stage) {
  const std::vector<AxisId>& axes = kernel.stages[stage].axes;
  const bool in_index_order = axes.size() == 1 || reduction.index == kernel.FlatIndex(axes);
  const bool has_short_indices =
      axes.size() == 1 || reduction.count.constant().value_or(INT64_MAX) <= INT32_MAX;
  return std::make_unique<ArgReducer>(reduction, has_short_indices ? DType::kI32 : DType::kI64,
                                      in_index_order);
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
