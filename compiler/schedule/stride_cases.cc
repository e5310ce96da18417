#include "compiler/schedule/stride_cases.h"

#include <algorithm>
#include <optional>
#include <set>

namespace smelt {
namespace {

// Each case costs compile time, and these axes are the ones that transposes usually bring inside.
std::set<int> LikelyAxes(const Shape& shape) {
  std::set<int> axes = {0, 1, static_cast<int>(shape.size()) - 2};
  std::erase_if(axes, [&](int axis) {
    return axis < 0 || axis + 1 >= std::ssize(shape) ||
           shape[axis].constant().value_or(INT64_MAX) < tuning::kLeastContiguousAxis;
  });
  return axes;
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
    for (const int axis : LikelyAxes(type.shape)) {
      const Dim stride = StrideSymbol(input, axis);
      cases.push_back({input,
                       load->target,
                       type,
                       axis,
                       {stride + 1 - bytes, bytes + 1 - stride,
                        type.shape[axis] + 1 - tuning::kLeastContiguousAxis},
                       guess.WithContiguous(graph, input, axis)});
      // Otherwise the last axis may be contiguous too.
      cases.back().conditions.push_back(StrideSymbol(input, type.rank() - 1) - bytes);
    }
  }
  return cases;
}

}  // namespace smelt
