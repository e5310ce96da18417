#include "compiler/schedule/stride_cases.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "compiler/kernel/views.h"

namespace smelt {
namespace {

// Outermost first. Each case costs compile time, and these are what transposes usually give: the
// reverse, or one axis moved inside.
std::vector<std::vector<int>> LikelyOrders(const Shape& shape) {
  const std::vector<int> row_major = LongAxes(shape);
  const int rank = static_cast<int>(row_major.size());
  std::vector<std::vector<int>> orders;
  for (const int axis : LikelyInnerAxes(rank)) {
    std::vector<int>& moved = orders.emplace_back(row_major);
    std::rotate(moved.begin() + axis, moved.begin() + axis + 1, moved.end());
  }
  // A short axis that is moved inside leaves the last one a short step. A reversal does not.
  std::erase_if(orders, [&](const std::vector<int>& order) {
    return IsTooShortForVectors(shape[order.back()]);
  });
  if (rank > 2) orders.emplace(orders.begin(), row_major.rbegin(), row_major.rend());
  return orders;
}

bool UsesStride(const Affine& position, int input, int axis) {
  return std::ranges::any_of(position.axes, [&](const Affine::Term& term) {
    return std::ranges::count(term.stride.Symbols(), StrideSymbol(input, axis).ToString()) > 0;
  });
}

// Sets the case's conditions, and the strides that they make known.
void Require(const StridedInput& strided, const std::vector<int>& order, StrideCase& own) {
  const Shape& shape = strided.type.shape;
  const std::vector<int> axes = LongAxes(shape);
  const auto stride = [&](int axis) { return StrideSymbol(strided.input, axis); };
  const auto fix = [&](int axis, const Dim& value) {
    own.known[stride(axis).ToString()] = value;
    RequireEqual(stride(axis), value, own.conditions);
  };
  const int bytes = ByteSize(strided.type.dtype);
  const int last = axes.back();
  fix(order.back(), bytes);
  if (const Dim& contiguous = shape[order.back()]; IsTooShortForVectors(contiguous)) {
    fix(order.end()[-2], contiguous * bytes);
  } else {
    own.conditions.push_back(contiguous + 1 - tuning::kLeastContiguousAxis);
  }
  // Otherwise the last axis may be contiguous too.
  own.conditions.push_back(stride(last) - bytes);
  if (axes.size() == 2) return;
  // Two orders end in the first axis.
  if (order.back() == axes.front()) {
    const Dim lead = stride(axes[1]) - stride(last);
    own.conditions.push_back(order.front() == axes[1] ? lead : 1 - lead);
  }
  // A short last axis is transposed well only together with the one before it.
  const int before = axes.end()[-2];
  if (order.end()[-3] == before && order.end()[-2] == last &&
      shape[last].constant().value_or(INT64_MAX) < tuning::kWideSide)
    fix(before, stride(last) * shape[last]);
}

// The largest one that the kernel reads most of, and then the others of its shape.
std::vector<StridedInput> LargestOpenInputs(const Graph& graph, const Kernel& kernel,
                                            const SizeGuess& guess, const Thresholds& thresholds) {
  std::vector<StridedInput> found;
  for (int input = 0; input < std::ssize(graph.inputs); ++input) {
    const GraphInput& port = graph.inputs[input];
    const TensorType& type = graph[port.node].type;
    const Dim elements = ElementCount(type.shape);
    const std::vector<int> axes = LongAxes(type.shape);
    if (port.layout != Layout::kStrided || !port.strides.empty() || axes.empty() ||
        elements.constant().value_or(INT64_MAX) < thresholds.small_kernel)
      continue;
    const auto load = std::ranges::find_if(kernel.exprs, [&](const Expr& expr) {
      return expr.kind == Expr::Kind::kLoad && UsesStride(expr.position, input, axes.back()) &&
             2 * guess(kernel.PointCount(expr.position)) >= guess(elements);
    });
    if (load == kernel.exprs.end()) continue;
    if (!found.empty() && guess(elements) > guess(ElementCount(found.front().type.shape)))
      found.clear();
    if (found.empty() || type.shape == found.front().type.shape)
      found.push_back({input, load->target, type});
  }
  return found;
}

// The case of the first input alone, where the others do not all lie as it does.
StrideCase FirstAlone(const StrideCase& alike, const std::vector<int>& order,
                      const SizeGuess& usual) {
  StrideCase alone = {.inputs = {alike.inputs.front()}, .guess = alike.guess};
  Require(alone.inputs.front(), order, alone);
  // The first input's conditions come first.
  Dim others_are_alike = 1;
  for (const Dim& condition : alike.conditions | std::views::drop(alone.conditions.size()))
    others_are_alike = Min(others_are_alike, condition);
  alone.conditions.push_back(1 - others_are_alike);
  for (const StridedInput& other : alike.inputs | std::views::drop(1)) {
    for (const int axis : order) {
      const Dim stride = StrideSymbol(other.input, axis);
      alone.guess = alone.guess.With(stride, static_cast<int64_t>(usual(stride)));
    }
  }
  return alone;
}

}  // namespace

Kernel StrideCase::Apply(Kernel kernel) const {
  const auto value = [&](absl::string_view name) {
    const auto found = known.find(std::string(name));
    return found != known.end() ? found->second : Dim::Symbol(name);
  };
  return WithSymbolsReplaced(std::move(kernel), value);
}

Dim StrideCase::FitsItsMemory() const {
  Dim fits = 1;
  for (const auto& [input, buffer, type] : inputs) {
    Dim span = ByteSize(type.dtype);
    for (int axis = 0; axis < type.rank(); ++axis)
      span += StrideSymbol(input, axis) * (type.shape[axis] - 1);
    fits = Min(fits, span + 1 - ByteSize(type));
  }
  return fits;
}

std::vector<StrideCase> StrideCases(const Graph& graph, const Kernel& kernel,
                                    const SizeGuess& guess, const Thresholds& thresholds) {
  const std::vector<StridedInput> inputs = LargestOpenInputs(graph, kernel, guess, thresholds);
  if (inputs.empty()) return {};
  const TensorType& type = inputs.front().type;
  std::vector<StrideCase> cases;
  for (const std::vector<int>& order : LikelyOrders(type.shape)) {
    StrideCase alike = {.inputs = inputs,
                        .guess = guess.WithMemoryOrder(graph, type.rank(), order)};
    for (const StridedInput& strided : inputs) Require(strided, order, alike);
    if (inputs.size() > 1) cases.push_back(FirstAlone(alike, order, guess));
    cases.push_back(std::move(alike));
  }
  return cases;
}

}  // namespace smelt
