#include "ir/interpreter/reduce.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <optional>
#include <vector>

#include "ir/interpreter/cursor.h"
#include "ir/interpreter/element.h"
#include "ir/shapes/axes.h"

namespace smelt {
namespace {

using Wide = long double;
using Complex = std::complex<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// The next `size` elements of a walk that has the reduced axes innermost.
struct Group {
  ElementCursor data;
  std::optional<ElementCursor> mask;
  int64_t size;

  // Calls f(element, position) for those that the mask lets in, and moves on to the next group.
  template <typename F>
  void ForEach(F f) {
    for (int64_t position = 0; position < size; ++position) {
      const Scalar element = data.Read();
      if (!mask || ToDouble(mask->Read()) != 0) f(element, position);
    }
  }
};

// Neumaier's summation.
class CompensatedSum {
 public:
  void Add(Wide term) {
    const Wide next = sum_ + term;
    lost_ += std::abs(sum_) >= std::abs(term) ? (sum_ - next) + term : (term - next) + sum_;
    sum_ = next;
  }
  Wide value() const { return std::isfinite(sum_) ? sum_ + lost_ : sum_; }

 private:
  Wide sum_ = 0;
  Wide lost_ = 0;
};

// Exact for 64-bit integers too.
std::complex<Wide> Widened(const Scalar& value) {
  return std::visit([](auto element) { return std::complex<Wide>(element); }, value);
}

Scalar Total(Group& group, bool divides) {
  CompensatedSum real;
  CompensatedSum imaginary;
  Wide count = 0;
  group.ForEach([&](const Scalar& element, int64_t) {
    const std::complex<Wide> term = Widened(element);
    real.Add(term.real());
    imaginary.Add(term.imag());
    ++count;
  });
  return Complex(std::complex<Wide>(real.value(), imaginary.value()) / (divides ? count : 1));
}

Scalar Product(Group& group, bool is_complex) {
  std::complex<Wide> product = 1;
  group.ForEach([&](const Scalar& element, int64_t) {
    product = is_complex ? product * Widened(element) : product.real() * ToDouble(element);
  });
  return Complex(product);
}

// A reduction that repeats an exact elementwise op in the result's dtype.
Scalar Fold(Group& group, ElementOp op, const Scalar& identity, DType dtype) {
  const Node step{.op = op, .type = {dtype}};
  Scalar state = Cast(identity, dtype);
  group.ForEach([&](const Scalar& element, int64_t) {
    state = EvaluateElement(step, {state, Cast(element, dtype)});
  });
  return state;
}

// Unlike `minimum` and `maximum`, it puts -0 below 0.
Scalar Extreme(Group& group, bool greatest, DType dtype) {
  Group second_pass = group;
  const double lowest = dtype == DType::kBool ? 0 : -kInfinity;
  Scalar extreme = greatest ? Fold(group, ElementOp::kMaximum, lowest, dtype)
                            : Fold(group, ElementOp::kMinimum, kInfinity, dtype);
  if (!IsFloat(dtype) || ToDouble(extreme) != 0) return extreme;
  second_pass.ForEach([&](const Scalar& element, int64_t) {
    if (ToDouble(element) == 0 && std::signbit(ToDouble(element)) != greatest) extreme = element;
  });
  return extreme;
}

// Two passes, the second corrected for the rounding of the mean.
Scalar Variance(Group& group, double ddof) {
  CompensatedSum sum;
  Wide count = 0;
  Group(group).ForEach([&](const Scalar& element, int64_t) {
    sum.Add(Widened(element).real());
    ++count;
  });
  const Wide mean = sum.value() / count;
  CompensatedSum offsets;
  CompensatedSum squares;
  group.ForEach([&](const Scalar& element, int64_t) {
    const Wide offset = Widened(element).real() - mean;
    offsets.Add(offset);
    squares.Add(offset * offset);
  });
  if (count <= ddof) return kNan;
  const Wide spread = squares.value() - (offsets.value() * offsets.value() / count);
  return static_cast<double>(std::max<Wide>(spread, 0) / (count - ddof));
}

Scalar LogSumExp(Group& group) {
  Group first_pass = group;
  const Wide top = ToDouble(Fold(first_pass, ElementOp::kMaximum, -kInfinity, DType::kF64));
  // The maximum's own term, 1, is left out, so that log1p keeps a tiny rest.
  CompensatedSum rest;
  bool skipped = false;
  group.ForEach([&](const Scalar& element, int64_t) {
    const Wide offset = ToDouble(element) - top;
    if (skipped || offset != 0) rest.Add(std::exp(offset));
    skipped = skipped || offset == 0;
  });
  return static_cast<double>(std::isfinite(top) ? top + std::log1p(rest.value()) : top);
}

Scalar ArgExtreme(Group& group, bool greatest, bool last) {
  const auto beats = [&](const Scalar& a, const Scalar& b) {
    return !IsNan(b) && (IsNan(a) || (greatest ? IsLess(b, a) : IsLess(a, b)));
  };
  Scalar best;
  int64_t best_position = -1;
  group.ForEach([&](const Scalar& element, int64_t position) {
    if (best_position < 0 || (last ? !beats(best, element) : beats(element, best))) {
      best = element;
      best_position = position;
    }
  });
  return best_position;
}

Scalar Combine(const Graph& combine, const Scalar& a, const Scalar& b) {
  std::vector<Scalar> values(combine.size());
  values[combine.inputs[0].node] = a;
  values[combine.inputs[1].node] = b;
  absl::InlinedVector<Scalar, 3> operands;
  for (NodeId id = 0; id < combine.size(); ++id) {
    const Node& node = combine[id];
    if (node.op == OpKind::kConstant) values[id] = node.attributes.Get<Tensor>(Attr::kValue).Get(0);
    if (node.op.kind() != OpKind::kElementwise) continue;
    operands.clear();
    for (const NodeId operand : node.operands) operands.push_back(values[operand]);
    values[id] = EvaluateElement(node, operands);
  }
  return values[combine.outputs[0].node];
}

// Pairwise, so that rounding errors grow only with the logarithm of the count.
Scalar OwnReduction(Group& group, const Attributes& attributes) {
  const Graph& combine = *attributes.Get<Subgraph>(Attr::kCombine);
  std::vector<Scalar> partials;
  int64_t count = 0;
  group.ForEach([&](Scalar partial, int64_t) {
    for (int64_t carries = count++; carries % 2 == 1; carries /= 2) {
      partial = Combine(combine, partials.back(), partial);
      partials.pop_back();
    }
    partials.push_back(partial);
  });
  Scalar total = attributes.Get<Scalar>(Attr::kIdentity);
  for (const Scalar& partial : partials) total = Combine(combine, total, partial);
  return total;
}

Scalar ReduceGroup(const Node& node, Group& group) {
  const DType dtype = node.type.dtype;
  switch (node.op.reduce_kind()) {
    case ReduceKind::kSum:
      return IsInteger(dtype) ? Fold(group, ElementOp::kAdd, 0.0, dtype) : Total(group, false);
    case ReduceKind::kProd:
      if (IsInteger(dtype)) return Fold(group, ElementOp::kMul, 1.0, dtype);
      return Product(group, IsComplex(dtype));
    case ReduceKind::kMean:
      return Total(group, true);
    case ReduceKind::kVariance:
      return Variance(group, ToDouble(node.attributes.Get<Scalar>(Attr::kDdof)));
    case ReduceKind::kMin:
    case ReduceKind::kMax:
      return Extreme(group, node.op == ReduceKind::kMax, dtype);
    case ReduceKind::kLogSumExp:
      return LogSumExp(group);
    case ReduceKind::kAll:
      return Fold(group, ElementOp::kAnd, 1.0, dtype);
    case ReduceKind::kAny:
      return Fold(group, ElementOp::kOr, 0.0, dtype);
    case ReduceKind::kCustom:
      return OwnReduction(group, node.attributes);
    case ReduceKind::kArgMax:
    case ReduceKind::kArgMin:
      break;
  }
  return ArgExtreme(group, node.op == ReduceKind::kArgMax, node.attributes.Get<bool>(Attr::kLast));
}

}  // namespace

void EvaluateReduction(const Node& node, absl::Span<const Tensor> operands,
                       const TensorView& result) {
  const Tensor& data = operands.front();
  const Axes& axes = node.attributes.Get<Axes>(Attr::kAxes);
  Axes order = OtherAxes(axes, data.rank());
  order.insert(order.end(), axes.begin(), axes.end());
  const int64_t count = result.size();
  Group group{ElementCursor(TransposedView(data, order)), std::nullopt,
              count == 0 ? 0 : data.size() / count};
  if (operands.size() > 1) {
    group.mask.emplace(TransposedView(BroadcastView(operands[1], data.shape), order));
  }
  ElementCursor out(result);
  for (int64_t i = 0; i < count; ++i) out.Write(ReduceGroup(node, group));
}

Scalar EmptyReduction(const Node& node) {
  const Tensor no_elements = Tensor::Filled(node.type.dtype, {0}, 0.0);
  Group nothing{ElementCursor(no_elements), std::nullopt, 0};
  return Cast(ReduceGroup(node, nothing), node.type.dtype);
}

}  // namespace smelt
