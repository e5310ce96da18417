#include <algorithm>
#include <cmath>

#include "ir/tolerance/radii.h"

namespace smelt {
namespace {

class GroupErrors {
 public:
  GroupErrors(const Node& node, const ReducedGroup& group, const RunningErrors& errors,
              const Scalar& result)
      : node_(node),
        group_(group),
        errors_(errors),
        result_{result},
        precision_(Precision::Of(AccumulatorType(node.type.dtype, node.attributes))),
        sum_ulps_(32 + std::log2(errors.count)) {}

  double Radius() const {
    if (errors_.widest == kUnknown) return kUnknown;
    const bool is_integer = IsInteger(node_.type.dtype);
    switch (node_.op.reduce_kind()) {
      case ReduceKind::kSum:
        if (is_integer || group_.sums_exactly) return 0;
        return Rounded(OfSum());
      case ReduceKind::kMean:
        return Rounded((OfSum() / errors_.count) + OwnUlps(2));
      case ReduceKind::kProd:
        return is_integer ? 0 : Rounded(OfProduct());
      case ReduceKind::kVariance:
        return Rounded(OfVariance());
      case ReduceKind::kLogSumExp:
        return Rounded(errors_.widest + precision_.Ulps(sum_ulps_ + 16, 1) + OwnUlps(4));
      case ReduceKind::kMin:
      case ReduceKind::kMax:
      case ReduceKind::kCustom:
        return std::isfinite(result_.magnitude()) ? errors_.widest : 0;
      case ReduceKind::kAll:
      case ReduceKind::kAny:
        return std::ranges::any_of(group_.elements, &Ball::straddles_zero) ? kUnknown : 0;
      case ReduceKind::kArgMax:
      case ReduceKind::kArgMin:
        break;
    }
    return HasRival() ? kUnknown : 0;
  }

 private:
  double OwnUlps(double count) const { return precision_.Ulps(count, result_.magnitude()); }

  // Adds the final rounding. A NaN or an infinity among the elements decides the result alone.
  double Rounded(double radius) const {
    if (!(errors_.magnitudes < precision_.largest)) return kUnknown;
    const double size = result_.magnitude();
    if (std::isfinite(size)) return radius + Precision::Of(node_.type.dtype).Ulps(1, size + radius);
    const bool decided =
        !errors_.all_finite && !IsComplex(node_.type.dtype) && node_.op != ReduceKind::kProd;
    return decided ? 0 : kUnknown;
  }

  double OfSum() const {
    return errors_.radii + precision_.Ulps(IsComplex(node_.type.dtype) ? 2 * sum_ulps_ : sum_ulps_,
                                           errors_.magnitudes);
  }

  double OfProduct() const {
    if (!(errors_.peak < precision_.largest / 4)) return kUnknown;
    const double relative = errors_.relative_radii + (4 * errors_.count * precision_.epsilon);
    return (std::exp(errors_.log_bound) * std::expm1(relative)) +
           (4 * errors_.count * precision_.smallest * errors_.peak);
  }

  // As that of two passes: a sum of squared offsets from a mean that has a sum's error.
  double OfVariance() const {
    long double mean = 0;
    for (const Ball& x : group_.elements) mean += ToDouble(x.value);
    mean /= errors_.count;
    double squares = 0;
    double moved = 0;
    for (const Ball& x : group_.elements) {
      const auto offset = static_cast<double>(std::abs(ToDouble(x.value) - mean));
      const bool is_rounded = !std::holds_alternative<double>(x.value) && x.magnitude() >= 0x1p53;
      const double radius = x.radius + (is_rounded ? precision_.Ulps(1, x.magnitude()) : 0);
      squares += (offset + radius) * (offset + radius);
      moved += radius * ((2 * offset) + radius);
    }
    const double mean_error = precision_.Ulps(sum_ulps_, errors_.magnitudes / errors_.count);
    const double rounding = precision_.Ulps(sum_ulps_, squares) +
                            (errors_.count * (mean_error * mean_error + 4 * precision_.smallest));
    if (!(squares + rounding < precision_.largest)) return kUnknown;
    return (moved + rounding) /
           (errors_.count - ToDouble(node_.attributes.Get<Scalar>(Attr::kDdof)));
  }

  bool HasRival() const {
    const auto place = std::ranges::find(group_.positions, std::get<int64_t>(result_.value));
    const Ball& best = group_.elements[place - group_.positions.begin()];
    return std::ranges::any_of(group_.elements, [&](const Ball& x) {
      const double slack = x.radius + best.radius;
      return &x != &best && slack > 0 &&
             std::abs(ToDouble(x.value) - ToDouble(best.value)) <= slack;
    });
  }

  const Node& node_;
  const ReducedGroup& group_;
  const RunningErrors& errors_;
  const Ball result_;

  const Precision precision_;
  // The promise on sums.
  const double sum_ulps_;
};

}  // namespace

double ReductionRadius(const Node& node, const ReducedGroup& group, const Scalar& result) {
  RunningErrors errors;
  for (const Ball& x : group.elements) errors.Take(x);
  return group.elements.empty() ? 0 : GroupErrors(node, group, errors, result).Radius();
}

void RunningErrors::Take(const Ball& x) {
  const double bound = x.magnitude() + x.radius;
  ++count;
  widest = std::max(widest, x.radius);
  radii += x.radius;
  all_finite = all_finite && std::isfinite(x.magnitude());
  magnitudes += std::isfinite(x.magnitude()) ? bound : 0;
  peak *= std::max(bound, 1.0);
  log_bound += std::log(bound);
  relative_radii += x.radius > 0 ? x.radius / bound : 0;
}

double RunningRadius(const Node& reduction, const RunningErrors& errors, const Scalar& result) {
  return GroupErrors(reduction, {}, errors, result).Radius();
}

}  // namespace smelt
