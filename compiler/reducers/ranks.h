// What the two reducers for a ranking share.

#ifndef SMELT_COMPILER_REDUCERS_RANKS_H_
#define SMELT_COMPILER_REDUCERS_RANKS_H_

#include <bit>
#include <tuple>
#include <vector>

#include "compiler/kernel/kernel.h"
#include "ir/shapes/ordering.h"

namespace smelt {

inline Ordering OrderOfRanking(const Reduction& ranking) {
  return {ranking.kind == ReduceKind::kArgMax, ranking.attributes.Holds(Attr::kNanFirst),
          ranking.attributes.Holds(Attr::kLast)};
}

inline int64_t PlacesOfRanking(const Reduction& ranking) {
  return *ranking.attributes.Get<Dim>(Attr::kK).constant();
}

// The k best of two lists of k, each best first. `in_order` gives a pair with the better one first.
//
// The better of a's first and b's last, and so on, are the k best. They rise and then fall, so half
// of a bitonic sort orders them. It counts places from before the first to reach a power of two.
template <typename Entry>
std::vector<Entry> BestOfBoth(std::vector<Entry> a, const std::vector<Entry>& b,
                              const auto& in_order) {
  const size_t count = a.size();
  for (size_t place = 0; place < count; ++place)
    a[place] = in_order(a[place], b[count - 1 - place]).first;
  const size_t padding = std::bit_ceil(count) - count;
  for (size_t distance = std::bit_ceil(count) / 2; distance > 0; distance /= 2) {
    for (size_t place = 0; place < count; ++place) {
      if (((place + padding) & distance) == 0)
        std::tie(a[place], a[place + distance]) = in_order(a[place], a[place + distance]);
    }
  }
  return a;
}

}  // namespace smelt

#endif  // SMELT_COMPILER_REDUCERS_RANKS_H_
