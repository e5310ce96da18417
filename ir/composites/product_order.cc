#include "ir/composites/product_order.h"

#include <bitset>
#include <iterator>
#include <optional>

namespace smelt {
namespace {

// Six have 2,700 orders.
constexpr size_t kMostSearchedFactors = 6;

// Enough for all letters, and for the axes of an ellipsis.
using SubscriptSet = std::bitset<128>;

struct Choice {
  std::pair<size_t, size_t> pair = {0, 1};
  double terms = 0;
};

class OrderSearch {
 public:
  OrderSearch(const Subscripts& result, const std::map<int, double>& sizes)
      : sizes_(sizes), result_(SetOf(result)) {}

  SubscriptSet SetOf(const Subscripts& subscripts) const {
    SubscriptSet set;
    for (const int own : subscripts) set.set(std::distance(sizes_.begin(), sizes_.find(own)));
    return set;
  }

  Choice Best(const std::vector<SubscriptSet>& factors) const {
    const bool searches = factors.size() <= kMostSearchedFactors;
    Choice best;
    // Whether it is an outer product that nothing has been seen to make up for, and its terms.
    std::optional<std::pair<bool, double>> least;
    for (size_t b = 1; b < factors.size(); ++b) {
      for (size_t a = 0; a < b; ++a) {
        const double terms =
            Points(factors[a] | factors[b]) + (searches ? Best(After(factors, a, b)).terms : 0);
        const std::pair cost(!searches && (factors[a] & factors[b]).none(), terms);
        if (least && cost >= *least) continue;
        least = cost;
        best = {{a, b}, terms};
      }
    }
    return best;
  }

 private:
  double Points(const SubscriptSet& set) const {
    double points = 1;
    size_t bit = 0;
    for (const auto& [subscript, size] : sizes_) points *= set[bit++] ? size : 1;
    return points;
  }

  std::vector<SubscriptSet> After(std::vector<SubscriptSet> factors, size_t a, size_t b) const {
    const SubscriptSet both = std::exchange(factors[a], {}) | factors[b];
    factors.erase(factors.begin() + static_cast<ptrdiff_t>(b));
    SubscriptSet needed = result_;
    for (const SubscriptSet& other : factors) needed |= other;
    factors[a] = both & needed;
    return factors;
  }

  const std::map<int, double>& sizes_;
  SubscriptSet result_;
};

}  // namespace

std::pair<size_t, size_t> PairToMultiplyFirst(const std::vector<Subscripts>& factors,
                                              const Subscripts& result,
                                              const std::map<int, double>& sizes) {
  const OrderSearch search(result, sizes);
  std::vector<SubscriptSet> sets;
  sets.reserve(factors.size());
  for (const Subscripts& factor : factors) sets.push_back(search.SetOf(factor));
  return search.Best(sets).pair;
}

}  // namespace smelt
