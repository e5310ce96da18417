// Reductions of windows: boxes that go along one axis after another, and lines that are copied.

#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "compiler/compile.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/support/graph_text.h"
#include "tests/support/smooth_example.h"

namespace smelt {
namespace {

bool IsSeparated(const std::string& text) {
  const std::string graph =
      CompileToText(ParseGraph(text).value(), {}, CompileStage::kGraph).value();
  return graph.find("= reduce_") != graph.rfind("= reduce_");
}

std::string Miscompile(const std::string& text, int64_t n) {
  return FindMiscompile(SmoothExample(ParseGraph(text).value(), n), {.is_checked = true});
}

TEST(Boxes, AreRightOneAxisAfterAnotherInEveryDtype) {
  for (const char* dtype : {"bool", "u8", "i16", "u32", "f16", "f32", "f64"}) {
    for (const char* op : {"sum", "mean", "max", "any"}) {
      const std::string text = absl::StrCat(
          "x = ", dtype, "[n,45,2]; w = window(x) axes=[0,1] sizes=[5,25]; y = reduce_", op,
          "(w) axes=[3,4]");
      EXPECT_TRUE(IsSeparated(text)) << text;
      EXPECT_EQ(Miscompile(text, 9), "") << text;
    }
  }
}

TEST(Boxes, AreSeparatedWithStepsPaddingAndElementwiseWork) {
  for (const char* text :
       {"x = f32[n,70]; y = pool(x) sizes=[9,9] steps=[2,1] dilations=[1,2] before=[4,4] "
        "after=[4,4]",
        "x = f32[n,70]; a = window(x) axes=[1] sizes=[7]; b = window(a) axes=[0] sizes=[6]; c = "
        "mul(b, b); d = add(c, 1); y = reduce_mean(d) axes=[2,3] keep_dims=true",
        "x = f64[n,30,30]; w = window(x) sizes=[4,5,3]; y = reduce_sum(w) axes=[3,4,5]",
        "x = i8[n]; a = window(x) axes=[0] sizes=[7]; b = window(a) axes=[0] sizes=[8]; y = "
        "reduce_min(b) axes=[1,2]"}) {
    EXPECT_TRUE(IsSeparated(text)) << text;
    EXPECT_EQ(Miscompile(text, 20), "") << text;
  }
}

TEST(Boxes, StayWholeWhereThatIsQuickerOrMoreExact) {
  for (const char* text :
       {"x = f32[n,70]; y = pool(x) sizes=[3,3]",
        "x = f32[n,70]; y = pool(x) sizes=[7,7] steps=[7,7]",
        "x = f32[n,7,7]; y = pool(x) sizes=[7,7]",
        "x = f32[n,700]; y = pool(x) sizes=[60,60] steps=[2,2] reduction=sum",
        "x = i64[n,70]; w = window(x) sizes=[9,9]; y = reduce_mean(w) axes=[2,3]"})
    EXPECT_FALSE(IsSeparated(text)) << text;
  EXPECT_FALSE(
      IsSeparated("x = f32[n,70]; k = f32[9,9]; w = window(x) sizes=[9,9]; p = mul(w, k); y = "
                  "reduce_sum(p) axes=[2,3]"));
}

TEST(RollingWindows, TakeAllOtherAxesAsOne) {
  const std::string text =
      "x = f32[n,20,3]; w = window(x) axes=[0] sizes=[30]; y = reduce_mean(w) axes=[3]";
  const Plan plan = Compile(ParseGraph(text).value()).value();
  SymbolValues symbols;
  symbols.Set("n", 30);
  // The 60 lines make four tiles, and not one for each three.
  EXPECT_EQ(symbols.Evaluate(plan.calls.front().variants.front().phases.front().units).value(), 4);
  EXPECT_EQ(Miscompile(text, 100), "");
}

Graph RolledTable(const char* type, Layout layout, int width) {
  Graph graph =
      ParseGraph(
          absl::StrCat("x = ", type, "; w = window(x) axes=[0] sizes=[", width,
                       "]; a = reduce_mean(w) axes=[2]; b = reduce_max(w) axes=[2]; return a b"))
          .value();
  graph.inputs.front().layout = layout;
  return graph;
}

bool StoresAValue(const Graph& graph) { return !Explain(graph, {}).value().stored.empty(); }

TEST(RollingWindows, OfAColumnMajorTableReadACopy) {
  for (const Graph& graph : {RolledTable("f32[n,40]", Layout::kColumnMajor, 30),
                             RolledTable("f64[n,6]", Layout::kColumnMajor, 5)}) {
    EXPECT_TRUE(StoresAValue(graph));
    EXPECT_EQ(FindMiscompile(SmoothExample(graph, 100), {.is_checked = true}), "");
  }
  EXPECT_FALSE(StoresAValue(RolledTable("f32[n,40]", Layout::kRowMajor, 30)));
  EXPECT_FALSE(StoresAValue(RolledTable("f32[n,40]", Layout::kColumnMajor, 5)));
}

}  // namespace
}  // namespace smelt
