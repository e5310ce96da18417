#include <algorithm>
#include <cmath>
#include <span>

#include "ir/interpreter/cursor.h"
#include "ir/shapes/axes.h"
#include "ir/tolerance/dense.h"
#include "ir/types/status.h"
#include "tests/compiler/hunt/fast_reference/ops.h"

namespace smelt::fast {
namespace {

using enum ReduceKind;

// The elements that one result is of.
struct Group {
  std::span<const double> values;
  std::span<const double> radii;
  // Empty if all count.
  std::span<const double> mask;

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (size_t i = 0; i < values.size(); ++i) {
      if (mask.empty() || mask[i] != 0) visit(values[i], radii[i], i);
    }
  }
};

struct Sums {
  explicit Sums(const Group& group) {
    group.ForEach([&](double x, double radius, size_t) {
      total += x;
      magnitudes += std::abs(x) + radius;
      radii += radius;
      ++count;
    });
  }

  long double total = 0;
  double magnitudes = 0;
  double radii = 0;
  int64_t count = 0;
};

// Each gives a result, and its radius before the last rounding.
class GroupReducer {
 public:
  using Result = std::pair<double, double>;

  explicit GroupReducer(const Node& node)
      : accumulator_(AccumulatorType(node.type.dtype, node.attributes)) {}

  Result Sum(const Group& group, bool divides) const {
    const Sums sums(group);
    const double divisor = divides ? static_cast<double>(sums.count) : 1;
    if (divisor == 0) return {NAN, 0};
    const double error = sums.radii + accumulator_.Ulps(SumUlps(sums.count), sums.magnitudes);
    return {static_cast<double>(sums.total / divisor), error / divisor};
  }

  Result Variance(const Group& group) const {
    const Sums sums(group);
    const auto count = static_cast<double>(sums.count);
    if (count == 0) return {NAN, 0};
    const long double mean = sums.total / count;
    long double squares = 0;
    double moved = 0;
    group.ForEach([&](double x, double radius, size_t) {
      squares += (x - mean) * (x - mean);
      moved += radius * ((2 * std::abs(x - static_cast<double>(mean))) + radius);
    });
    const auto variance = static_cast<double>(squares / count);
    return {variance,
            (moved / count) + accumulator_.Ulps(SumUlps(sums.count), variance + (moved / count))};
  }

  Result LogSumExp(const Group& group) const {
    const auto [peak, widest] = Extreme(group, 1);
    if (!std::isfinite(peak)) return {peak, widest};
    long double total = 0;
    group.ForEach([&, top = peak](double x, double, size_t) { total += std::exp(x - top); });
    const double value = peak + std::log(static_cast<double>(total));
    return {value, widest + accumulator_.Ulps(SumUlps(std::ssize(group.values)) + 16, 1) +
                       accumulator_.Ulps(4, std::abs(peak) + std::abs(value))};
  }

  // `sign` is 1 for the greatest, and -1 for the least.
  static Result Extreme(const Group& group, double sign) {
    double best = -kUnknown;
    double widest = 0;
    group.ForEach([&](double x, double radius, size_t) {
      best = std::max(best, sign * x);
      widest = std::max(widest, radius);
    });
    return {sign * best, widest};
  }

  static Result ArgExtreme(const Group& group, double sign) {
    int64_t best = -1;
    group.ForEach([&](double x, double, size_t i) {
      if (best < 0 || sign * x > sign * group.values[best]) best = static_cast<int64_t>(i);
    });
    double farthest_rival = 0;
    group.ForEach([&](double x, double radius, size_t i) {
      const double slack = radius + group.radii[best];
      if (slack > 0 && !(std::abs(x - group.values[best]) > slack))
        farthest_rival =
            std::max(farthest_rival, std::abs(static_cast<double>(i) - static_cast<double>(best)));
    });
    return {best, farthest_rival};
  }

 private:
  Rounding accumulator_;
};

}  // namespace

absl::StatusOr<Reference> Reduce(const Node& node, const std::vector<Reference>& operands,
                                 const Extents& shape) {
  const Reference& data = operands.front();
  const Axes& axes = node.attributes.Get<Axes>(Attr::kAxes);
  Axes order = OtherAxes(axes, data.value.rank());
  order.insert(order.end(), axes.begin(), axes.end());
  const auto by_groups = [&](const Tensor& tensor) {
    return Dense(TransposedView(BroadcastView(tensor, data.value.shape), order));
  };
  const Tensor values = by_groups(data.value);
  const Tensor radii = by_groups(data.radius);
  const Tensor mask = operands.size() > 1 ? by_groups(operands[1].value) : Tensor();

  const GroupReducer reducer(node);
  const Rounding rounding(node.type.dtype);
  const ReduceKind kind = node.op.reduce_kind();
  Reference result = {Blank(shape), Blank(shape)};
  const int64_t results = result.value.size();
  const size_t length = values.size() / std::max<int64_t>(results, 1);
  for (int64_t i = 0; i < results; ++i) {
    const auto part = [&](const Tensor& all) {
      return std::span(Elements(all) + (i * length), length);
    };
    const Group group = {part(values), part(radii),
                         operands.size() > 1 ? part(mask) : std::span<double>()};
    GroupReducer::Result one;
    double ulps = 1;
    if (kind == kSum || kind == kMean) {
      one = reducer.Sum(group, kind == kMean);
    } else if (kind == kVariance) {
      one = reducer.Variance(group);
    } else if (kind == kLogSumExp) {
      one = reducer.LogSumExp(group);
    } else if (kind == kMax || kind == kMin) {
      one = GroupReducer::Extreme(group, kind == kMax ? 1 : -1);
      ulps = 0;
    } else if (IsArgReduction(kind)) {
      one = GroupReducer::ArgExtreme(group, kind == kArgMax ? 1 : -1);
    } else {
      return Bug("the fast reference has no ", Name(node.op));
    }
    Elements(result.value)[i] = one.first;
    Elements(result.radius)[i] = rounding.Radius(one.first, one.second, ulps);
  }
  return result;
}

}  // namespace smelt::fast
