#include "ir/interpreter/lines.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/shapes/ordering.h"
#include "ir/tolerance/dense.h"
#include "tests/compiler/hunt/fast_reference/ops.h"

namespace smelt::fast {

namespace {

struct Line {
  double* values;
  double* radii;
};

// Gives `fill` each line of `x` along the node's axis, and that of the result.
Reference ByLines(const Node& node, const Reference& x, const Extents& shape,
                  absl::FunctionRef<void(Line, int64_t length, Line)> fill) {
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const Reference in = {Dense(LinesOf(x.value, axis)), Dense(LinesOf(x.radius, axis))};
  Extents lines = in.value.shape;
  lines.back() = shape[axis];
  const Reference out = {Blank(lines), Blank(lines)};
  const auto line = [](const Reference& all, int64_t number) {
    const int64_t first = number * all.value.shape.back();
    return Line{Elements(all.value) + first, Elements(all.radius) + first};
  };
  for (int64_t number = 0; number * shape[axis] < out.value.size(); ++number)
    fill(line(in, number), x.value.shape[axis], line(out, number));

  Axes back(shape.size());
  std::iota(back.begin(), back.end(), 0);
  std::rotate(back.begin() + axis, back.end() - 1, back.end());
  return {TransposedView(out.value, back), TransposedView(out.radius, back)};
}

}  // namespace

Reference Scan(const Node& node, const Reference& x) {
  const Rounding wide(ComputeType(node.type.dtype));
  const Rounding own(node.type.dtype);
  return ByLines(node, x, x.value.shape, [&](Line in, int64_t length, Line out) {
    const double ulps = SumUlps(length);
    long double total = 0;
    double magnitudes = 0;
    double radius = 0;
    for (int64_t step = 0; step < length; ++step) {
      const int64_t i = node.attributes.Holds(Attr::kReverse) ? length - 1 - step : step;
      if (node.op == ScanKind::kSum) {
        total += in.values[i];
        magnitudes += std::abs(in.values[i]) + in.radii[i];
        radius += in.radii[i];
      } else {
        if (step == 0 || (in.values[i] > total) == (node.op == ScanKind::kMax))
          total = in.values[i];
        radius = std::max(radius, in.radii[i]);
      }
      out.values[i] = static_cast<double>(total);
      out.radii[i] = own.Radius(out.values[i], radius + wide.Ulps(ulps, magnitudes),
                                node.op == ScanKind::kSum ? 1 : 0);
    }
  });
}

Reference Sort(const Node& node, const Reference& x, int64_t start, const Extents& shape) {
  const bool descending = Ordering::Of(node.attributes).descending;
  const int64_t places = shape[node.attributes.Get<int64_t>(Attr::kAxis)];
  std::vector<int64_t> order;
  return ByLines(node, x, shape, [&](Line in, int64_t length, Line out) {
    order.resize(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](int64_t i) { return descending ? -in.values[i] : in.values[i]; });
    const double widest = *std::max_element(in.radii, in.radii + length);
    for (int64_t place = 0; place < places; ++place) {
      const int64_t index = order[start + place];
      const bool gives_index = node.op == SortKind::kIndices;
      out.values[place] = gives_index ? static_cast<double>(index) : in.values[index];
      out.radii[place] = gives_index && widest > 0 ? kUnknown : widest;
    }
  });
}

}  // namespace smelt::fast
