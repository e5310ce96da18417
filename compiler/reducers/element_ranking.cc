#include <bit>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "compiler/maths/float_bits.h"
#include "compiler/reducers/kinds.h"
#include "compiler/reducers/ranks.h"

namespace smelt {
namespace {

using loops::Value;

// Until a line has so many elements for each place, most steps change the state of some lane.
constexpr int64_t kBusyElementsPerPlace = 64;

// A ranking whose indices nobody reads. The state is the k best elements, best first, as integer
// *keys* that have their order. Two instructions then put a pair in order. As in a sort by the
// runtime, -0 is less than 0.
class ElementRankingReducer final : public Reducer {
 public:
  explicit ElementRankingReducer(const Reduction& reduction)
      : Reducer(TraitsFor(reduction)),
        element_dtype_(reduction.element_dtype),
        order_(OrderOfRanking(reduction)),
        is_busy_(PlacesOfRanking(reduction) <= 2 ||
                 reduction.count.constant().value_or(INT64_MAX) <=
                     PlacesOfRanking(reduction) * kBusyElementsPerPlace) {}

  State Update(const State& narrow, const Item& item) const override {
    const Value key = KeyOf(item.element.value());
    const auto insert = [&] {
      State next = {Better(narrow.front(), key)};
      for (size_t place = 1; place < narrow.size(); ++place)
        next.push_back(Better(narrow[place], Worse(narrow[place - 1], key)));
      return next;
    };
    if (is_busy_) return insert();
    const Value enters = order_.descending ? key > narrow.back() : key < narrow.back();
    return key.builder().IfRarely(AnyLane(enters), insert, narrow);
  }

  State Merge(const State& a, const State& b) const override {
    return BestOfBoth(a, b, [&](Value first, Value second) {
      return std::pair(Better(first, second), Worse(first, second));
    });
  }

  Results Finish(const State& wide, Value count) const override {
    const DType held = RegisterType(element_dtype_);
    Results results;
    for (const Value key : wide) {
      const Value element = IsFloat(held) ? Bitcast(Unfolded(key), held) : key;
      results.push_back({DType::kI64, {count.builder().Index(kNoIndex)}});
      results.push_back(CastElement({element.dtype(), {element}}, element_dtype_));
    }
    return results;
  }

 private:
  static DType KeyType(DType element) {
    if (element == DType::kBool) return DType::kU8;
    return IsFloat(element) ? KeyTypeOfFloat(element) : element;
  }

  static Traits TraitsFor(const Reduction& reduction) {
    const Ordering order = OrderOfRanking(reduction);
    const DType element = reduction.element_dtype;
    const DType key = KeyType(element);
    Scalar worst = IsFloat(element) ? Extreme(key, !order.descending) : order.Worst(element);
    if (IsFloat(element) && order.nan_first) {
      const int64_t infinity = key == DType::kI64 ? std::bit_cast<int64_t>(maths::kInfinity)
                                                  : std::bit_cast<int32_t>(HUGE_VALF);
      worst = order.descending ? ~infinity : infinity;
    }
    const std::vector<StatePart> parts(PlacesOfRanking(reduction), {key, worst});
    return {parts, parts, kIndexedBlockSteps};
  }

  static Value FarthestKey(Value peer, bool highest) {
    return peer.builder().Constant(peer.dtype(), Extreme(peer.dtype(), highest));
  }

  // The least and the greatest key both stand for NaN.
  Value KeyOf(Value element) const {
    const DType key = KeyType(element_dtype_);
    if (!IsFloat(element_dtype_)) return Convert(element, key);
    const Value bits = Bitcast(element, key);
    return Select(IsNan(element), FarthestKey(bits, order_.nan_first == order_.descending),
                  Unfolded(bits));
  }

  Value Better(Value a, Value b) const { return order_.descending ? Max(a, b) : Min(a, b); }
  Value Worse(Value a, Value b) const { return order_.descending ? Min(a, b) : Max(a, b); }

  DType element_dtype_;
  Ordering order_;
  bool is_busy_;
};

}  // namespace

std::unique_ptr<Reducer> MakeElementRankingReducer(const Reduction& reduction) {
  return std::make_unique<ElementRankingReducer>(reduction);
}

}  // namespace smelt
