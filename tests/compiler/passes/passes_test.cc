#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/passes/pipeline.h"
#include "ir/interpreter/interpreter.h"
#include "ir/printer.h"
#include "ir/shapes/inference.h"
#include "ir/tolerance/reference.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"
#include "tests/support/random_graph.h"

namespace smelt {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Cases = std::initializer_list<std::pair<const char*, const char*>>;

Graph Optimised(const std::string& text) {
  return RunGraphPasses(ParseGraph(text).value(), {}).value();
}

void ExpectFormulae(const std::string& inputs, Cases cases) {
  for (const auto& [text, formulae] : cases) {
    EXPECT_EQ(OutputFormulae(Optimised(inputs + ";" + text)), formulae) << text;
  }
}

int64_t Count(const Graph& graph, Op op) { return std::ranges::count(graph.nodes, op, &Node::op); }

// How many nodes of this op are as large as the first input.
int64_t CountFullSize(const Graph& graph, Op op) {
  return std::ranges::count_if(graph.nodes, [&](const Node& node) {
    return node.op == op && node.type.shape == graph[0].type.shape;
  });
}

int64_t CountReductions(const Graph& graph) {
  return std::ranges::count(graph.nodes, OpKind::kReduce,
                            [](const Node& n) { return n.op.kind(); });
}

TEST(Simplify, SharesEqualNodesAndKeepsTheirNames) {
  const Graph graph = Optimised("x = f32[n]; a = exp(x); b = exp(x); dead = sin(a); y = add(a, b)");
  ASSERT_EQ(graph.size(), 3) << ToString(graph);
  EXPECT_EQ(graph[1].origin.name, "a");
  EXPECT_THAT(graph[1].origin.absorbed, ElementsAre("b"));
}

TEST(Simplify, FoldsOnlyWhatIsExactAndSmall) {
  ExpectFormulae("x = f32[n,3]", {
                                     {"c = div(1, 4); y = add(x, c)", "add(x, 0.25)"},
                                     {"y = mul(f32[2]{1,2}, 3)", "[3,6]"},
                                     {"y = add(x, f32[3]{2,2,2})", "add(x, 2)"},
                                     {"y = exp(1)", "exp(1)"},
                                     {"y = dim(x) axis=1", "3"},
                                     {"y = gather(f32[2]{1,2}, 2)", "gather([1,2], 2 axis=0)"},
                                     {"y = sub(i8[9,1]{1,2,3,4,5,6,7,8,9}, i8[8]{1,2,3,4,5,6,7,8})",
                                      "sub([1,2,3,4,5,6,7,8,9], [1,2,3,4,5,6,7,8])"},
                                 });
}

TEST(Simplify, DropsOnlyTrueIdentities) {
  ExpectFormulae(
      "x = f32[n]; h = f16[n]; i = i32[n]",
      {
          {"a = mul(1, x); b = sub(a, 0); y = stop_gradient(b)", "x"},
          {"a = neg(x); b = neg(a); y = cast(b) dtype=f32", "x"},
          {"a = add(x, 0); b = add(i, 0); return a b", "add(x, 0); i"},
          {"y = mul(x, 0)", "mul(x, 0)"},
          {"a = cast(x) dtype=f16; y = cast(a) dtype=f32", "cast(cast(x dtype=f16) dtype=f32)"},
          {"a = div(x, 8); b = div(x, 3); c = div(i, 8); return a b c",
           "mul(x, 0.125); div(x, 3); div(i, 8)"},
          {"y = div(h, 5.9604645e-8)", "div(h, 6e-08)"},
          {"a = pow(h, 2); b = pow(h, 3); return a b", "mul(h, h); pow(h, 3)"},
      });
}

TEST(Simplify, MovesBroadcastsPastElementwiseNodesAndViews) {
  ExpectFormulae(
      "x = f32[4]; b = broadcast_to(x) shape=[3,4]",
      {
          {"y = exp(b)", "broadcast_to(exp(x) shape=[3,4])"},
          {"y = transpose(b)", "broadcast_to(reshape(x shape=[4,1]) shape=[4,3])"},
          {"y = slice(b) stop=2", "broadcast_to(x shape=[2,4])"},
          {"y = reshape(b) shape=[12]", "reshape(broadcast_to(x shape=[3,4]) shape=[12])"},
      });
}

TEST(Simplify, ComposesViews) {
  ExpectFormulae(
      "x = f32[2,3,4]",
      {
          {"a = transpose(x); y = transpose(a)", "x"},
          {"a = transpose(x) perm=[1,0,2]; y = transpose(a) perm=[0,2,1]",
           "transpose(x perm=[1,2,0])"},
          {"a = reshape(x) shape=[24]; y = reshape(a) shape=[6,4]", "reshape(x shape=[6,4])"},
          {"e = slice(x) stop=0; y = concat(e, x)", "x"},
      });
}

TEST(Simplify, ReplacesEmptyWorkByConstants) {
  ExpectFormulae("x = f32[n,0]", {
                                     {"y = exp(x)", "broadcast_to(0 shape=[n,0])"},
                                     {"y = reduce_prod(x) axes=[1]", "broadcast_to(1 shape=[n])"},
                                 });
}

TEST(MergeReductions, MergesThoseThatCompose) {
  ExpectFormulae(
      "x = f32[2,3,4,5]; h = f16[2,3]; m = bool[5]",
      {
          {"a = reduce_sum(x) axes=[0]; y = reduce_sum(a) axes=[1]", "reduce_sum(x axes=[0,2])"},
          {"a = reduce_sum(x, m) axes=[3] accumulate=f64; y = reduce_sum(a) axes=[0]",
           "reduce_sum(x, m axes=[0,3] accumulate=f64)"},
          {"a = reduce_mean(x) axes=[1] keep_dims=true; b = reduce_mean(a) axes=[0];"
           "y = reduce_mean(b) axes=[2]",
           "reshape(reduce_mean(x axes=[0,1,3]) shape=[1,4])"},
          {"a = reduce_prod(x) axes=[2]; y = reduce_prod(a)", "reduce_prod(x axes=[0,1,2,3])"},
          {"a = reduce_max(h) axes=[0]; y = reduce_max(a)", "reduce_max(h axes=[0,1])"},
      });
}

TEST(MergeReductions, LeavesTheOthers) {
  for (const char* text : {
           "x = f16[2,3]; a = reduce_sum(x) axes=[0]; y = reduce_sum(a)",
           "x = f32[2,3]; a = reduce_variance(x) axes=[0]; y = reduce_variance(a)",
           "x = f32[2,3]; m = bool[2,3]; a = reduce_mean(x, m) axes=[0]; y = reduce_mean(a)",
           "x = f32[2,3]; m = bool[3]; a = reduce_sum(x) axes=[0]; y = reduce_sum(a, m)",
           "x = f32[2,3]; a = reduce_sum(x) axes=[0]; y = reduce_sum(a); return a y",
       }) {
    EXPECT_EQ(OutputFormulae(Optimised(text)), OutputFormulae(ParseGraph(text).value()));
  }
}

TEST(FixSymbols, SettlesShapesAndGuards) {
  const Graph graph =
      ParseGraph("a = f32[n]; b = f32[m]; s = add(a, b); y = reduce_max(s)").value();
  SymbolValues fixed;
  fixed.Set("n", 4);
  const Graph partly = RunGraphPasses(graph, fixed).value();
  EXPECT_EQ(ToString(partly[0].type), "f32[4]");
  ASSERT_EQ(partly.guards.size(), 1);
  EXPECT_EQ(ConditionText(partly.guards[0]), "4 == m");
  // A symbol never broadcasts, even if it is 1.
  fixed.Set("m", 1);
  EXPECT_THAT(RunGraphPasses(graph, fixed).status().ToString(), HasSubstr("node \"s\" (add)"));
  fixed.Set("m", -1);
  EXPECT_THAT(RunGraphPasses(graph, fixed).status().ToString(), HasSubstr("from 0 up"));
}

TEST(Gradients, OfALayerNormShareOneLeanBackwardPass) {
  const Graph graph = Optimised(R"(
      x = f32[n,768]; scale = f32[768]; bias = f32[768]; dy = f32[n,768]
      y = layer_norm(x, scale, bias)
      dx = grad(y, x, dy); dscale = grad(y, scale, dy); dbias = grad(y, bias, dy)
      return y dx dscale dbias)");
  SCOPED_TRACE(ToString(graph));
  // Two along the rows forwards, two backwards, and two down the columns.
  EXPECT_EQ(CountReductions(graph), 6);
  EXPECT_EQ(CountFullSize(graph, ElementOp::kDiv), 0);
  EXPECT_EQ(Count(graph, OpKind::kBroadcastTo), 0);
}

TEST(Gradients, OfSoftmaxesTakeOneExpAndSkipTheMaximum) {
  for (const char* op : {"softmax", "log_softmax"}) {
    const Graph graph = Optimised(absl::StrCat("x = f32[n,100]; dy = f32[n,100]; y = ", op,
                                               "(x); g = grad(y, x, dy); return y g"));
    SCOPED_TRACE(ToString(graph));
    EXPECT_EQ(CountReductions(graph), 3);
    EXPECT_EQ(Count(graph, ElementOp::kExp), 1);
    EXPECT_EQ(CountFullSize(graph, ElementOp::kDiv), 0);
  }
}

TEST(Gradients, OfOneElementFromEachRowNeedNoScatter) {
  const auto scatters = [](const char* indices) {
    return Count(Optimised(absl::StrCat("x = f32[n,100]; i = ", indices,
                                        "; y = take_along_axis(x, i) axis=1; g = grad(y, x)")),
                 ScatterKind::kAdd);
  };
  EXPECT_EQ(scatters("i64[n,1]"), 0);
  EXPECT_EQ(scatters("i64[n,2]"), 1);
}

TEST(Gradients, OfSlicesAndWindowsNeedNoIndices) {
  for (const char* view : {"slice(x) axis=1 step=3", "window(x) sizes=[7] steps=[3]"}) {
    const Graph graph = Optimised(
        absl::StrCat("x = f32[n,100]; v = ", view, "; y = mul(v, v); g = grad(y, x); return g"));
    EXPECT_EQ(Count(graph, ScatterKind::kAdd) + Count(graph, OpKind::kTakeAlongAxis), 0) << view;
  }
}

TEST(Passes, AnEinsumTakesNoOuterProductThatCostsMoreLater) {
  const Graph graph = Optimised(
      "m = f32[30,30]; t = f32[30,30,30,30]; y = einsum(m, m, t, m, m) "
      "equation=pi,qj,ijkl,rk,sl->pqrs");
  int highest_rank = 0;
  for (const Node& node : graph.nodes) highest_rank = std::max(highest_rank, node.type.rank());
  EXPECT_EQ(highest_rank, 5);
}

TEST(Passes, HandleLongChains) {
  constexpr int kLength = 5000;
  std::string text = "x = f32[n]; v0 = neg(x)";
  for (int i = 1; i <= kLength; ++i) absl::StrAppend(&text, "; v", i, " = sin(v", i - 1, ")");
  absl::StrAppend(&text, "; g = grad(v", kLength, ", x)");
  EXPECT_EQ(Count(Optimised(text), ElementOp::kCos), kLength);
}

// What pipeline.h promises of each node.
void ExpectNormalForm(const Graph& graph, const Node& node) {
  const OpKind kind = node.op.kind();
  EXPECT_TRUE(kind != OpKind::kComposite && kind < OpKind::kGrad) << Name(node.op);
  if (kind == OpKind::kConstant) {
    EXPECT_TRUE(node.attributes.Get<Tensor>(Attr::kValue).HasLayout(Layout::kRowMajor));
    EXPECT_FALSE(node.attributes.Has(Attr::kShape));
  }
  if (kind != OpKind::kInput && ElementCount(node.type.shape) == 0) {
    EXPECT_TRUE(kind == OpKind::kBroadcastTo && graph[node.operands[0]].op == OpKind::kConstant);
  }
  for (const NodeId operand : node.operands) {
    EXPECT_FALSE(kind == OpKind::kElementwise && graph[operand].op == OpKind::kBroadcastTo);
  }
}

TEST(Passes, KeepTheMeaningOfRandomGraphs) {
  for (const uint64_t seed : Seeds(200)) {
    const Example example = RandomExample(GraphFamily::kAny, seed);
    SCOPED_TRACE(ToString(example));
    const SymbolValues fixed = seed % 3 == 0 ? example.sizes() : SymbolValues();
    const absl::StatusOr<Graph> graph = RunGraphPasses(example.graph, fixed);
    ASSERT_TRUE(graph.ok()) << graph.status();
    SCOPED_TRACE(ToString(*graph));
    for (const Node& node : graph->nodes) ExpectNormalForm(*graph, node);
    const auto expected = References(example.graph, example.views());
    const auto actual = Interpret(*graph, example.views());
    ASSERT_TRUE(expected.ok() && actual.ok()) << expected.status() << actual.status();
    for (int i = 0; i < actual->size(); ++i) {
      EXPECT_EQ(FindMismatch((*expected)[i], (*actual)[i]), "") << "output " << i;
    }
  }
}

}  // namespace
}  // namespace smelt
