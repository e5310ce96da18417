#ifndef SMELT_IR_TOLERANCE_RADII_H_
#define SMELT_IR_TOLERANCE_RADII_H_

#include <complex>
#include <limits>
#include <vector>

#include "absl/types/span.h"
#include "ir/graph.h"

// How errors spread through one op. See Reference for what a radius means.
namespace smelt {

inline constexpr double kUnknown = std::numeric_limits<double>::infinity();

// An element and its radius.
struct Ball {
  Scalar value;
  double radius = 0;

  std::complex<double> complex() const {
    return std::visit([](auto held) { return std::complex<double>(held); }, value);
  }
  double magnitude() const { return std::abs(complex()); }
  // Whether it may be zero and may be not.
  bool straddles_zero() const { return radius > 0 && !(magnitude() > radius); }
};

// Of a float dtype, or of the parts of a complex one.
struct Precision {
  double epsilon;
  double smallest;
  double largest;

  static Precision Of(DType dtype);
  // An upper bound on `count` units in the last place.
  double Ulps(double count, double magnitude) const {
    return count * ((epsilon * magnitude) + smallest);
  }
};

double ElementRadius(const Node& node, DType data, absl::Span<const Ball> operands,
                     const Scalar& result);

struct ReducedGroup {
  // Those that the mask lets in, and their places in the group.
  std::vector<Ball> elements;
  std::vector<int64_t> positions;
  // No sum of them rounds, in any order.
  bool sums_exactly = false;
};

double ReductionRadius(const Node& node, const ReducedGroup& group, const Scalar& result);

// All that the error of most reductions depends on, gathered an element at a time.
struct RunningErrors {
  double count = 0;
  double widest = 0;
  double radii = 0;
  // Of the finite elements.
  double magnitudes = 0;
  bool all_finite = true;
  // The largest that a product of some of the elements can be.
  double peak = 1;
  // Of the whole product. It is a logarithm, as a running product might underflow.
  double log_bound = 0;
  double relative_radii = 0;

  void Take(const Ball& x);
};

// For a sum, a product, an extreme or a log-sum-exp of the elements so far.
double RunningRadius(const Node& reduction, const RunningErrors& errors, const Scalar& result);

}  // namespace smelt

#endif  // SMELT_IR_TOLERANCE_RADII_H_
