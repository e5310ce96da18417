#include "compiler/reducers/kinds.h"
#include "compiler/reducers/merges.h"

namespace smelt {
namespace {

using loops::Value;

// With at most 2^10 lanes, an index within a block fits in 32 bits.
constexpr int64_t kBlockSteps = int64_t{1} << 20;
constexpr int64_t kNoIndex = -1;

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
    Value take = last_ ? ~Beats(best, x) : Beats(x, best);
    if (masked_ && !last_) take = take | Eq(narrow[1], kNoIndex);
    return {Select(take, x, best), Select(take, *item.index, narrow[1])};
  }

  State Widen(const State& narrow, Value origin) const override {
    const Value index = Convert(narrow[1], DType::kI64);
    if (traits().index_type == DType::kI64 || origin.known() == 0) return {narrow[0], index};
    return {narrow[0], Select(index < 0, index, index + origin)};
  }

  State Merge(const State& a, const State& b) const override {
    // Either way, kNoIndex loses.
    const DType as_unsigned = *FindDType(DTypeKind::kUnsigned, ByteSize(a[1].dtype()));
    const Value wins_tie =
        last_ ? b[1] > a[1] : Bitcast(b[1], as_unsigned) < Bitcast(a[1], as_unsigned);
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
    // Small elements are widened to share the index's lanes.
    const DType element = RegisterType(reduction.element_dtype);
    const DType dtype = ByteSize(element) < 4 ? DType::kI32 : element;
    const bool is_least = reduction.kind == ReduceKind::kArgMin;
    const StatePart best{dtype, reduction.element_dtype == DType::kBool
                                    ? Scalar(int64_t{is_least ? 1 : 0})
                                    : Extreme(element, /*highest=*/is_least)};
    return {.narrow = {best, {index_type, kNoIndex}},
            .wide = {best, {DType::kI64, kNoIndex}},
            .block_steps = kBlockSteps,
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

}  // namespace smelt
