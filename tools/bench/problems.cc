#include "tools/bench/problems.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/graph_builder.h"
#include "ir/types/status.h"
#include "ir/types/tensor.h"

namespace smelt::bench {
namespace {

constexpr int kHighestRank = 4;
constexpr int kShortSizes = 70;
constexpr std::array<Op, 5> kOps = {ReduceKind::kSum, ReduceKind::kMax, ReduceKind::kArgMax,
                                    ReduceKind::kVariance, Composite::kSoftmax};

bool TakesOneAxis(Op op) { return op == ReduceKind::kArgMax || op == Composite::kSoftmax; }

std::vector<Extents> AllShapes(int64_t elements) {
  std::vector<int64_t> inner_sizes(kShortSizes);
  std::iota(inner_sizes.begin(), inner_sizes.end(), 1);
  inner_sizes.insert(inner_sizes.end(), {127, 255, 1001, 4099, 50257});
  std::vector<Extents> shapes = {{elements}};
  for (int rank = 2; rank <= kHighestRank; ++rank) {
    for (int64_t inner : inner_sizes) {
      const auto side = static_cast<int64_t>(
          std::pow(static_cast<double>(elements) / static_cast<double>(inner), 1.0 / (rank - 1)));
      Extents& shape = shapes.emplace_back(rank, std::max<int64_t>(side, 1));
      shape.back() = inner;
      shape.front() = elements / std::accumulate(shape.begin() + 1, shape.end(), int64_t{1},
                                                 std::multiplies<>());
    }
  }
  return shapes;
}

}  // namespace

std::vector<Problem> AllProblems(int64_t elements) {
  std::vector<Problem> problems;
  for (const Extents& shape : AllShapes(elements)) {
    for (unsigned chosen = 1; chosen < 1U << shape.size(); ++chosen) {
      Axes axes;
      for (int axis = 0; axis < std::ssize(shape); ++axis) {
        if ((chosen >> axis & 1) != 0) axes.push_back(axis);
      }
      for (Op op : kOps) {
        if (TakesOneAxis(op) && axes.size() > 1) continue;
        for (Sizes sizes : {Sizes::kStatic, Sizes::kBatch, Sizes::kSymbolic})
          problems.push_back({op, shape, axes, sizes});
        for (View view : {View::kSliced, View::kStepped, View::kPermuted}) {
          for (Sizes sizes : {Sizes::kStatic, Sizes::kBatch})
            problems.push_back({op, shape, axes, sizes, view});
        }
      }
    }
  }
  return problems;
}

Problem Mirrored(Problem problem) {
  std::ranges::reverse(problem.shape);
  for (int64_t& axis : problem.axes) axis = std::ssize(problem.shape) - 1 - axis;
  problem.layout = Layout::kColumnMajor;
  return problem;
}

Extents StridesOf(const Problem& problem) {
  Extents whole = problem.shape;
  if (problem.view == View::kSliced) ++whole.back();
  if (problem.view == View::kStepped) whole.back() *= 2;
  if (problem.view == View::kPermuted) std::ranges::rotate(whole, whole.begin() + 1);
  Extents strides = DenseStrides(DType::kF32, whole, problem.layout);
  if (problem.view == View::kStepped) strides.back() *= 2;
  if (problem.view == View::kPermuted) std::ranges::rotate(strides, strides.end() - 1);
  return strides;
}

absl::StatusOr<Graph> GraphOf(const Problem& problem) {
  Shape shape(problem.shape.begin(), problem.shape.end());
  const size_t slowest = problem.layout == Layout::kRowMajor ? 0 : shape.size() - 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_open =
        problem.sizes == Sizes::kSymbolic || (problem.sizes == Sizes::kBatch && axis == slowest);
    if (is_open) shape[axis] = Dim::Symbol(absl::StrCat("n", axis));
  }
  GraphBuilder builder;
  const Layout layout = problem.view == View::kDense ? problem.layout : Layout::kStrided;
  SMELT_ASSIGN_OR_RETURN(const NodeId x,
                         builder.AddInput({.name = "x"}, {DType::kF32, shape}, layout));
  const Attributes::Entry axes = TakesOneAxis(problem.op)
                                     ? Attributes::Entry(Attr::kAxis, problem.axes.front())
                                     : Attributes::Entry(Attr::kAxes, problem.axes);
  SMELT_ASSIGN_OR_RETURN(const NodeId y, builder.Add(problem.op, {x}, {axes}, {.name = "y"}));
  SMELT_RETURN_IF_ERROR(builder.AddOutput({"y", y, problem.layout}));
  return std::move(builder).Finish();
}

std::string ToString(const Problem& problem) {
  constexpr std::array kNames = {"static", "batch", "symbolic"};
  constexpr std::array kViews = {"dense", "sliced", "stepped", "permuted"};
  return absl::StrCat(Name(problem.op), " [", absl::StrJoin(problem.shape, ","),
                      "] axes=", absl::StrJoin(problem.axes, ","), " ",
                      kNames.at(static_cast<size_t>(problem.sizes)), " ",
                      kViews.at(static_cast<size_t>(problem.view)));
}

}  // namespace smelt::bench
