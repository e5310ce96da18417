#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ir/composites/definitions.h"
#include "ir/composites/product_order.h"
#include "ir/rewrite/formula.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/equation.h"

namespace smelt::formula {
namespace {

double LikelySize(const Graph& graph, const Dim& size) {
  constexpr int64_t kWithoutTypicalSize = 256;
  const auto typical = [&](absl::string_view symbol) {
    const auto given = graph.typical_sizes.find(std::string(symbol));
    return std::optional(given != graph.typical_sizes.end() ? given->second : kWithoutTypicalSize);
  };
  return static_cast<double>(size.Evaluate(typical).value_or(INT64_MAX));
}

NodeRef SumOver(NodeRef x, const Axes& axes) {
  return axes.empty() ? x : x.maker().Add(ReduceKind::kSum, {x}, {{Attr::kAxes, axes}});
}

// An operand of an einsum, or a product of some.
struct Factor {
  NodeRef value;
  Subscripts subscripts;

  bool Has(int subscript) const { return std::ranges::count(subscripts, subscript) > 0; }
  int64_t AxisOf(int subscript) const {
    return std::ranges::find(subscripts, subscript) - subscripts.begin();
  }

  // With its axes in that order, and one of size 1 for each subscript that it lacks.
  NodeRef Aligned(const Subscripts& order) const {
    Axes perm;
    Shape shape;
    for (const int subscript : order) {
      if (Has(subscript)) perm.push_back(AxisOf(subscript));
      shape.push_back(Has(subscript) ? value.shape()[perm.back()] : 1);
    }
    return Reshape(Transpose(value, perm), shape);
  }
};

Factor Diagonals(Factor factor) {
  for (int64_t axis = std::ssize(factor.subscripts) - 1; axis >= 0; --axis) {
    const int64_t first = factor.AxisOf(factor.subscripts[axis]);
    if (first == axis) continue;
    const NodeRef taken = TakeAlongAxis(factor.value, PositionsIn(factor.value, first), axis);
    factor.value = Reshape(taken, ReducedShape(taken.shape(), {axis}, false));
    factor.subscripts.erase(factor.subscripts.begin() + axis);
  }
  return factor;
}

// Multiplies factors in pairs, and sums over each subscript as soon as nothing else has it.
class Contractor {
 public:
  Contractor(std::vector<Factor> factors, Subscripts result)
      : factors_(std::move(factors)), result_(std::move(result)) {}

  NodeRef Run() && {
    for (size_t i = 0; i < factors_.size(); ++i) factors_[i] = Contracted(i, i);
    while (factors_.size() > 1) {
      const auto [a, b] = NextPair();
      factors_[a] = Contracted(a, b);
      factors_.erase(factors_.begin() + static_cast<int64_t>(b));
    }
    return factors_.front().Aligned(result_);
  }

 private:
  // Those of the two factors: the result's, then those that others have, then those to sum over.
  // The number is that of the first two kinds.
  std::pair<Subscripts, int64_t> Arranged(size_t a, size_t b) const {
    Subscripts order;
    const auto add = [&](const Subscripts& subscripts) {
      for (const int own : subscripts) {
        if ((factors_[a].Has(own) || factors_[b].Has(own)) && std::ranges::count(order, own) == 0)
          order.push_back(own);
      }
    };
    add(result_);
    for (size_t other = 0; other < factors_.size(); ++other) {
      if (other != a && other != b) add(factors_[other].subscripts);
    }
    const int64_t kept = std::ssize(order);
    add(factors_[a].subscripts);
    add(factors_[b].subscripts);
    return {order, kept};
  }

  Factor Contracted(size_t a, size_t b) const {
    auto [order, kept] = Arranged(a, b);
    if (a == b && kept == std::ssize(order)) return factors_[a];
    NodeRef terms = factors_[a].Aligned(order);
    if (a != b) terms = terms * factors_[b].Aligned(order);
    const NodeRef sum = CastTo(SumOver(terms, AxisRange(kept, terms.rank())), terms.dtype());
    order.resize(kept);
    return {sum, order};
  }

  std::pair<size_t, size_t> NextPair() const {
    std::vector<Subscripts> subscripts;
    std::map<int, double> sizes;
    for (const Factor& factor : factors_) {
      subscripts.push_back(factor.subscripts);
      for (const int own : factor.subscripts) {
        const Dim size = factor.value.shape()[factor.AxisOf(own)];
        sizes[own] = std::max(sizes[own], LikelySize(factor.value.maker().graph(), size));
      }
    }
    return PairToMultiplyFirst(subscripts, result_, sizes);
  }

  std::vector<Factor> factors_;
  Subscripts result_;
};

}  // namespace

// The result wraps all the same, and a CPU multiplies bytes no faster than it does words.
NodeRef AsFactor(NodeRef x) { return ByteSize(x.dtype()) == 1 ? CastTo(x, DType::kI32) : Widen(x); }

// [.., m, k, 1] times [.., 1, k, n], summed over k. A vector has no m, or no n.
NodeRef Product(const NodeRefs& operands) {
  NodeRef a = AsFactor(operands[0]);
  NodeRef b = AsFactor(operands[1]);
  const bool has_columns = b.rank() > 1;
  if (has_columns && a.rank() > 1) b = Unsqueeze(b, {b.rank() - 2});
  if (has_columns) a = Unsqueeze(a, {a.rank()});
  return SumOver(a * b, {has_columns ? -2 : -1});
}

NodeRef Einsum(const Node& node, const NodeRefs& operands) {
  std::vector<int> ranks;
  for (const NodeRef operand : operands) ranks.push_back(operand.rank());
  const Equation equation =
      *ParseEquation(node.attributes.Get<std::string>(Attr::kEquation), ranks);
  std::vector<Factor> factors;
  for (size_t i = 0; i < operands.size(); ++i)
    factors.push_back(Diagonals({AsFactor(operands[i]), equation.operands[i]}));
  return Contractor(std::move(factors), equation.result).Run();
}

// [batch, group, 1, channel, place..., tap...] times [group, out, channel, 1..., tap...], summed
// over the channels and the taps.
NodeRef Convolution(const Node& node, const NodeRefs& operands) {
  const Dim& groups = node.attributes.Get<Dim>(Attr::kGroups);
  const Axes axes = AxisRange(2, operands[0].rank());
  Shape of_weights = operands[1].shape();
  const NodeRef windows =
      PaddedWindows(node, AsFactor(operands[0]), axes, SizesOf(of_weights, axes), int64_t{0});

  Shape of_windows = windows.shape();
  of_windows[1] = of_weights[1];
  of_windows.insert(of_windows.begin() + 1, {groups, 1});
  of_weights.insert(of_weights.begin() + 2, axes.size(), 1);
  of_weights[0] = of_weights[0] / groups;
  of_weights.insert(of_weights.begin(), groups);
  const NodeRef left = Reshape(windows, of_windows);
  const NodeRef terms = left * Reshape(AsFactor(operands[1]), of_weights);

  Axes summed = AxisRange(terms.rank() - std::ssize(axes), terms.rank());
  summed.push_back(3);
  return Reshape(SumOver(terms, summed), node.type.shape);
}

}  // namespace smelt::formula
