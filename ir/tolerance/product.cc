#include "ir/tolerance/product.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/interpreter/cursor.h"
#include "ir/shapes/axes.h"
#include "ir/tolerance/dense.h"

namespace smelt::fast {
namespace {

// The terms that are summed in f64, before their sum joins a wider total.
constexpr int64_t kTermsAtOnce = 256;

// One side as matrices of [batch, own, summed].
struct Side {
  Tensor values;
  Tensor radii;
};

bool VariesAlong(const Reference& side, int64_t axis) {
  return side.value.strides[axis] != 0 || side.radius.strides[axis] != 0;
}

// `order` has all axes, and `others` those of the other side.
Side Arranged(const Reference& side, const Axes& order, const Axes& others) {
  const auto arrange = [&](Tensor tensor) {
    for (const int64_t axis : others) tensor.shape[axis] = 1;
    return Dense(TransposedView(tensor, order));
  };
  return {arrange(side.value), arrange(side.radius)};
}

struct Dots {
  double value = 0;
  double spread = 0;
};

// `share` is what rounding may take of each term.
Dots Dot(const Side& a, int64_t in_a, const Side& b, int64_t in_b, int64_t count, double share) {
  const double* const x = Elements(a.values) + in_a;
  const double* const x_radii = Elements(a.radii) + in_a;
  const double* const y = Elements(b.values) + in_b;
  const double* const y_radii = Elements(b.radii) + in_b;
  double value = 0;
  double spread = 0;
#pragma omp simd reduction(+ : value, spread) simdlen(8)
  for (int64_t i = 0; i < count; ++i) {
    const double x_size = std::abs(x[i]) + x_radii[i];
    value += x[i] * y[i];
    spread +=
        ((x_radii[i] + (share * x_size)) * (std::abs(y[i]) + y_radii[i])) + (x_size * y_radii[i]);
  }
  return {value, spread};
}

}  // namespace

Reference SumOfProducts(const Node& node, const Reference& a, const Reference& b,
                        const Extents& shape) {
  const Extents& all = a.value.shape;
  const Axes& summed = node.attributes.Get<Axes>(Attr::kAxes);
  Axes shared;
  Axes of_a;
  Axes of_b;
  for (const int64_t axis : OtherAxes(summed, a.value.rank()))
    (!VariesAlong(b, axis) ? of_a : VariesAlong(a, axis) ? shared : of_b).push_back(axis);
  Axes order;
  Extents in_order;
  std::vector<int64_t> counts;
  for (const Axes& axes : {shared, of_a, of_b, summed}) {
    counts.push_back(1);
    for (const int64_t axis : axes) {
      order.push_back(axis);
      in_order.push_back(Contains(summed, axis) ? 1 : all[axis]);
      counts.back() *= all[axis];
    }
  }
  const auto [batches, rows, columns, terms] =
      std::array{counts[0], counts[1], counts[2], counts[3]};
  const Side left = Arranged(a, order, of_b);
  const Side right = Arranged(b, order, of_a);

  // Each product may be rounded, and so may the result.
  const Rounding rounding(node.type.dtype);
  const double share = rounding.Ulps(std::min(SumUlps(terms), static_cast<double>(terms)) + 1, 1);
  const double underflow = rounding.Ulps(static_cast<double>(terms), 0);
  const Reference sums = {Blank(in_order), Blank(in_order)};
  // With many terms, a few rows at a time keep both sides in cache.
  const int64_t rows_at_once = terms > kTermsAtOnce ? 64 : 1;
  std::vector<std::pair<long double, double>> totals;
  for (int64_t batch = 0; batch < batches; ++batch) {
    for (int64_t top = 0; top < rows; top += rows_at_once) {
      const int64_t height = std::min(rows_at_once, rows - top);
      totals.assign(height * columns, {0, underflow});
      for (int64_t first = 0; first < terms; first += kTermsAtOnce) {
        for (int64_t i = 0; i < height * columns; ++i) {
          const Dots dots = Dot(left, (((batch * rows) + top + (i / columns)) * terms) + first,
                                right, (((batch * columns) + (i % columns)) * terms) + first,
                                std::min(kTermsAtOnce, terms - first), share);
          totals[i].first += dots.value;
          totals[i].second += dots.spread;
        }
      }
      for (int64_t i = 0, at = ((batch * rows) + top) * columns; i < height * columns; ++i, ++at) {
        const auto value = static_cast<double>(totals[i].first);
        Elements(sums.value)[at] = value;
        Elements(sums.radius)[at] = rounding.Radius(value, totals[i].second, 1);
      }
    }
  }
  const auto restore = [&](const Tensor& tensor) {
    Tensor dense = Dense(TransposedView(tensor, InversePermutation(order)));
    dense.shape = shape;
    dense.strides = DenseStrides(DType::kF64, shape);
    return dense;
  };
  return {restore(sums.value), restore(sums.radius)};
}

std::vector<bool> JoinProductsToSums(Graph& graph) {
  std::vector<bool> has_factors(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node& sum = graph.nodes[id];
    if (sum.op != ReduceKind::kSum || sum.operands.size() > 1) continue;
    const Node& product = graph[sum.operands.front()];
    has_factors[id] =
        product.op == ElementOp::kMul && IsFloat(product.type.dtype) && !IsHalf(product.type.dtype);
    if (has_factors[id]) sum.operands = product.operands;
  }
  return has_factors;
}

std::optional<Tensor> WithUnitAxes(Tensor tensor, const Extents& shape) {
  Extents strides;
  int from = 0;
  for (const int64_t size : shape) {
    while (size != 1 && from < tensor.rank() && tensor.shape[from] == 1) ++from;
    if (size != 1 && (from == tensor.rank() || tensor.shape[from] != size)) return std::nullopt;
    strides.push_back(size == 1 ? 0 : tensor.strides[from++]);
  }
  tensor.shape = shape;
  tensor.strides = strides;
  return tensor;
}

double SumUlps(int64_t terms) {
  const auto count = static_cast<double>(std::max<int64_t>(terms, 1));
  return 32 + std::log2(count);
}

}  // namespace smelt::fast
