#include "ir/interpreter/lines.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <vector>

#include "ir/interpreter/cursor.h"
#include "ir/interpreter/element.h"
#include "ir/interpreter/reduce.h"
#include "ir/shapes/axes.h"
#include "ir/shapes/ordering.h"

namespace smelt {
namespace {

class RunningValue {
 public:
  explicit RunningValue(const Node& scan)
      : kind_(ReductionOf(scan.op)),
        step_{.op = JoiningOp(kind_), .type = {scan.type.dtype}},
        exact_(EmptyReduction({.op = kind_, .type = step_.type})),
        wide_(ToDouble(exact_)) {}

  Scalar Take(const Scalar& element) {
    const DType dtype = step_.type.dtype;
    if (Is(kind_, kPicking) || IsInteger(dtype))
      return exact_ = EvaluateElement(step_, {exact_, Cast(element, dtype)});
    const std::complex<long double> x = std::get<std::complex<double>>(Cast(element, DType::kC128));
    if (kind_ == ReduceKind::kSum) {
      wide_ += x;
    } else if (kind_ == ReduceKind::kProd) {
      wide_ = IsComplex(dtype) ? wide_ * x : wide_.real() * x.real();
    } else {
      wide_ = LogAddExp(wide_.real(), x.real());
    }
    return std::complex<double>(wide_);
  }

 private:
  static long double LogAddExp(long double a, long double b) {
    return a == b ? a + std::log(2.0L) : std::fmax(a, b) + std::log1p(std::exp(-std::abs(a - b)));
  }

  ReduceKind kind_;
  Node step_;
  Scalar exact_;
  std::complex<long double> wide_;
};

bool ComesBefore(const Scalar& a, const Scalar& b, const Ordering& order) {
  if (IsNan(a) || IsNan(b)) return IsNan(a) != IsNan(b) && IsNan(a) == order.nan_first;
  return order.descending ? IsLess(b, a) : IsLess(a, b);
}

}  // namespace

void EvaluateScan(const Node& node, const Tensor& x, const Tensor& result) {
  if (result.size() == 0) return;
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const int64_t length = x.shape[axis];
  ElementCursor in(ScannedLines(node, x));
  ElementCursor out(ScannedLines(node, result));
  for (int64_t lines = result.size() / length; lines > 0; --lines) {
    RunningValue running(node);
    for (int64_t i = 0; i < length; ++i) out.Write(running.Take(in.Read()));
  }
}

void EvaluateSort(const Node& node, const Tensor& x, int64_t start, const Tensor& result) {
  if (result.size() == 0) return;
  const auto axis = node.attributes.Get<int64_t>(Attr::kAxis);
  const Ordering order = Ordering::Of(node.attributes);
  const bool gives_indices = node.op == SortKind::kIndices;
  ElementCursor in(LinesOf(x, axis));
  ElementCursor out(LinesOf(result, axis));
  std::vector<Scalar> line(x.shape[axis]);
  std::vector<int64_t> indices(line.size());
  for (int64_t lines = result.size() / result.shape[axis]; lines > 0; --lines) {
    for (Scalar& element : line) element = in.Read();
    std::iota(indices.begin(), indices.end(), 0);
    if (order.last_first) std::ranges::reverse(indices);
    std::ranges::stable_sort(
        indices, [&](int64_t a, int64_t b) { return ComesBefore(line[a], line[b], order); });
    for (int64_t place = start; place < start + result.shape[axis]; ++place) {
      if (place < std::ssize(line)) {
        out.Write(gives_indices ? indices[place] : line[indices[place]]);
      } else {
        out.Write(gives_indices ? int64_t{-1} : order.Worst(x.dtype));
      }
    }
  }
}

Tensor LinesOf(const Tensor& tensor, int64_t axis) {
  Axes order = OtherAxes({axis}, tensor.rank());
  order.push_back(axis);
  return TransposedView(tensor, order);
}

Tensor ScannedLines(const Node& scan, const Tensor& tensor) {
  const auto axis = scan.attributes.Get<int64_t>(Attr::kAxis);
  if (!scan.attributes.Holds(Attr::kReverse)) return LinesOf(tensor, axis);
  const int64_t length = tensor.shape[axis];
  return LinesOf(SlicedView(tensor, axis, length - 1, length, -1), axis);
}

}  // namespace smelt
