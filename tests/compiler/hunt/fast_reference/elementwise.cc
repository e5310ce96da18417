#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "ir/interpreter/cursor.h"
#include "ir/tolerance/dense.h"
#include "ir/types/status.h"
#include "tests/compiler/hunt/fast_reference/ops.h"

namespace smelt::fast {
namespace {

using enum ElementOp;

constexpr double kMathsUlps = 4;
constexpr int64_t kPieceLength = 512;
using Piece = std::array<double, kPieceLength>;

struct Interval {
  double value;
  double radius;
};

// Reads a view of f64 in row-major order, a piece at a time.
class PieceReader {
 public:
  explicit PieceReader(const TensorView& view) : rows_(RowsOf(view, length_, stride_)) {}

  void Read(int64_t count, Piece& piece) {
    for (int64_t done = 0; done < count;) {
      if (left_ == 0) {
        next_ = rows_.Next();
        left_ = length_;
      }
      const int64_t run = std::min(left_, count - done);
      for (int64_t i = 0; i < run; ++i)
        std::memcpy(&piece[done + i], next_ + (i * stride_), sizeof(double));
      next_ += run * stride_;
      left_ -= run;
      done += run;
    }
  }

 private:
  // Takes off the last axes that act as one.
  static TensorView RowsOf(TensorView view, int64_t& length, int64_t& stride) {
    while (view.rank() > 0 && (length == 1 || view.strides.back() == length * stride)) {
      if (length == 1) stride = view.strides.back();
      length *= view.shape.back();
      view.shape.pop_back();
      view.strides.pop_back();
    }
    return view;
  }

  int64_t length_ = 1;
  int64_t stride_ = 0;
  ElementCursor rows_;
  const std::byte* next_ = nullptr;
  int64_t left_ = 0;
};

class Mapper {
 public:
  Mapper(const Node& node, const std::vector<Reference>& operands, const Extents& shape)
      : rounding_(node.type.dtype), shape_(shape) {
    for (const Reference& operand : operands) {
      readers_.emplace_back(BroadcastView(operand.value, shape));
      readers_.emplace_back(BroadcastView(operand.radius, shape));
    }
  }

  // `function` takes three operands, of which the op may have fewer. It gives the exact value and
  // how far their radii can move that.
  template <typename Function>
  Reference Map(double ulps, Function function) {
    Reference result = {Blank(shape_), Blank(shape_)};
    std::array<Piece, 6> in = {};
    const int64_t size = result.value.size();
    for (int64_t first = 0; first < size; first += kPieceLength) {
      const int64_t count = std::min(kPieceLength, size - first);
      for (size_t i = 0; i < readers_.size(); ++i) readers_[i].Read(count, in[i]);
      for (int64_t i = 0; i < count; ++i) {
        const Interval y = function(Interval{in[0][i], in[1][i]}, Interval{in[2][i], in[3][i]},
                                    Interval{in[4][i], in[5][i]});
        Elements(result.value)[first + i] = y.value;
        Elements(result.radius)[first + i] = rounding_.Radius(y.value, y.radius, ulps);
      }
    }
    return result;
  }

  // For a function of one operand whose slope is at most `steepest`.
  template <typename Function>
  Reference Smooth(double ulps, double steepest, Function function) {
    return Map(ulps, [&](Interval x, Interval, Interval) {
      return Interval{function(x.value), steepest * x.radius};
    });
  }

  // A result that may be either way has a radius of 1.
  template <typename Test>
  Reference Compare(Test test) {
    return Map(0, [&](Interval a, Interval b, Interval) {
      const double slack = a.radius + b.radius;
      return Interval{test(a.value, b.value) ? 1.0 : 0.0,
                      slack > 0 && !(std::abs(a.value - b.value) > slack) ? 1.0 : 0.0};
    });
  }

 private:
  Rounding rounding_;
  Extents shape_;
  std::vector<PieceReader> readers_;
};

// Infinite if it may be zero.
double RelativeRadius(Interval x) {
  return x.radius == 0 ? 0 : x.radius / std::max(std::abs(x.value) - x.radius, 0.0);
}

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double BoundOf(const Node& clamp, Attr attr, double otherwise) {
  const auto* bound = clamp.attributes.Find<Scalar>(attr);
  return bound != nullptr ? ToDouble(*bound) : otherwise;
}

}  // namespace

absl::StatusOr<Reference> Elementwise(const Node& node, const std::vector<Reference>& operands,
                                      const Extents& shape) {
  using I = Interval;
  Mapper mapper(node, operands, shape);
  const auto relative = [&](double ulps, double (*function)(double)) {
    return mapper.Map(ulps, [&](I x, I, I) {
      const double y = function(x.value);
      return I{y, std::abs(y) * RelativeRadius(x)};
    });
  };
  switch (node.op.element_op()) {
    case kAdd:
      return mapper.Map(1, [](I a, I b, I) { return I{a.value + b.value, a.radius + b.radius}; });
    case kSub:
      return mapper.Map(1, [](I a, I b, I) { return I{a.value - b.value, a.radius + b.radius}; });
    case kMul:
      return mapper.Map(1, [](I a, I b, I) {
        return I{a.value * b.value,
                 (a.radius * (std::abs(b.value) + b.radius)) + (std::abs(a.value) * b.radius)};
      });
    case kDiv:
      return mapper.Map(1, [](I a, I b, I) {
        const double y = a.value / b.value;
        return I{
            y, (a.radius + (std::abs(y) * b.radius)) / std::max(std::abs(b.value) - b.radius, 0.0)};
      });
    case kMaximum:
      return mapper.Map(0, [](I a, I b, I) {
        return I{std::max(a.value, b.value), std::max(a.radius, b.radius)};
      });
    case kNeg:
      return mapper.Smooth(0, 1, [](double x) { return -x; });
    case kRelu:
      return mapper.Map(0, [](I x, I, I) {
        return I{std::max(x.value, 0.0), x.value + x.radius < 0 ? 0 : x.radius};
      });
    case kClamp:
      return mapper.Smooth(
          0, 1,
          [low = BoundOf(node, Attr::kMin, -kUnknown), high = BoundOf(node, Attr::kMax, kUnknown)](
              double x) { return std::clamp(x, low, high); });
    case kCast:
      if (!IsFloat(node.type.dtype)) return operands.front();
      return mapper.Smooth(1, 1, [](double x) { return x; });
    case kSqrt:
      return relative(1, [](double x) { return std::sqrt(x); });
    case kRsqrt:
      return relative(kMathsUlps, [](double x) { return 1 / std::sqrt(x); });
    case kReciprocal:
      return relative(1, [](double x) { return 1 / x; });
    case kExp:
      return mapper.Map(kMathsUlps, [](I x, I, I) {
        const double y = std::exp(x.value);
        return I{y, x.radius < 1 ? y * x.radius * (1 + x.radius) : std::exp(x.value + x.radius)};
      });
    case kLog:
      return mapper.Map(kMathsUlps,
                        [](I x, I, I) { return I{std::log(x.value), RelativeRadius(x)}; });
    case kTanh:
      return mapper.Smooth(kMathsUlps, 1, [](double x) { return std::tanh(x); });
    case kSigmoid:
      return mapper.Smooth(kMathsUlps, 0.25, Sigmoid);
    case kErf:
      return mapper.Smooth(kMathsUlps, 1.13, [](double x) { return std::erf(x); });
    case kSoftplus:
      return mapper.Smooth(kMathsUlps, 1, [](double x) {
        return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
      });
    case kGelu:
      return mapper.Map(kMathsUlps, [own = Rounding(ComputeType(node.type.dtype))](I x, I, I) {
        return I{x.value * std::erfc(-x.value / std::numbers::sqrt2) / 2,
                 (1.13 * x.radius) + own.Ulps(1, std::abs(x.value))};
      });
    case kEq:
      return mapper.Compare(std::equal_to());
    case kNe:
      return mapper.Compare(std::not_equal_to());
    case kLt:
      return mapper.Compare(std::less());
    case kLe:
      return mapper.Compare(std::less_equal());
    case kGt:
      return mapper.Compare(std::greater());
    case kGe:
      return mapper.Compare(std::greater_equal());
    case kWhere:
      return mapper.Map(0, [](I condition, I a, I b) {
        const I chosen = condition.value != 0 ? a : b;
        if (condition.radius == 0) return chosen;
        return I{chosen.value, std::abs(a.value - b.value) + std::max(a.radius, b.radius)};
      });
    default:
      return Bug("the fast reference has no ", Name(node.op));
  }
}

}  // namespace smelt::fast
