// Inputs that are declared dense and arrive as views: which need a copy, and the bits of all.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "runtime/context.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

Tensor Filled(const Extents& shape, Layout layout = Layout::kRowMajor) {
  Random random(1);
  const Tensor values = Tensor::Allocate(DType::kF32, shape, layout).value();
  FillSmoothly(random, values);
  return values;
}

// `count` elements of an axis, `step` apart.
Tensor Part(const Tensor& whole, int axis, int64_t count, int64_t step = 1) {
  return SlicedView(whole, axis, step > 0 ? 1 : count, count, step);
}

// Gives how many of the inputs the run copied. They must be of one size.
int64_t CopiesInRun(const Graph& graph, const std::vector<Tensor>& inputs,
                    const CompileOptions& options = {}) {
  const auto program = CompileAndLoad(graph, options).value();
  std::vector<Tensor> dense;
  for (size_t i = 0; i < inputs.size(); ++i)
    dense.push_back(Tensor::CopyOf(inputs[i], graph.inputs[i].layout).value());
  const Tensor found = RunFenced(program, inputs, {.threads = 2}).value().front();
  EXPECT_EQ(FindBitMismatch(RunFenced(program, dense).value().front(), found), "");
  const std::vector<TensorView> views(inputs.begin(), inputs.end());
  EXPECT_EQ(FindMismatch(References(graph, views).value().front(), found), "");
  const int64_t workspace =
      Context::Create(program, {.threads = 1}).value()->WorkspaceBytes(views, {}).value();
  return workspace / (inputs.front().size() * ByteSize(DType::kF32));
}

TEST(Views, NeedNoCopyIfSlicedOrTransposed) {
  const Tensor rows = Filled({303, 403});
  const Tensor columns = Filled({303, 403}, Layout::kColumnMajor);
  for (const char* node : {"reduce_sum(x) axes=[1]", "reduce_mean(x) axes=[0]", "argmax(x) axis=1",
                           "reduce_max(x)", "reduce_variance(x) axes=[0]", "neg(x)"}) {
    for (const char* shape : {"n,m", "300,400"}) {
      SCOPED_TRACE(absl::StrCat(node, " of ", shape));
      const Graph graph = ParseGraph(absl::StrCat("x = f32[", shape, "]; y = ", node)).value();
      EXPECT_EQ(CopiesInRun(graph, {Part(Part(rows, 0, 300, -1), 1, 400)}), 0);
      EXPECT_EQ(CopiesInRun(graph, {Part(Part(columns, 0, 300), 1, 400)}, {.checked = true}), 0);
    }
  }
}

TEST(Views, NeedNoCopyIfReversedOrWithAShortStep) {
  const Tensor whole = Filled({300, 1300});
  for (const char* node :
       {"reduce_sum(x) axes=[1]", "reduce_variance(x) axes=[0]", "softmax(x)", "neg(x)"}) {
    for (const char* shape : {"n,m", "300,403"}) {
      const Graph graph = ParseGraph(absl::StrCat("x = f32[", shape, "]; y = ", node)).value();
      for (const int step : {-1, 2, 3})
        EXPECT_EQ(CopiesInRun(graph, {Part(whole, 1, 403, step)}, {.checked = true}), 0)
            << node << shape << step;
    }
  }
}

// The same memory, with its axes in this order.
Tensor Transposed(const Tensor& dense, const std::vector<int>& axes) {
  Tensor view = dense;
  for (size_t i = 0; i < axes.size(); ++i) {
    view.shape[i] = dense.shape[axes[i]];
    view.strides[i] = dense.strides[axes[i]];
  }
  return view;
}

TEST(Views, NeedNoCopyIfTheirAxesArePermuted) {
  const Tensor cube = Filled({70, 70, 70});
  for (const char* node : {"reduce_sum(x) axes=[0]", "reduce_variance(x) axes=[2]",
                           "argmax(x) axis=1", "reduce_max(x)", "neg(x)"}) {
    const Graph graph = ParseGraph(absl::StrCat("x = f32[n,70,70]; y = ", node)).value();
    for (const std::vector<int>& axes : {std::vector{1, 2, 0}, {2, 0, 1}, {2, 1, 0}, {0, 2, 1}})
      EXPECT_EQ(CopiesInRun(graph, {Transposed(cube, axes)}), 0) << node << axes[0] << axes[1];
  }
}

TEST(Views, NeedNoCopyIfTheirChannelsAreInterleaved) {
  const Graph graph = ParseGraph("x = f32[n,3,100,120]; s = f32[3,1,1]; y = mul(x, s)").value();
  const Tensor scales = Filled({3, 1, 1});
  EXPECT_EQ(CopiesInRun(graph, {Transposed(Filled({4, 100, 120, 3}), {0, 3, 1, 2}), scales}), 0);
  const Tensor without_alpha = Part(Filled({4, 100, 120, 4}), 3, 3);
  EXPECT_EQ(CopiesInRun(graph, {Transposed(without_alpha, {0, 3, 1, 2}), scales}), 1);
}

TEST(Views, WithFewerAxesMayBeSlicesBesideAPermutedOne) {
  const Graph graph = ParseGraph("x = f32[2,300,400]; b = f32[300,400]; y = add(x, b)").value();
  const Tensor x = Transposed(Filled({2, 400, 300}), {0, 2, 1});
  EXPECT_EQ(CopiesInRun(graph, {x, Part(Filled({300, 900}), 1, 400)}), 0);
}

TEST(Views, MayBeRowMajorWhereColumnMajorIsDeclared) {
  Graph graph = ParseGraph("x = f32[n,m]; y = reduce_sum(x) axes=[0]").value();
  graph.inputs.front().layout = Layout::kColumnMajor;
  EXPECT_EQ(CopiesInRun(graph, {Filled({300, 400})}), 0);
}

TEST(Views, AreCopiedWhereNoVariantFits) {
  const Graph rows = ParseGraph("x = f32[n,m]; y = reduce_sum(x) axes=[1]").value();
  EXPECT_EQ(CopiesInRun(rows, {Part(Filled({300, 900}), 1, 200, 4)}), 1);
  EXPECT_EQ(CopiesInRun(rows, {Part(Filled({300, 900}), 1, 31, 2)}), 1);
  EXPECT_EQ(CopiesInRun(rows, {Part(Filled({300, 900}), 1, 400)}, {.as_declared = true}), 1);
  const Graph shifted = ParseGraph("x = f32[300,400]; s = slice(x) stop=290; y = neg(s)").value();
  EXPECT_EQ(CopiesInRun(shifted, {Part(Filled({300, 900}), 1, 400)}), 1);
}

TEST(Views, MustKeepTogetherTheAxesThatOneSumSweeps) {
  const Graph graph = ParseGraph("x = f32[n,7,20,30]; y = reduce_sum(x) axes=[2,3]").value();
  EXPECT_EQ(CopiesInRun(graph, {Part(Filled({30, 9, 20, 30}), 1, 7)}), 0);
  EXPECT_EQ(CopiesInRun(graph, {Part(Filled({30, 7, 20, 33}), 3, 30)}), 1);
}

TEST(Views, NeedNoCopyForASumOfAllTheirLongRows) {
  const Tensor rows = Filled({303, 403});
  const Tensor columns = Filled({303, 403}, Layout::kColumnMajor);
  struct Case {
    const char* node;
    int64_t length;
    int64_t copies;
  };
  for (const auto& [node, length, copies] : {Case{"reduce_sum(x)", 257, 0},
                                             {"reduce_mean(x)", 240, 0},
                                             {"reduce_variance(x)", 400, 0},
                                             {"reduce_sum(x)", 255, 1},
                                             {"reduce_variance(x)", 257, 1}}) {
    for (const char* first : {"n", "300"}) {
      const std::string text = absl::StrCat("x = f32[", first, ",", length, "]; y = ", node);
      const Graph graph = ParseGraph(text).value();
      for (const Tensor& whole : {rows, columns})
        EXPECT_EQ(CopiesInRun(graph, {Part(Part(whole, 0, 300), 1, length)}), copies) << text;
    }
  }
}

TEST(Views, FollowAReshapeThatSplitsAnAxis) {
  const Graph graph =
      ParseGraph("x = f32[300,400]; r = reshape(x) shape=[300,4,100]; y = reduce_sum(r) axes=[1]")
          .value();
  EXPECT_EQ(CopiesInRun(graph, {Part(Filled({300, 900}), 1, 400)}), 0);
}

TEST(Views, OfOneKernelMayLieInDifferentWays) {
  const Graph graph = ParseGraph("a = f32[n,m]; b = f32[n,m]; y = sub(a, b)").value();
  const Tensor dense = Filled({300, 400});
  const Tensor sliced = Part(Filled({300, 900}), 1, 400);
  const Tensor transposed = Filled({300, 400}, Layout::kColumnMajor);
  EXPECT_EQ(CopiesInRun(graph, {dense, sliced}), 0);
  EXPECT_EQ(CopiesInRun(graph, {transposed, transposed}), 0);
  EXPECT_EQ(CopiesInRun(graph, {transposed, sliced}), 1);
  EXPECT_EQ(CopiesInRun(graph, {dense, transposed}), 1);
}

TEST(Views, LeaveNoTraceInTheNextRun) {
  const Graph graph = ParseGraph("x = f32[n,m]; y = reduce_sum(x) axes=[1]").value();
  const auto program = CompileAndLoad(graph, {}).value();
  const auto context = Context::Create(program).value();
  const Tensor whole = Filled({300, 900});
  for (const Tensor& x : {Part(whole, 1, 400), Part(whole, 1, 200, 4), Filled({300, 400}),
                          Filled({300, 400}, Layout::kColumnMajor), Filled({300, 400})}) {
    const Tensor y = program->AllocateOutputs({x}).value().front();
    ASSERT_EQ(context->Run({x}, {y}), absl::OkStatus());
    EXPECT_EQ(FindMismatch(References(graph, {x}).value().front(), y), "");
  }
}

}  // namespace
}  // namespace smelt
