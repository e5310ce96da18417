// How many kernels a graph becomes, and what it stores between them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "compiler/compile.h"
#include "runtime/program.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

using testing::HasSubstr;

struct Fused {
  size_t kernels;
  double temp_bytes;
  double input_bytes;
};

Fused Measure(const Graph& graph, int64_t n) {
  const Plan plan = Compile(graph).value();
  SymbolValues symbols;
  symbols.Set("n", n);
  Fused fused{plan.calls.size(), static_cast<double>(TempBytes(plan, symbols, 2).value()), 0};
  for (const Port& input : plan.signature.inputs)
    fused.input_bytes += static_cast<double>(symbols.Evaluate(ByteSize(input.type)).value());
  return fused;
}

std::string KernelsOf(const std::string& text) {
  return CompileToText(ParseGraph(text).value(), {}, CompileStage::kKernels).value();
}

struct Case {
  const char* name;
  int64_t n;
  size_t kernels;
  const char* text;

  friend void PrintTo(const Case& own, std::ostream* out) { *out << own.name; }
};

TEST(Fusion, StepsOfAStencilAreNotRecomputed) {
  std::string text = "x0 = f32[n,1024]";
  for (int step = 0; step < 8; ++step) {
    text += absl::Substitute(
        "; a$0 = slice(x$0) axis=0 start=1; b$0 = slice(x$0) axis=0 stop=1; l$0 = concat(a$0, b$0) "
        "axis=0"
        "; c$0 = slice(x$0) axis=0 start=-1; d$0 = slice(x$0) axis=0 stop=-1; r$0 = concat(c$0, "
        "d$0) axis=0"
        "; s$0 = add(l$0, r$0); x$1 = sub(s$0, x$0)",
        step, step + 1);
  }
  EXPECT_EQ(Measure(ParseGraph(text).value(), 1024).kernels, 8);
}

TEST(Fusion, StepsOfAStencilWithPadsAreNotRecomputed) {
  std::string text = "x0 = f32[n,n]";
  for (int step = 0; step < 8; ++step) {
    text += absl::Substitute(
        "; a$0 = pad(x$0) before=[1,0] after=[0,0] mode=wrap; u$0 = slice(a$0) axis=0 stop=-1"
        "; b$0 = pad(x$0) before=[0,1] after=[0,0] mode=wrap; l$0 = slice(b$0) axis=1 stop=-1"
        "; s$0 = add(u$0, l$0); x$1 = sub(s$0, x$0)",
        step, step + 1);
  }
  const Graph graph = ParseGraph(text).value();
  EXPECT_GE(Measure(graph, 1024).kernels, 4);
  // No padded value is stored.
  EXPECT_THAT(KernelsOf(text), testing::Not(HasSubstr("< n + 1")));
}

TEST(Fusion, ANormalisationOfInterleavedChannelsIsOneKernelOnlyIfItHasManyTiles) {
  const auto kernels = [](const std::string& shape) {
    return Measure(ParseGraph("x = f32" + shape +
                              "; m = reduce_mean(x) axes=[0,2] keep_dims=true; y = sub(x, m)")
                       .value(),
                   1)
        .kernels;
  };
  EXPECT_EQ(kernels("[28532,32,8]"), 2);
  EXPECT_EQ(kernels("[4096,256,4]"), 2);
  EXPECT_EQ(kernels("[256,512,49]"), 1);
}

TEST(Fusion, AFixedListOfIndicesIsNotLoadedUnlessOneIsOutOfRange) {
  const auto kernel = [](const std::string& list) {
    return KernelsOf("x = f32[n,4]; y = gather(x, i64[3]{" + list + "}) axis=1");
  };
  EXPECT_THAT(kernel("2,1,0"), testing::Not(HasSubstr("index below")));
  EXPECT_THAT(kernel("3,0,1"), testing::Not(HasSubstr("index below")));
  EXPECT_THAT(kernel("2,3,4"), HasSubstr("index below"));
}

TEST(Fusion, ACostlyPartOfAConcatIsComputedOnlyForItsOwnElements) {
  const auto kernels = [](const std::string& op) {
    return Measure(ParseGraph("x = f32[n,64]; z = f32[n,8]; a = " + op +
                              "(z); y = concat(x, a, x) axis=1")
                       .value(),
                   1000)
        .kernels;
  };
  EXPECT_EQ(kernels("neg"), 1);
  EXPECT_EQ(kernels("sin"), 2);
}

TEST(Fusion, ATransposingStoreLeavesLongRowSumsAlone) {
  const auto kernels = [](const std::string& columns) {
    const std::string text =
        "x = f32[n," + columns +
        "]; s = reduce_sum(x) axes=[1]; t = transpose(x) perm=[1,0]; return s t";
    return Measure(ParseGraph(text).value(), 3000).kernels;
  };
  EXPECT_EQ(kernels("3000"), 2);
  EXPECT_EQ(kernels("20"), 1);
}

TEST(Fusion, AReductionGetsLargeOperandsOfTwoOrdersThroughATransposingKernel) {
  const auto kernels = [](const std::string& x, const std::string& w) {
    return Measure(ParseGraph("x = f32" + x + "; w = f32" + w +
                              "; t = transpose(w); d = sub(x, t); y = reduce_max(d)")
                       .value(),
                   0)
        .kernels;
  };
  EXPECT_EQ(kernels("[500,600]", "[600,500]"), 2);
  EXPECT_EQ(kernels("[50,60]", "[60,50]"), 1);
  EXPECT_EQ(kernels("[50000,3]", "[3,50000]"), 1);
}

TEST(Fusion, AColumnSumLeavesShortRowsTheirLanes) {
  const std::string rest = "; y = softmax(x); c = reduce_sum(y) axes=[0]; return y c";
  EXPECT_THAT(KernelsOf("x = f32[200000,3]" + rest), testing::Not(HasSubstr("over rows")));
  EXPECT_THAT(KernelsOf("x = f32[200000,500]" + rest), HasSubstr("over rows"));
}

TEST(Fusion, AProductDoesNotBecomeASumOfManyColumns) {
  EXPECT_THAT(
      KernelsOf(
          "t = f32[512,1797]; i = i64[4,395]; w = f32[5,395]; g = gather(t, i); y = matmul(w, g)"),
      testing::Not(HasSubstr("over rows")));
}

TEST(Fusion, AFloatTotalOfSymbolicRowsLeavesThemTheirVariants) {
  const auto kernels = [](const std::string& columns) {
    const std::string text =
        "x = f32[50000," + columns + "]; m = reduce_min(x) axes=[1]; y = reduce_sum(m)";
    return Measure(ParseGraph(text).value(), 2).kernels;
  };
  EXPECT_EQ(kernels("n"), 2);
  EXPECT_EQ(kernels("100"), 1);
}

TEST(Fusion, AJoinThatGainsLittleWaitsForATypicalSize) {
  // Keeping the scaled weights would make their rows those of the product's kernel.
  Graph graph = ParseGraph(
                    "x = f32[4,t]; q = u8[n,4]; s = f32[n,1]; f = cast(q) dtype=f32; c = sub(f, "
                    "128); w = mul(c, s); y = matmul(w, x)")
                    .value();
  const auto kernels = [&] { return CompileToText(graph, {}, CompileStage::kKernels).value(); };
  EXPECT_THAT(kernels(), HasSubstr("if a symbolic size turned out small"));
  graph.typical_sizes = {{"t", 256}, {"n", 256}};
  EXPECT_THAT(kernels(), testing::Not(HasSubstr("kernel 1")));
}

TEST(Fusion, ASymbolicNumberOfFixedRowsIsNoRisk) {
  EXPECT_THAT(
      KernelsOf("x = f32[n,128]; q = f32[128]; p = mul(x, q); d = reduce_sum(p) axes=[1]; s = "
                "mul(x, x); l = reduce_sum(s) axes=[1]; "
                "r = rsqrt(l); c = mul(d, r); i = argmax(c); m = reduce_max(c); return i m"),
      testing::Not(HasSubstr("kernel 1")));
}

TEST(Fusion, RowsOfAnyLengthAreStillReadOnce) {
  for (const char* nodes : {"y = softmax(x)", "g = f32[n]; b = f32[n]; y = layer_norm(x, g, b)"})
    EXPECT_THAT(KernelsOf(std::string("x = f32[m,n]; ") + nodes),
                testing::Not(HasSubstr("kernel 1")))
        << nodes;
}

// A few long rows would run on one thread.
TEST(Fusion, RowsAndColumnsShareAPassOnlyIfASizeIsKnown) {
  for (const char* nodes : {"r = reduce_sum(x) axes=[1]; c = reduce_sum(x) axes=[0]; return r c",
                            "w = f32[n]; l = f32[m]; s = matmul(x, w); p = sigmoid(s); e = sub(p, "
                            "l); y = matmul(e, x)"}) {
    Graph graph = ParseGraph(std::string("x = f32[m,n]; ") + nodes).value();
    const auto kernels = [&] { return CompileToText(graph, {}, CompileStage::kKernels).value(); };
    EXPECT_THAT(kernels(), HasSubstr("kernel 1")) << nodes;
    graph.typical_sizes["n"] = 100;
    EXPECT_THAT(kernels(), testing::Not(HasSubstr("kernel 1"))) << nodes;
  }
}

TEST(Fusion, AValueOfManyLoadsIsKeptBelowAGatherOfLanes) {
  const auto keeps = [](const std::string& value, const std::string& axis) {
    return absl::StrContains(
        KernelsOf("a = f32[500,500]; b = f32[500,500]; c = f32[500,500]; d = f32[500,500]; "
                  "e = f32[500,500]; i = i64[500]; p = add(a, b); q = add(p, c); r = add(q, d); "
                  "s = add(r, e); y = gather(" +
                  value + ", i) axis=" + axis),
        "row0");
  };
  EXPECT_TRUE(keeps("s", "1"));
  EXPECT_FALSE(keeps("p", "1"));
  EXPECT_FALSE(keeps("s", "0"));
}

TEST(Fusion, AValueOfManyLoadsIsStoredBelowAWindow) {
  const auto kernels = [](const std::string& value) {
    return Measure(ParseGraph("a = f32[n,1000]; b = f32[n,1000]; v = " + value +
                              "; w = window(v) axes=[0] sizes=[5]; y = reduce_max(w) axes=[2]")
                       .value(),
                   3000)
        .kernels;
  };
  EXPECT_EQ(kernels("concat(a, b) axis=0"), 2);
  EXPECT_EQ(kernels("add(a, b)"), 1);
}

TEST(Fusion, TheSidesOfABoxStayApartOverAFewChannels) {
  EXPECT_THAT(KernelsOf("x = f32[1000,1000,3]; w = window(x) axes=[0,1] sizes=[7,7]; y = "
                        "reduce_sum(w) axes=[3,4]"),
              HasSubstr("could no longer share a vector"));
}

TEST(Fusion, AScanThatASoftmaxReadsIsComputedOnce) {
  const std::string kernels = KernelsOf("x = f32[n,100]; s = scan_sum(x) axis=1; y = softmax(s)");
  EXPECT_THAT(kernels, HasSubstr("running sum"));
  EXPECT_EQ(kernels.find("running sum"), kernels.rfind("running sum"));
}

TEST(Fusion, SingleElementsAreGatheredOnceForAllStages) {
  const auto keeps_row = [](const std::string& axis) {
    return absl::StrContains(KernelsOf("x = f32[512,512]; i = i64[512]; g = gather(x, i) axis=" +
                                       axis + "; y = log_softmax(g)"),
                             "row0");
  };
  EXPECT_TRUE(keeps_row("1"));
  EXPECT_FALSE(keeps_row("0"));
}

TEST(Fusion, ATypicalSizeOfFewLongRowsLetsThreadsShareThem) {
  Graph graph = ParseGraph("x = f32[n,1000000]; y = softmax(x)").value();
  EXPECT_EQ(Measure(graph, 1).kernels, 1);
  graph.typical_sizes["n"] = 1;
  const Plan plan = Compile(graph).value();
  EXPECT_THAT(plan.calls.front().variants.back().schedule, HasSubstr("in chunks"));
  EXPECT_GT(plan.calls.size(), 1);
}

TEST(Fusion, AContiguousSumDoesNotBecomeAScalarColumnReduction) {
  const Graph graph =
      ParseGraph("x = f32[64]; w = f32[10,64]; e = exp(x); y = matmul(w, e)").value();
  const Plan plan = Compile(graph).value();
  EXPECT_THAT(plan.calls.back().variants.back().schedule, HasSubstr("[64] in"));
}

TEST(Fusion, AProductLeavesRowsThatAreNoWiderThanItsTermsToAnotherKernel) {
  const std::string product = "a = f32[n,64]; b = f32[64,64]; p = matmul(a, b); r = relu(p)";
  EXPECT_EQ(Measure(ParseGraph(product).value(), 1).kernels, 1);
  EXPECT_THAT(KernelsOf(product + "; y = softmax(r)"), HasSubstr("a product of matrices"));
}

TEST(Fusion, AProductOfManyTermsStaysAloneSoThatThreadsShareThem) {
  const auto kernels = [](const std::string& sides, const std::string& user) {
    return Measure(ParseGraph(sides + "; p = matmul(a, b); y = " + user).value(), 7).kernels;
  };
  // Its results could take more memory than its sides.
  EXPECT_EQ(kernels("a = f32[n,43008]; b = f32[43008,n]", "argmax(p) axis=1"), 1);
  EXPECT_EQ(kernels("a = f32[12,11101]; b = f32[11101,9]", "argmax(p) axis=1"), 2);
  EXPECT_EQ(kernels("a = f32[n,2048]; b = f32[2048,9]", "argmax(p) axis=1"), 1);
}

// As in a transformer that puts its tokens first. The batch may be 1.
TEST(Fusion, AProductTakesAFixedAxisForItsRowsBeforeASymbolicOne) {
  const std::string product =
      "x = f32[n,32,256]; w = f32[256,1024]; t = transpose(x) perm=[1,0,2]; p = matmul(t, w)";
  for (const std::string rest : {"", "; r = relu(p); v = f32[1024,256]; y = matmul(r, v)"}) {
    const Plan plan = Compile(ParseGraph(product + rest).value()).value();
    EXPECT_THAT(plan.calls.front().variants.back().schedule, HasSubstr("[n]; [32], tiles")) << rest;
  }
}

TEST(Fusion, AProductFollowsItsSidesRatherThanItsResult) {
  Graph graph = ParseGraph("w = f64[k,1216]; x = f64[b,1216,n]; y = matmul(w, x)").value();
  graph.outputs.front().layout = Layout::kColumnMajor;
  EXPECT_THAT(Compile(graph).value().calls.front().variants.back().schedule,
              testing::StartsWith("[b];"));
}

TEST(Fusion, AttentionIsOneKernelWhoseMemoryIsLinearInTheLength) {
  const std::string scores =
      "q = f32[2,n,64]; k = f32[2,n,64]; v = f32[2,n,64]; t = transpose(k) perm=[0,2,1]; r = "
      "matmul(q, t); s = mul(r, 0.125); "
      "i = iota() dtype=f32 shape=[n,1]; j = iota() dtype=f32 shape=[n]; m = ge(i, j); ";
  const char* const spelt_out =
      "h = reduce_max(s) axes=[2] keep_dims=true; d = sub(s, h); e = exp(d); "
      "z = reduce_sum(e) axes=[2] keep_dims=true; p = div(e, z)";
  for (const char* weights :
       {"p = softmax(s)", "g = sub(i, j); a = abs(g); b = log1p(a); w = sub(s, b); p = softmax(w)",
        "p = softmax(s, m)", "w = where(m, s, -inf); p = softmax(w)",
        "b = f32[2,1,n]; w = add(s, b); p = softmax(w)",
        "g = sub(j, i); b = mul(g, 0.01); w = add(s, b); p = softmax(w, m)", spelt_out}) {
    const Graph graph = ParseGraph(scores + weights + "; y = matmul(p, v)").value();
    const Fused fused = Measure(graph, 40000);
    EXPECT_EQ(fused.kernels, 1) << weights;
    EXPECT_LT(fused.temp_bytes, 0.01 * 2 * 40000 * 40000 * sizeof(float)) << weights;
    EXPECT_LT(Measure(graph, 80000).temp_bytes, 2.01 * fused.temp_bytes) << weights;
  }
}

TEST(Fusion, AttentionOfAFixedLengthIsOneKernelHoweverNarrowItsHeads) {
  const Graph graph = ParseGraph(
                          "q = f32[8000,8]; k = f32[8,8000]; v = f32[8000,3]; s = matmul(q, k); p "
                          "= softmax(s); y = matmul(p, v)")
                          .value();
  EXPECT_EQ(Measure(graph, 1).kernels, 1);
}

TEST(Fusion, ACrossEntropyStoresNoLogits) {
  const Graph graph = ParseGraph(
                          "x = f32[n,768]; w = f32[768,50000]; i = i64[n,1]; s = matmul(x, w); l = "
                          "log_softmax(s); p = take_along_axis(l, i) axis=1; y = reduce_mean(p)")
                          .value();
  EXPECT_LT(Measure(graph, 4096).temp_bytes, 0.05 * 4096 * 50000 * sizeof(float));
}

TEST(Fusion, ADeepProductKeepsFewPartialResults) {
  for (const char* text : {"x = f32[n,512]; d = f32[n,512]; t = transpose(x); y = matmul(t, d)",
                           "x = f32[n,128]; t = transpose(x); y = matmul(t, x)"})
    EXPECT_LT(Measure(ParseGraph(text).value(), 10'000'000).temp_bytes, 20e6) << text;
}

// Each layer also has a temporary that waits for no earlier layer.
TEST(Fusion, TheArenaDoesNotGrowWithDepth) {
  const auto bytes = [](int layers) {
    std::string text = "x0 = f32[n,384]; u = f32[384,1536]; d = f32[1536,384]";
    for (int i = 0; i < layers; ++i) {
      absl::StrAppend(&text,
                      absl::Substitute("; v$0 = f32[384,1536]; c$0 = matmul(x0, v$0); h$0 = "
                                       "matmul(x$0, u); g$0 = add(h$0, c$0); o$0 = matmul(g$0, "
                                       "d); m$0 = reduce_mean(o$0) axes=[0]; x$1 = sub(o$0, m$0)",
                                       i, i + 1));
    }
    return Measure(ParseGraph(text).value(), 10000).temp_bytes;
  };
  EXPECT_LT(bytes(12), 1.05 * bytes(3));
}

class Fuses : public testing::TestWithParam<Case> {};

TEST_P(Fuses, IntoFewKernelsThatStoreLittle) {
  const Fused fused = Measure(ParseGraph(GetParam().text).value(), GetParam().n);
  EXPECT_EQ(fused.kernels, GetParam().kernels) << KernelsOf(GetParam().text);
  EXPECT_LT(fused.temp_bytes, 0.05 * fused.input_bytes);
}

INSTANTIATE_TEST_SUITE_P(
    Graphs, Fuses,
    testing::Values(
        Case{"ChainedSums", 32, 1,
             "x = f32[n,64,64,64]; a = reduce_sum(x) axes=[0]; b = reduce_sum(a) axes=[1]; c = "
             "reduce_sum(b) axes=[1]"},
        Case{"SiblingStatistics", 32, 1,
             "x = f32[n,64,56,56]; m = reduce_mean(x) axes=[0,2,3]; v = reduce_variance(x) "
             "axes=[0,2,3]; return m v"},
        Case{"FiveStatisticsOfNarrowTable", 1000000, 1,
             "x = f32[n,12]; a = reduce_min(x) axes=[0]; b = reduce_max(x) axes=[0]; c = "
             "reduce_mean(x) axes=[0];"
             "d = reduce_variance(x) axes=[0]; e = argmax(x) axis=0; return a b c d e"},
        Case{"NearestNeighbours", 1000000, 1,
             "q = f32[100,64]; d = f32[n,64]; t = transpose(d); s = matmul(q, t); y = argmax(s) "
             "axis=1"},
        Case{"LogSumExpOfLogits", 50000, 1,
             "x = f32[n,768]; w = f32[768,30000]; s = matmul(x, w); y = reduce_logsumexp(s) "
             "axes=[1]"},
        Case{"ProductOfCentredData", 1000000, 1,
             "x = f32[n,32]; m = f32[32]; s = f32[32]; d = sub(x, m); c = mul(d, s); t = "
             "transpose(c); y = matmul(t, c)"},
        Case{"Softmax", 4096, 1, "x = f32[n,1024]; y = softmax(x)"},
        Case{
            "SoftmaxFromPrimitives", 4096, 1,
            "x = f32[n,1024]; m = reduce_max(x) axes=[1] keep_dims=true; d = sub(x, m); e = exp(d);"
            "s = reduce_sum(e) axes=[1] keep_dims=true; y = div(e, s)"},
        Case{"ResidualLayerNorm", 4096, 1,
             "x = f32[n,768]; r = f32[n,768]; s = f32[768]; b = f32[768]; a = add(x, r); y = "
             "layer_norm(a, s, b)"},
        Case{"NearestCentroid", 20000, 1,
             "p = f32[n,32]; c = f32[64,32]; u = unsqueeze(p) axes=[1]; d = sub(u, c); q = mul(d, "
             "d); s = reduce_sum(q) axes=[2]; y = argmin(s) axis=1"},
        Case{"RowsAndColumns", 4096, 1,
             "x = f32[n,768]; r = reduce_sum(x) axes=[1]; c = reduce_sum(x) axes=[0]; return r c"},
        Case{"GatherThenMean", 4096, 1,
             "t = f32[1000,256]; i = i32[n,50]; g = gather(t, i); y = reduce_mean(g) axes=[1]"},
        Case{"Views", 512, 1,
             "a = f32[n,300]; b = f32[200,n]; t = transpose(b) perm=[1,0]; c = concat(a, t) "
             "axis=1; s = slice(c) axis=1 step=2; y = reduce_max(s) axes=[1]"},
        Case{"LayerNormGradient", 4096, 1,
             "x = f32[n,768]; s = f32[768]; b = f32[768]; dy = f32[n,768]; y = layer_norm(x, s, b);"
             "dx = grad(y, x, dy); ds = grad(y, s, dy); db = grad(y, b, dy); return y dx ds db"},
        Case{"CrossEntropyGradient", 512, 2,
             "x = f32[n,8192]; t = f32[n,8192]; l = log_softmax(x); p = mul(l, t); s = "
             "reduce_sum(p) axes=[1];"
             "m = reduce_mean(s); loss = neg(m); dx = grad(loss, x); return loss dx"}),
    testing::PrintToStringParamName());

TEST(Fusion, CostlyWorkOnThinTensorIsNotRepeatedAcrossBroadcast) {
  const std::string kernels =
      KernelsOf("x = f32[n,512]; w = f32[512]; a = exp(w); b = tanh(a); y = mul(x, b)");
  const size_t second = kernels.find("kernel 1");
  ASSERT_NE(second, std::string::npos) << kernels;
  EXPECT_THAT(kernels.substr(second), testing::Not(HasSubstr("tanh")));
}

TEST(Fusion, AScalarDoesNotKeepThreadsFromTheRowsBeneathIt) {
  for (const std::string statistic : {"x = f32[n,12]; v = reduce_variance(x) axes=[0]",
                                      "x = f32[30000,768]; v = reduce_variance(x) axes=[0]",
                                      "x = f32[4,n]; v = reduce_variance(x) axes=[1]"}) {
    for (const Device device : {Device::kCpu, Device::kCuda}) {
      const auto first_schedule = [&](const std::string& text) {
        const Plan plan = Compile(ParseGraph(text).value(), {.device = device}).value();
        return plan.calls.front().variants.back().schedule;
      };
      EXPECT_EQ(first_schedule(statistic + "; y = reduce_sum(v)"), first_schedule(statistic));
    }
  }
}

TEST(Fusion, StagesNestAsDeepAsAChainOfReductions) {
  EXPECT_THAT(KernelsOf("x = f32[n,9,8,7,60]; a = reduce_sum(x) axes=[4]; b = reduce_max(a) "
                        "axes=[3]; c = reduce_mean(b) axes=[2]; y = argmin(c) axis=1"),
              HasSubstr("\n          for i4 < 60:\n"));
}

TEST(Fusion, AnArgmaxGivesTheMaximumToo) {
  const std::string kernels =
      KernelsOf("x = f32[n,99]; m = reduce_max(x) axes=[1]; a = argmax(x) axis=1; return m a");
  EXPECT_THAT(kernels, HasSubstr("f32 = result0.1"));
  EXPECT_THAT(kernels, testing::Not(HasSubstr("reduce_max")));
}

TEST(Fusion, SaysWhyAValueIsStored) {
  EXPECT_THAT(KernelsOf("x = f32[4096,4096]; m = reduce_mean(x); y = sub(x, m)"),
              HasSubstr("for \"m\", is read back from memory: "));
}

TEST(Fusion, AStoredValueKeepsTheOrderOfItsOperand) {
  const auto kernels = [](const std::string& rest) {
    Graph graph = ParseGraph("x = f32[300,200,100]; s = sin(x); e = tan(s); " + rest).value();
    graph.inputs.front().layout = Layout::kColumnMajor;
    return CompileToText(graph, {}, CompileStage::kKernels).value();
  };
  const std::string column_major = "buffer2[4*i0 + 1200*i1 + 240000*i2] =";
  EXPECT_THAT(kernels("m = reduce_mean(e); d = sub(e, m); y = reduce_max(d)"),
              HasSubstr(column_major));
  // Merging its axes would then take a copy.
  EXPECT_THAT(kernels("m = reduce_mean(e); r = reshape(e) shape=[60000,100]; y = sub(r, m)"),
              testing::Not(HasSubstr(column_major)));
}

TEST(Fusion, AScanIsStoredForAReductionThatMergesSlowly) {
  const auto kernels = [](const std::string& length, const std::string& reduction) {
    return Measure(ParseGraph(absl::StrCat("x = f32[n,", length, "]; s = scan_sum(x) axis=1; y = ",
                                           reduction, "(s) axes=[1]"))
                       .value(),
                   1000)
        .kernels;
  };
  EXPECT_EQ(kernels("n", "reduce_sum"), 2);
  EXPECT_EQ(kernels("n", "reduce_max"), 1);
  EXPECT_EQ(kernels("500", "reduce_sum"), 1);
  EXPECT_EQ(kernels("n", "reduce_variance"), 2);
  EXPECT_EQ(kernels("500", "reduce_variance"), 1);
  EXPECT_EQ(kernels("500", "reduce_logsumexp"), 2);
  EXPECT_EQ(kernels("4", "reduce_logsumexp"), 1);
  Graph long_lines =
      ParseGraph("x = f32[n,n]; s = scan_sum(x) axis=1; y = reduce_variance(s) axes=[1]").value();
  long_lines.typical_sizes["n"] = 1000;
  EXPECT_EQ(Measure(long_lines, 1000).kernels, 1);
  const Graph columns =
      ParseGraph("x = f32[n,n]; s = scan_sum(x) axis=0; y = reduce_variance(s) axes=[0]").value();
  EXPECT_EQ(Measure(columns, 1000).kernels, 1);
}

TEST(Fusion, EmptyOutputNeedsNoKernel) {
  Graph graph = ParseGraph("x = f32[n,0,9]; return x").value();
  graph.outputs.front().layout = Layout::kColumnMajor;
  EXPECT_EQ(Measure(graph, 5).kernels, 0);
}

TEST(Fusion, LongChainOfDifferencesKeepsASimpleShape) {
  std::string text = "x0 = f32[n]";
  for (int i = 0; i < 16; ++i) {
    absl::StrAppend(&text, "; a", i, " = slice(x", i, ") start=1; b", i, " = slice(x", i,
                    ") stop=-1; x", i + 1, " = sub(a", i, ", b", i, ")");
  }
  const Plan plan = Compile(ParseGraph(text).value()).value();
  EXPECT_EQ(ToString(plan.signature.outputs.front().type), "f32[max(n - 16, 0)]");
}

Graph WithAlias(const std::string& text) {
  Graph graph = ParseGraph(text).value();
  graph.outputs.front().alias = 0;
  return graph;
}

TEST(InPlace, ElementwiseUpdateMakesNoCopy) {
  const Fused fused =
      Measure(WithAlias("w = f32[n]; g = f32[n]; s = mul(g, 0.1); y = sub(w, s)"), 1 << 20);
  EXPECT_EQ(fused.kernels, 1);
  EXPECT_EQ(fused.temp_bytes, 0);
}

TEST(InPlace, UpdateThatMovesElementsGoesThroughACopy) {
  const Fused fused = Measure(WithAlias("x = f32[n,n]; y = transpose(x) perm=[1,0]"), 1000);
  EXPECT_EQ(fused.kernels, 2);
  EXPECT_GE(fused.temp_bytes, fused.input_bytes);
}

TEST(Arena, TemporariesOfAChainShareSlots) {
  std::string text = "x0 = f32[n,n]";
  for (int i = 0; i < 8; ++i)
    text += absl::StrCat("; x", i + 1, " = softmax(x", i, ") axis=", i % 2);
  const Fused fused = Measure(ParseGraph(text).value(), 2048);
  EXPECT_GE(fused.kernels, 4);
  EXPECT_LT(fused.temp_bytes, 3.2 * fused.input_bytes);
}

}  // namespace
}  // namespace smelt
