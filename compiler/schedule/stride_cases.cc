#include "compiler/schedule/stride_cases.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

namespace smelt {
namespace {

// Outermost first. Each case costs compile time, and these are what transposes usually give: the
// reverse, or one axis moved inside.
std::vector<std::vector<int>> LikelyOrders(const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  std::vector<int> row_major(rank);
  std::iota(row_major.begin(), row_major.end(), 0);
  std::vector<std::vector<int>> orders;
  if (rank > 2) orders.emplace_back(row_major.rbegin(), row_major.rend());
  for (const int axis : std::set{0, 1, rank - 2}) {
    if (axis < 0 || axis + 1 >= rank) continue;
    std::vector<int>& moved = orders.emplace_back(row_major);
    std::rotate(moved.begin() + axis, moved.begin() + axis + 1, moved.end());
  }
  std::erase_if(orders, [&](const std::vector<int>& order) {
    return shape[order.back()].constant().value_or(INT64_MAX) < tuning::kLeastContiguousAxis;
  });
  return orders;
}

bool UsesStridesOf(const Affine& position, int input, int rank) {
  return std::ranges::any_of(position.axes, [&](const Affine::Term& term) {
    return std::ranges::count(term.stride.Symbols(), StrideSymbol(input, rank - 1).ToString()) > 0;
  });
}

}  // namespace

Kernel StrideCase::Apply(Kernel kernel) const {
  const std::string symbol = StrideSymbol(input, axis).ToString();
  const auto known = [&](absl::string_view name) {
    return name == symbol ? std::optional<int64_t>(ByteSize(type.dtype)) : std::nullopt;
  };
  ForEachAffine(kernel, [&](Affine& position) {
    Affine fixed{position.offset.Substitute(known), {}, position.loaded};
    for (const auto& [along, stride] : position.axes)
      fixed = fixed + Affine::OfAxis(along, stride.Substitute(known));
    position = std::move(fixed);
  });
  return kernel;
}

std::vector<StrideCase> StrideCases(const Graph& graph, const Kernel& kernel,
                                    const SizeGuess& guess, const Thresholds& thresholds) {
  std::vector<StrideCase> cases;
  double largest = 0;
  for (int input = 0; input < std::ssize(graph.inputs); ++input) {
    const GraphInput& port = graph.inputs[input];
    const TensorType& type = graph[port.node].type;
    const Dim elements = ElementCount(type.shape);
    if (port.layout != Layout::kStrided || !port.strides.empty() || guess(elements) <= largest ||
        elements.constant().value_or(INT64_MAX) < thresholds.small_kernel)
      continue;
    const auto load = std::ranges::find_if(kernel.exprs, [&](const Expr& expr) {
      return expr.kind == Expr::Kind::kLoad && UsesStridesOf(expr.position, input, type.rank()) &&
             2 * guess(kernel.PointCount(expr.position)) >= guess(elements);
    });
    if (load == kernel.exprs.end()) continue;
    largest = guess(elements);
    cases.clear();
    const int bytes = ByteSize(type.dtype);
    const int last = type.rank() - 1;
    for (const std::vector<int>& order : LikelyOrders(type.shape)) {
      const int axis = order.back();
      const Dim stride = StrideSymbol(input, axis);
      cases.push_back({input,
                       load->target,
                       type,
                       axis,
                       {stride + 1 - bytes, bytes + 1 - stride,
                        type.shape[axis] + 1 - tuning::kLeastContiguousAxis},
                       guess.WithMemoryOrder(graph, order)});
      // Otherwise the last axis may be contiguous too.
      cases.back().conditions.push_back(StrideSymbol(input, last) - bytes);
      // Two orders end in the first axis.
      if (axis == 0 && last > 1) {
        const Dim lead = StrideSymbol(input, 1) - StrideSymbol(input, last);
        cases.back().conditions.push_back(order.front() == 1 ? lead : 1 - lead);
      }
    }
  }
  return cases;
}

}  // namespace smelt
