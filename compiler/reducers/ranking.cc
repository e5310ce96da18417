#include <memory>
#include <utility>
#include <vector>

#include "compiler/reducers/indexed_element.h"
#include "compiler/reducers/kinds.h"
#include "compiler/reducers/ranks.h"

namespace smelt {

namespace {

using loops::Value;

// The state is the k best elements, each with its index, best first. An empty place has the worst
// element and no index.
class RankingReducer final : public Reducer {
 public:
  RankingReducer(const Reduction& reduction, const Ordering& order)
      : Reducer(TraitsFor(reduction, order)),
        element_dtype_(reduction.element_dtype),
        order_(order) {}

  State Update(const State& narrow, const Item& item) const override {
    const std::vector<Entry> old = Entries(narrow);
    const Entry x{Convert(item.element.value(), old.front().element.dtype()), *item.index};
    const auto insert = [&] {
      std::vector<Entry> entries;
      for (size_t place = 0; place < old.size(); ++place) {
        entries.push_back(Either(Before(x, old[place]), x, old[place]));
        if (place > 0)
          entries.back() = Either(Before(x, old[place - 1]), old[place - 1], entries.back());
      }
      return Parts(entries);
    };
    return x.element.builder().IfRarely(AnyLane(Before(x, old.back())), insert, narrow);
  }

  State Widen(const State& narrow, Value origin) const override {
    std::vector<Entry> entries = Entries(narrow);
    for (Entry& entry : entries) entry.index = WideIndex(entry.index, origin);
    return Parts(entries);
  }

  State Merge(const State& a, const State& b) const override {
    return Parts(BestOfBoth(Entries(a), Entries(b), [&](const Entry& first, const Entry& second) {
      const Value swaps = Before(second, first);
      return std::pair(Either(swaps, second, first), Either(swaps, first, second));
    }));
  }

  Results Finish(const State& wide, Value /*count*/) const override {
    Results results;
    for (const auto& [element, index] : Entries(wide)) {
      results.push_back({DType::kI64, {index}});
      results.push_back(CastElement({element.dtype(), {element}}, element_dtype_));
    }
    return results;
  }

 private:
  using Entry = IndexedElement;

  static Traits TraitsFor(const Reduction& reduction, const Ordering& order) {
    const StatePart worst{DTypeBesideIndex(reduction.element_dtype),
                          order.Worst(reduction.element_dtype)};
    Traits traits{.block_steps = kIndexedBlockSteps, .index_type = DType::kI32};
    for (int64_t left = PlacesOfRanking(reduction); left > 0; --left) {
      traits.narrow.insert(traits.narrow.end(), {worst, {DType::kI32, kNoIndex}});
      traits.wide.insert(traits.wide.end(), {worst, {DType::kI64, kNoIndex}});
    }
    return traits;
  }

  static std::vector<Entry> Entries(const State& state) {
    std::vector<Entry> entries;
    for (size_t part = 0; part < state.size(); part += 2)
      entries.push_back({state[part], state[part + 1]});
    return entries;
  }

  static State Parts(const std::vector<Entry>& entries) {
    State state;
    for (const auto& [element, index] : entries) state.insert(state.end(), {element, index});
    return state;
  }

  static Entry Either(Value condition, const Entry& a, const Entry& b) {
    return {Select(condition, a.element, b.element), Select(condition, a.index, b.index)};
  }

  Value Before(const Entry& a, const Entry& b) const { return a.ComesBefore(b, order_); }

  DType element_dtype_;
  Ordering order_;
};

}  // namespace

std::unique_ptr<Reducer> MakeRankingReducer(const Reduction& reduction) {
  return std::make_unique<RankingReducer>(reduction, OrderOfRanking(reduction));
}

}  // namespace smelt
