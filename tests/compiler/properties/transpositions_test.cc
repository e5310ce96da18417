// Which side of a transposing kernel goes through scratch, and in what groups.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "compiler/machine.h"
#include "runtime/context.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/properties/expect_right.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr char kTransposesInput[] = "transpose buffer0[";

Graph GraphOf(const std::string& text, Layout layout = Layout::kRowMajor) {
  Graph graph = ParseGraph(text).value();
  graph.inputs.front().layout = layout;
  return graph;
}

std::string ScheduleOf(const Graph& graph) {
  return CompileToText(graph, {.cpu = "x86-64-v3"}, CompileStage::kSchedule).value();
}

void ExpectRightWhenChecked(const Graph& graph, const std::string& cpu = "") {
  SymbolValues symbols;
  symbols.Set("n", 37);
  ExpectRight(graph, CompileAndLoad(graph, {.cpu = cpu, .checked = true}).value(), symbols);
}

TEST(Transpositions, MoveGroupsOfAnyTypeAndSize) {
  for (const auto& [dtype, group] : {std::pair("u8", 2),
                                     {"u8", 3},
                                     {"bool", 4},
                                     {"u8", 17},
                                     {"f16", 3},
                                     {"f32", 3},
                                     {"f32", 7},
                                     {"f64", 2},
                                     {"c64", 3}}) {
    const Graph graph = GraphOf(absl::Substitute(
        "x = $0[$2,$1]; y = transpose(x) perm=[1,0,2]", dtype, group,
        group * ByteSize(ParseDType(dtype).value()) < tuning::kWideGroupBytes ? "70,133"
                                                                              : "333,270"));
    SCOPED_TRACE(absl::StrCat(group, " of ", dtype));
    EXPECT_THAT(ScheduleOf(graph), HasSubstr(kTransposesInput));
    for (const char* cpu : {"", "x86-64-v2"}) ExpectRightWhenChecked(graph, cpu);
  }
}

TEST(Transpositions, MoveGroupsThatAreReversedSlicedRepeatedOrJoined) {
  constexpr char kRolled[] =
      "x = i16[70,133,3]; a = slice(x) axis=0 start=5; b = slice(x) axis=0 stop=5; "
      "r = concat(a, b) axis=0; v = add(x, r)";
  for (const char* text : {"x = i16[70,133,4]; v = slice(x) axis=1 step=-1",
                           "x = i16[70,133,4]; v = slice(x) axis=2 step=-1",
                           "x = i16[70,133,4]; v = slice(x) axis=2 stop=3",
                           "x = i16[70,133,1]; v = broadcast_to(x) shape=[70,133,3]", kRolled}) {
    SCOPED_TRACE(text);
    const Graph graph = GraphOf(absl::StrCat(text, "; y = transpose(v) perm=[1,0,2]"));
    EXPECT_THAT(ScheduleOf(graph), HasSubstr(kTransposesInput));
    ExpectRightWhenChecked(graph);
  }
}

TEST(Transpositions, MoveGroupsAlongAReducedAxisBothWays) {
  for (const char* type :
       {"f32[n,9,2]", "f32[45,17,3]", "f32[n,5,4]", "f64[45,8,2]", "f16[n,19,2]"}) {
    SCOPED_TRACE(type);
    const Graph graph = GraphOf(absl::StrCat(
        "x = ", type, "; v = reduce_variance(x) axes=[1] keep_dims=true; y = mul(x, v)"));
    const std::string schedule =
        CompileToText(graph, {.cpu = "x86-64-v4"}, CompileStage::kSchedule).value();
    EXPECT_THAT(schedule, HasSubstr(kTransposesInput));
    EXPECT_THAT(schedule, HasSubstr("] to buffer1["));
    for (const char* cpu : {"", "x86-64-v2"}) {
      const auto program = CompileAndLoad(graph, {.cpu = cpu, .checked = true}).value();
      for (const int64_t rows : {1, 7, 32, 45}) {
        SymbolValues symbols;
        symbols.Set("n", rows);
        ExpectRight(graph, program, symbols);
      }
    }
  }
}

TEST(Transpositions, TakeTheReducedChannelsOfARotatedImageInStrips) {
  for (const char* text :
       {"x = f32[150,133,3]; v = slice(x) axis=0 step=-1",
        "x = f32[150,133,2]; v = slice(x) axis=1 step=-1", "x = u8[150,133,6]; v = add(x, 1)"}) {
    SCOPED_TRACE(text);
    const Graph graph =
        GraphOf(absl::StrCat(text, "; t = transpose(v) perm=[1,0,2]; y = reduce_max(t) axes=[2]"));
    EXPECT_THAT(ScheduleOf(graph), HasSubstr("in strip"));
    ExpectRightWhenChecked(graph);
  }
}

TEST(Transpositions, WeaveThePlanesOfAColumnMajorImage) {
  const Graph graph = GraphOf("x = u8[70,133,3]; y = add(x, 1)", Layout::kColumnMajor);
  EXPECT_THAT(ScheduleOf(graph), HasSubstr("transpose buffer0[i0 + 70*i1 + 9310*i2]"));
  ExpectRightWhenChecked(graph);
}

TEST(Transpositions, MoveNarrowElementsInSquaresOfTheirOwn) {
  // The last two have strides that crowd the cache, and rows that end within a square.
  for (const char* type : {"u8[150,133]", "bool[40,333]", "i16[150,133]", "f16[9,700]",
                           "u8[2048,70]", "u8[1000,13]"}) {
    SCOPED_TRACE(type);
    const Graph graph =
        GraphOf(absl::StrCat("x = ", type, "; y = transpose(x) perm=[1,0]; z = eq(x, x)"),
                Layout::kColumnMajor);
    EXPECT_THAT(ScheduleOf(graph), HasSubstr("transpose "));
    for (const char* cpu : {"", "x86-64-v2", "x86-64-v3"}) ExpectRightWhenChecked(graph, cpu);
  }
}

TEST(Transpositions, JoinAShortContiguousAxisToTheNext) {
  for (const auto& [type, elements] : {std::pair("f32[3,70,133]", 3),
                                       {"u8[20,70,133]", 20},
                                       {"f64[2,3,50,37]", 6},
                                       {"i16[133,70,11]", 11},
                                       {"c64[5,n,40]", 5}}) {
    SCOPED_TRACE(type);
    const Graph graph =
        GraphOf(absl::StrCat("x = ", type, "; y = add(x, x)"), Layout::kColumnMajor);
    EXPECT_THAT(ScheduleOf(graph), HasSubstr(absl::StrCat(", ", elements, " elements each")));
    for (const char* cpu : {"", "x86-64-v2"}) ExpectRightWhenChecked(graph, cpu);
  }
}

TEST(Transpositions, TakeBothSidesThroughScratchIfBothAreShort) {
  for (const char* type : {"f32[7,333,6]", "u8[20,133,9]", "f64[5,40,50,7]", "f32[7,n,6]"}) {
    SCOPED_TRACE(type);
    const Graph graph =
        GraphOf(absl::StrCat("x = ", type, "; y = add(x, x)"), Layout::kColumnMajor);
    EXPECT_THAT(ScheduleOf(graph), AllOf(HasSubstr(kTransposesInput), HasSubstr("to buffer1[")));
    for (const char* cpu : {"", "x86-64-v2"}) ExpectRightWhenChecked(graph, cpu);
  }
}

TEST(Transpositions, RunFewStripsOfStoresWithinAStep) {
  const auto differences = [](int columns) {
    return GraphOf(absl::StrCat("x = f32[700,", columns,
                                "]; a = slice(x) axis=0 start=1; b = slice(x) axis=0 stop=-1; "
                                "y = sub(a, b)"),
                   Layout::kColumnMajor);
  };
  for (const auto& [columns, is_within] : {std::pair(300, true), {3000, false}}) {
    const std::string schedule = ScheduleOf(differences(columns));
    EXPECT_EQ(schedule.find("lanes") < schedule.find("in strip"), is_within) << schedule;
    ExpectRightWhenChecked(differences(columns));
  }
}

TEST(Transpositions, KeepTheSoftmaxOfATransposedImageInOneKernel) {
  for (const char* text : {"x = f32[5,150,133]; t = transpose(x) perm=[2,1,0]",
                           "x = f32[150,164,3]; t = transpose(x) perm=[1,0,2]",
                           "x = f64[4,40,9,50]; t = transpose(x) perm=[3,2,1,0]"}) {
    SCOPED_TRACE(text);
    const Graph graph = GraphOf(absl::StrCat(text, "; y = softmax(t) axis=-1"));
    EXPECT_THAT(ScheduleOf(graph), AllOf(HasSubstr("in strip"), Not(HasSubstr("kernel 1"))));
    for (const char* cpu : {"", "x86-64-v2"}) ExpectRightWhenChecked(graph, cpu);
  }
}

TEST(Transpositions, TakeShortReducedRowsInStripsUnlessTheirGroupsLieFlat) {
  for (const auto& [text, has_strips] :
       {std::pair("x = f32[16,8,2,733]; t = transpose(x) perm=[3,2,1,0]; y = argmax(t) axis=3",
                  true),
        {"x = f32[4001,5,6]; t = transpose(x) perm=[2,1,0]; y = reduce_sum(t) axes=[0]", true},
        {"x = f32[4001,16,2]; t = transpose(x) perm=[2,1,0]; y = reduce_max(t) axes=[1]", false}}) {
    SCOPED_TRACE(text);
    EXPECT_EQ(absl::StrContains(ScheduleOf(GraphOf(text)), "in strip"), has_strips);
    for (const char* cpu : {"", "x86-64-v2"}) ExpectRightWhenChecked(GraphOf(text), cpu);
  }
}

TEST(Transpositions, LeaveSmallMatricesOfGroupsInRegisters) {
  for (const char* type : {"u8[9000,3,7,3]", "f32[100,16,14,12]"}) {
    EXPECT_THAT(
        ScheduleOf(GraphOf(absl::StrCat("x = ", type, "; y = transpose(x) perm=[0,2,1,3]"))),
        Not(HasSubstr(kTransposesInput)));
  }
}

TEST(Transpositions, TakeTheInputOfATallColumnMajorTableUnlessItsRowsAreShort) {
  for (const auto& [columns, takes_input] :
       {std::pair(13, false), {16, true}, {17, false}, {24, true}, {300, true}}) {
    SCOPED_TRACE(columns);
    const Graph graph =
        GraphOf(absl::StrCat("x = f32[1000,", columns, "]; y = neg(x)"), Layout::kColumnMajor);
    EXPECT_THAT(ScheduleOf(graph), HasSubstr(takes_input ? kTransposesInput : "transpose row0["));
    ExpectRightWhenChecked(graph);
  }
}

TEST(Transpositions, CopyAColumnMajorTableOnlyIfManyOfItsRowsAreSurelyPicked) {
  const auto kernels = [](const char* rows, const char* picks) {
    const std::string text =
        absl::Substitute("x = f64[$0,9]; i = i64[$1]; y = gather(x, i) axis=0", rows, picks);
    return Compile(GraphOf(text, Layout::kColumnMajor)).value().calls.size();
  };
  EXPECT_EQ(kernels("40000", "20000"), 2);
  EXPECT_EQ(kernels("n", "n"), 2);
  EXPECT_EQ(kernels("40000", "19999"), 1);
  EXPECT_EQ(kernels("n", "m"), 1);
  EXPECT_EQ(kernels("4000", "4000"), 1);
  ExpectRightWhenChecked(
      GraphOf("x = f64[20000,9]; k = iota() shape=[20000] axis=0 dtype=i64; i = sub(19999, k); y = "
              "gather(x, i) axis=0",
              Layout::kColumnMajor));
}

TEST(Transpositions, CopyNoTableOfWindowsAndNoneWhosePicksAreNotAllStored) {
  const auto copies = [](const char* nodes, const Extents& strides) {
    const Graph graph =
        GraphOf(absl::StrCat("x = f32[90000,64]; i = i64[90000]; g = gather(x, i) axis=0; ", nodes),
                Layout::kStrided);
    const Plan plan =
        Compile(graph, {.fixed_strides = {{"x", 0, strides[0]}, {"x", 1, strides[1]}}}).value();
    return TempBytes(plan, SymbolValues(), 2).value() >= int64_t{90000} * 64 * 4;
  };
  EXPECT_TRUE(copies("y = neg(g)", {4, 400000}));
  EXPECT_FALSE(copies("y = neg(g)", {4, 4}));
  EXPECT_FALSE(copies("y = neg(g)", {4, 0}));
  EXPECT_FALSE(copies("y = slice(g) axis=1 stop=2", {4, 400000}));
  EXPECT_FALSE(copies("y = reduce_sum(g) axes=[1]", {4, 400000}));
}

}  // namespace
}  // namespace smelt
