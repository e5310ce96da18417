#include <limits>

#include "compiler/reducers/kinds.h"
#include "compiler/reducers/merges.h"

namespace smelt {
namespace {

using loops::Value;

// A state holds a sum for each part of an element; then a count, if a mask makes it vary; then, in
// a total of f64 blocks, what rounding took from each sum.
class SumReducer final : public Reducer {
 public:
  explicit SumReducer(const Reduction& reduction)
      : Reducer(TraitsFor(reduction)),
        dtype_(reduction.dtype),
        sums_(IsComplex(dtype_) ? 2 : 1),
        divides_(reduction.kind == ReduceKind::kMean),
        takes_pairs_(HasTerms(reduction, Contraction::Terms::kPairs)),
        takes_quads_(HasTerms(reduction, Contraction::Terms::kQuads)) {}

  State Update(const State& narrow, const Item& item) const override {
    if (takes_pairs_) return {MulAddPairs(item.element.value(), *item.factor, narrow.front())};
    if (takes_quads_) return {MulAddQuads(item.element.value(), *item.factor, narrow.front())};
    State next = narrow;
    for (size_t part = 0; part < sums_; ++part) {
      const Value term = Convert(item.element.parts[part], accumulator());
      next[part] = item.factor ? MulAdd(term, Convert(*item.factor, accumulator()), narrow[part])
                               : narrow[part] + term;
    }
    if (counts()) next[sums_] = narrow[sums_] + 1;
    return next;
  }

  State Widen(const State& narrow, Value origin) const override {
    State wide = Reducer::Widen(narrow, origin);
    wide.resize(traits().wide.size(),
                Splat(origin.builder().Constant(DType::kF64, 0.0), narrow.front().lanes()));
    return wide;
  }

  State Merge(const State& a, const State& b) const override {
    State sum;
    for (size_t part = 0; part < a.size(); ++part) sum.push_back(a[part] + b[part]);
    for (size_t part = 0, lost = first_loss(); lost < a.size(); ++part, ++lost)
      sum[lost] = merges::ExactSum<Value>{a[part], sum[lost]}.Plus(b[part]).lost;
    return sum;
  }

  Results Finish(const State& wide, Value count) const override {
    loops::Values parts;
    for (size_t part = 0; part < sums_; ++part) {
      Value sum = wide[part];
      if (first_loss() < wide.size()) {
        sum = Select(Abs(sum) < std::numeric_limits<double>::infinity(),
                     sum + wide[first_loss() + part], sum);
      }
      parts.push_back(divides_ ? sum / (counts() ? wide[sums_] : Convert(count, DType::kF64))
                               : sum);
    }
    return {RoundResult(parts, accumulator(), dtype_)};
  }

 private:
  static bool HasTerms(const Reduction& reduction, Contraction::Terms terms) {
    return reduction.contraction && reduction.contraction->terms == terms;
  }

  static DType NarrowType(const Reduction& reduction) {
    const DType element = reduction.element_dtype;
    if (IsFloat(element) || IsComplex(element)) return FloatAccumulator(reduction);
    // A block has fewer than 2^15 elements, all lanes together.
    if (ByteSize(element) <= 2 ||
        (reduction.contraction && reduction.contraction->terms >= Contraction::Terms::kSmall))
      return DType::kI32;
    return reduction.kind == ReduceKind::kMean && ByteSize(element) == 8 ? DType::kF64
                                                                         : DType::kI64;
  }

  static Traits TraitsFor(const Reduction& reduction) {
    const size_t sums = IsComplex(reduction.dtype) ? 2 : 1;
    const size_t parts = sums + (reduction.kind == ReduceKind::kMean && reduction.mask ? 1 : 0);
    const DType narrow = NarrowType(reduction);
    const DType wide = IsInteger(reduction.dtype) ? DType::kI64 : DType::kF64;
    return {std::vector<StatePart>(parts, {narrow, 0.0}),
            std::vector<StatePart>(parts + (narrow == DType::kF64 ? sums : 0), {wide, 0.0})};
  }

  DType accumulator() const { return traits().narrow.front().dtype; }
  size_t first_loss() const { return traits().narrow.size(); }
  bool counts() const { return first_loss() > sums_; }

  DType dtype_;
  size_t sums_;
  bool divides_;
  bool takes_pairs_;
  bool takes_quads_;
};

}  // namespace

std::unique_ptr<Reducer> MakeSumReducer(const Reduction& reduction) {
  return std::make_unique<SumReducer>(reduction);
}

}  // namespace smelt
