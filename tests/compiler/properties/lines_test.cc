#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/compile.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/support/graph_text.h"
#include "tests/support/smooth_example.h"

namespace smelt {

// What the kernels with a LineForm fuse with, and what they keep out of memory.
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> SchedulesOf(const std::string& text) {
  std::vector<std::string> schedules;
  const Plan plan = Compile(ParseGraph(text).value(), {}).value();
  for (const Call& call : plan.calls) schedules.push_back(call.variants.front().schedule);
  return schedules;
}

size_t StoredValues(const std::string& text) {
  return Explain(ParseGraph(text).value(), {}).value().stored.size();
}

TEST(Scans, FuseWithProducersConsumersAndEachOther) {
  EXPECT_THAT(SchedulesOf("x = f64[5000,1000]; r = log1p(x); s = scan_sum(r) axis=0; p = "
                          "scan_max(s) axis=0; d = sub(p, s); y = reduce_max(d) axes=[0]"),
              ElementsAre(HasSubstr("a scan of [5000] in tiles")));
  EXPECT_EQ(StoredValues("p = f32[b,n]; u = f32[b,1]; s = scan_sum(p) exclusive=true; t = gt(s, "
                         "u); y = argmax(t) axis=1"),
            0);
}

TEST(Scans, AreCutOnlyIfTheyAreFewAndLong) {
  EXPECT_THAT(SchedulesOf("x = f32[1000000]; y = scan_sum(x)"),
              ElementsAre(HasSubstr("in chunks")));
  EXPECT_THAT(SchedulesOf("x = f32[64,1000000]; y = scan_sum(x)"),
              ElementsAre(Not(HasSubstr("in chunks"))));
}

TEST(Scans, FollowTheirOperandsMemoryAndLeaveTransposingToAnotherKernel) {
  const std::string scan = "x = f32[300,400]; t = transpose(x) perm=[1,0]; s = scan_sum(t) axis=0";
  EXPECT_THAT(SchedulesOf(scan), ElementsAre("a scan of [400]", HasSubstr("rows transposed")));
  EXPECT_THAT(SchedulesOf(scan + "; y = reduce_max(s) axes=[0]"), ElementsAre("a scan of [400]"));
}

TEST(Scans, StoreAsTheyGoOnlyIfLittleIsOutOfPlace) {
  for (const auto& [text, kernels] :
       {std::pair("x = f32[900,130,2]; t = transpose(x) perm=[2,1,0]; s = scan_sum(t) axis=0", 2),
        {"x = f32[3,200,300]; t = transpose(x) perm=[1,2,0]; s = scan_sum(t) axis=0", 2},
        {"x = f32[3,200,300]; t = transpose(x) perm=[1,2,0]; s = scan_sum(t) axis=2", 1},
        {"x = f32[200,300,3]; t = transpose(x) perm=[2,0,1]; s = scan_sum(t) axis=1", 1},
        {"x = f32[90,130,8]; t = transpose(x) perm=[1,0,2]; s = scan_sum(t) axis=0", 1}}) {
    SCOPED_TRACE(text);
    EXPECT_THAT(SchedulesOf(text), testing::SizeIs(kernels));
    const Graph graph = ParseGraph(text).value();
    ExpectRight(graph, CompileAndLoad(graph, {.checked = true}).value());
  }
}

TEST(Scans, OfATinyLengthHaveVariantsWithTheBitsOfALongerLine) {
  const auto program =
      CompileAndLoad(ParseGraph("x = f32[n,c]; y = scan_sum(x) axis=1").value(), {}).value();
  EXPECT_THAT(program->plan().calls.front().variants, testing::SizeIs(9));
  Random random(1);
  const Tensor x = Tensor::Allocate(DType::kF32, {299, 20}).value();
  FillVariously(random, x);
  const Tensor whole = RunFenced(program, {x}).value().front();
  for (int64_t length = 1; length <= 9; ++length) {
    const Tensor start =
        Tensor::WithLayout(SlicedView(x, 1, 0, length, 1), Layout::kRowMajor).value();
    EXPECT_EQ(FindBitMismatch(SlicedView(whole, 1, 0, length, 1),
                              RunFenced(program, {start}, {.edge = Edge::kEnd}).value().front()),
              "")
        << length;
  }
}

TEST(Scans, OfFewColumnsHaveVariantsWithTheBitsOfAWideTable) {
  for (const char* nodes : {"y = scan_sum(x) axis=0", "y = scan_sum(x) axis=0 reverse=true",
                            "s = scan_sum(x) axis=0; y = scan_max(s) axis=0"}) {
    const auto program =
        CompileAndLoad(ParseGraph(absl::StrCat("x = f64[n,c]; ", nodes)).value(), {.checked = true})
            .value();
    EXPECT_THAT(program->plan().calls.front().variants, testing::SizeIs(9));
    Random random(1);
    // Long enough for several chunks.
    const Tensor x = Tensor::Allocate(DType::kF64, {100'001, 9}).value();
    FillSmoothly(random, x);
    const Tensor whole = RunFenced(program, {x}).value().front();
    for (int64_t columns = 1; columns <= 8; ++columns) {
      const Tensor few =
          Tensor::WithLayout(SlicedView(x, 1, 0, columns, 1), Layout::kRowMajor).value();
      EXPECT_EQ(FindBitMismatch(
                    SlicedView(whole, 1, 0, columns, 1),
                    RunFenced(program, {few}, {.threads = 2, .edge = Edge::kEnd}).value().front()),
                "")
          << nodes << columns;
    }
  }
}

TEST(Rankings, OfElementsAlonePlaceNanAndInfinitiesAsWithIndices) {
  // Quotients of small whole numbers include NaN, both infinities and both zeros.
  constexpr const char* kQuotients =
      "a = f32[n,5]; b = f32[n,5]; c = round(a); d = round(b); q = div(c, d); x = cast(q) dtype=";
  for (const std::string& x : {absl::StrCat(kQuotients, "f16"),
                               absl::StrCat(kQuotients, "f32"),
                               absl::StrCat(kQuotients, "f64"),
                               {"x = i8[n,5]"},
                               {"x = u64[n,5]"},
                               {"x = bool[n,5]"}}) {
    for (const char* nodes : {"y = sort(x)", "y = sort(x) descending=true", "y = top_k(x) k=3",
                              "y = top_k(x) k=3 smallest=true", "y = top_k(x) k=3 axis=0"}) {
      const std::string text = absl::StrCat(x, "; ", nodes);
      EXPECT_EQ(FindMiscompile(SmoothExample(ParseGraph(text).value(), 300), {}), "") << text;
    }
  }
}

TEST(Rankings, StoreNoScore) {
  const std::string scores = "x = f32[n,128]; q = f32[128]; s = matmul(x, q); ";
  EXPECT_THAT(SchedulesOf(scores + "v = top_k(s) k=10; i = arg_top_k(s) k=10; return v i"),
              testing::SizeIs(1));
  // A symbolic axis may have fewer than ten, so only the ten are stored.
  for (const char* end : {"stop=10", "start=-10", "stop=-11 step=-1"}) {
    const Explanation explanation =
        Explain(ParseGraph(scores + "o = argsort(s); y = slice(o) " + end).value(), {}).value();
    ASSERT_EQ(explanation.stored.size(), 1) << end;
    EXPECT_EQ(explanation.stored.front().bytes, 80) << end;
  }
}

TEST(Scatters, FuseWithProducersAndShareTheirSweep) {
  EXPECT_THAT(SchedulesOf("x = f64[n]; g = i64[n]; e = exp(x); s = group_sum(e, g) groups=9; c = "
                          "group_count(e, g) groups=9; return s c"),
              ElementsAre(HasSubstr("a scatter of [n], in chunks")));
}

TEST(Scatters, OfAFewUpdatesToAFewGroupsShareAStep) {
  for (const char* indices : {"i = i64[n,4]", "i = i64[1,4]"}) {
    for (const char* reduction : {"sum", "max"}) {
      const std::string text = absl::StrCat("x = f32[n,3]; u = f32[n,4]; ", indices,
                                            "; y = scatter(x, i, u) axis=1 reduction=", reduction);
      EXPECT_THAT(SchedulesOf(text), testing::Contains(HasSubstr("a scatter of [4] in tiles")));
      EXPECT_EQ(FindMiscompile(SmoothExample(ParseGraph(text).value(), 301), {}), "") << text;
    }
  }
}

TEST(Windows, AreNeverCopiedAndRollIfTheyAreWide) {
  EXPECT_EQ(StoredValues("x = f32[n,99,99]; p = pad(x) before=[1,1] after=[1,1] mode=reflect; y = "
                         "pool(p) sizes=[3,3]"),
            0);
  EXPECT_EQ(StoredValues("x = f32[1,3,56,56]; w = f32[4,3,3,3]; y = convolution(x, w) "
                         "before=[1,1] after=[1,1]"),
            0);
  EXPECT_THAT(SchedulesOf("x = f32[n]; w = window(x) sizes=[500]; m = reduce_mean(w) axes=[1]; t = "
                          "reduce_max(w) axes=[1]; y = div(m, t)"),
              ElementsAre(HasSubstr("rolling")));
}

TEST(Searches, Bisect) {
  EXPECT_THAT(SchedulesOf("a = f32[1000]; x = f32[n]; i = searchsorted(a, x); y = sub(i, 1)"),
              ElementsAre(HasSubstr("a bisection")));
}

TEST(Lines, AreRightAroundTheSizesAtWhichTheyAreCut) {
  for (const char* text : {
           "x = f32[n]; s = scan_sum(x) reverse=true; p = scan_min(s) reverse=true; d = sub(s, p); "
           "y = reduce_variance(d); return d y",
           "x = f64[n,3]; s = scan_logsumexp(x) axis=0; y = argmax(s) axis=0; return s y",
           "x = f32[n,2]; s = scan_sum(x) axis=0 reverse=true; y = reduce_max(s) axes=[0]; return "
           "s y",
           "x = f32[n]; y = top_k(x) k=7",
           "x = f32[n]; y = arg_top_k(x) k=7",
           "x = f32[n]; y = histogram(x) min=-1 max=2 bins=300",
       }) {
    for (const int64_t size : {32767, 32769, 65536, 100001}) {
      for (const bool fixes_symbols : {false, true})
        EXPECT_EQ(FindMiscompile(SmoothExample(ParseGraph(text).value(), size),
                                 {.fixes_symbols = fixes_symbols}),
                  "")
            << text << ", n = " << size;
    }
  }
}

}  // namespace

}  // namespace smelt
