#include "compiler/kernel/views.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "compiler/machine.h"

namespace smelt {
namespace {

// What one of the kernel's axes sweeps of an input: some whole axes, innermost first, or a part of
// one that steps over `step` elements.
struct Part {
  AxisId axis;
  std::vector<int> input_axes;
  Dim step = 1;
};

std::vector<int> AxesFromContiguous(const DenseInput& input) {
  std::vector<int> axes = LongAxes(input.type.shape);
  if (input.layout == Layout::kRowMajor) std::ranges::reverse(axes);
  return axes;
}

// Nothing unless the load's axes number the input's elements, as digits do.
std::optional<std::vector<Part>> PartsOf(const Kernel& kernel, const Expr& load,
                                         const DenseInput& input) {
  if (!load.operands.empty() || !load.position.loaded.empty() || load.position.offset != 0)
    return std::nullopt;
  const Shape& shape = input.type.shape;
  const std::vector<int> axes = AxesFromContiguous(input);
  Affine::Terms terms = load.position.axes;
  std::vector<Part> parts;
  Dim stride = ByteSize(input.type.dtype);
  Dim step = 1;
  for (auto next = axes.begin(); next != axes.end();) {
    const auto term = std::ranges::find(terms, stride, &Affine::Term::stride);
    if (term == terms.end()) return std::nullopt;
    const Dim extent = kernel.extents[term->variable];
    Part& part = parts.emplace_back(Part{term->variable, {*next}, step});
    terms.erase(term);
    stride *= extent;
    step *= extent;
    Dim spanned = shape[*next];
    if (step != spanned && spanned / step * step == spanned) continue;
    for (++next; step != spanned; ++next) {
      if (next == axes.end() || part.step != 1) return std::nullopt;
      spanned *= shape[*next];
      part.input_axes.push_back(*next);
    }
    step = 1;
  }
  return terms.empty() ? std::optional(parts) : std::nullopt;
}

std::vector<ExprId> LoadsOf(const Kernel& kernel, const DenseInput& input) {
  std::vector<ExprId> loads;
  for (ExprId id = 0; id < std::ssize(kernel.exprs); ++id) {
    const Expr& expr = kernel.exprs[id];
    if (expr.kind == Expr::Kind::kLoad && expr.target == input.buffer) loads.push_back(id);
  }
  return loads;
}

// The axis keeps the `inner` extent, and a new one just outside it gets the `outer`.
AxisId Split(Kernel& kernel, AxisId axis, const Dim& outer, const Dim& inner) {
  const auto added = static_cast<AxisId>(kernel.extents.size());
  kernel.extents.push_back(outer);
  kernel.extents[axis] = inner;
  ForEachAffine(kernel, [&](Affine& position) {
    position = position + Affine::OfAxis(added, position.Stride(axis) * inner);
  });
  for (Stage& stage : kernel.stages) {
    if (const auto at = std::ranges::find(stage.axes, axis); at != stage.axes.end())
      stage.axes.insert(at, added);
  }
  return added;
}

void SplitParts(Kernel& kernel, ExprId load, const DenseInput& input,
                const std::set<AxisId>& unsplit) {
  for (const Part& part :
       PartsOf(kernel, kernel.exprs[load], input).value_or(std::vector<Part>())) {
    if (unsplit.contains(part.axis)) continue;
    AxisId axis = part.axis;
    for (auto inner = part.input_axes.begin(); inner + 1 != part.input_axes.end(); ++inner) {
      Dim outer = 1;
      for (auto own = inner + 1; own != part.input_axes.end(); ++own)
        outer *= input.type.shape[*own];
      axis = Split(kernel, axis, outer, input.type.shape[*inner]);
    }
  }
}

// Gives the input's loads the strides of a view in which its axis number `moved`, counted from the
// outermost, has been moved inside. It fails if no such view suits them, or only dense data does.
bool ReadAsView(const DenseInput& input, size_t moved, ViewKernel& view) {
  const Shape& shape = input.type.shape;
  std::vector<int> axes = AxesFromContiguous(input);
  const bool is_permuted = moved + 1 != axes.size();
  std::rotate(axes.begin(), axes.end() - 1 - moved, axes.end() - moved);
  const Dim& contiguous = shape[axes.front()];
  const bool is_interleaved = is_permuted && IsTooShortForVectors(contiguous);
  const int bytes = ByteSize(input.type.dtype);
  const auto symbol = [&](int axis) { return StrideSymbol(input.input, axis); };
  std::map<int, Dim> known;
  if (!is_permuted && contiguous.constant().value_or(INT64_MAX) >= tuning::kLeastSteppedAxis) {
    // A long axis may be reversed or have a short step, which each load tests for. So its stride
    // may be from -1 to 3 elements, and that of a short one must be 1.
    const Dim is_long = OneIfPositive(contiguous + 1 - tuning::kLeastSteppedAxis);
    const Dim least = bytes - (is_long * 2 * bytes);
    const Dim most = bytes + (is_long * (tuning::kLongestViewStep - 1) * bytes);
    view.conditions.insert(view.conditions.end(),
                           {symbol(axes.front()) + 1 - least, most + 1 - symbol(axes.front())});
  } else {
    known[axes.front()] = bytes;
  }
  if (is_interleaved) known[axes[1]] = bytes * contiguous;
  const auto stride = [&](int axis) { return known.contains(axis) ? known[axis] : symbol(axis); };
  std::map<int, Dim> required = known;
  for (const ExprId id : LoadsOf(view.kernel, input)) {
    const std::optional<std::vector<Part>> parts =
        PartsOf(view.kernel, view.kernel.exprs[id], input);
    if (!parts) return false;
    Affine position;
    for (const auto& [axis, own, step] : *parts) {
      for (size_t i = 1; i < own.size(); ++i) {
        if (known.contains(own[i])) return false;
        required[own[i]] = stride(own[i - 1]) * shape[own[i - 1]];
      }
      position = position + Affine::OfAxis(axis, stride(own.front()) * step);
    }
    view.kernel.exprs[id].position = position;
  }
  for (const auto& [axis, value] : required) RequireEqual(symbol(axis), value, view.conditions);
  // Vectors along a shorter axis would be slower than a copy.
  if (!contiguous.is_constant())
    view.conditions.push_back(contiguous + 1 - tuning::kLeastContiguousAxis);
  Dim likely = bytes;
  for (const int axis : axes) {
    view.guess = view.guess.With(symbol(axis), static_cast<int64_t>(view.guess(likely)));
    likely *= shape[axis];
  }
  return is_permuted || required.size() < axes.size();
}

}  // namespace

std::vector<int> LongAxes(const Shape& shape) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

std::set<int> LikelyInnerAxes(int count) {
  std::set<int> axes = {0, 1, count - 2};
  std::erase_if(axes, [&](int axis) { return axis < 0 || axis + 1 >= count; });
  return axes;
}

bool IsTooShortForVectors(const Dim& size) {
  return size.constant().value_or(INT64_MAX) < tuning::kLeastContiguousAxis;
}

void RequireEqual(const Dim& a, const Dim& b, std::vector<Dim>& conditions) {
  conditions.insert(conditions.end(), {a + 1 - b, b + 1 - a});
}

bool ReadsWhole(const Kernel& kernel, const DenseInput& input) {
  return std::ranges::all_of(LoadsOf(kernel, input), [&](ExprId id) {
    return PartsOf(kernel, kernel.exprs[id], input).has_value();
  });
}

std::vector<ViewKernel> ForViews(Kernel kernel, absl::Span<const DenseInput> inputs,
                                 const std::set<AxisId>& unsplit, const SizeGuess& guess) {
  for (const DenseInput& input : inputs) {
    for (const ExprId load : LoadsOf(kernel, input)) SplitParts(kernel, load, input, unsplit);
  }
  const auto rank = [](const DenseInput& input) {
    return static_cast<int>(LongAxes(input.type.shape).size());
  };
  const DenseInput& leader = *std::ranges::max_element(inputs, {}, rank);
  std::set<int> inner_axes = LikelyInnerAxes(rank(leader));
  inner_axes.insert(rank(leader) - 1);

  std::vector<ViewKernel> views;
  for (const int moved : inner_axes | std::views::reverse) {
    ViewKernel view = {kernel, {}, guess, leader.buffer};
    const auto reads = [&](const DenseInput& input) {
      return ReadAsView(input, rank(input) == rank(leader) ? moved : rank(input) - 1, view);
    };
    const auto may_hold = [](const Dim& condition) { return condition.constant().value_or(1) > 0; };
    if (std::ranges::all_of(inputs, reads) &&
        view.conditions.size() <= tuning::kMostViewConditions &&
        std::ranges::all_of(view.conditions, may_hold))
      views.push_back(std::move(view));
  }
  return views;
}

}  // namespace smelt
