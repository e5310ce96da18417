#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "absl/strings/substitute.h"
#include "ir/printer.h"
#include "ir/shapes/inference.h"
#include "ir/verifier.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

using testing::HasSubstr;
using ShapeCases = std::initializer_list<std::pair<const char*, const char*>>;

// The output's type and the guards, or the error.
std::string Infer(const char* text) {
  const absl::StatusOr<Graph> graph = ParseGraph(text);
  if (!graph.ok()) return std::string(graph.status().message());
  std::string result = ToString((*graph)[graph->outputs[0].node].type);
  for (const Guard& guard : graph->guards) result += " if " + ConditionText(guard);
  return result;
}

TEST(Shapes, AreInferred) {
  for (const auto& [text, type] : ShapeCases{
           {"a = f32[n,1,3]; b = f32[5,1]; y = add(a, b)", "f32[n,5,3]"},
           {"a = f32[n]; b = f32[m]; y = lt(a, b)", "bool[n] if n == m"},
           {"a = f32[n]; b = f32[4]; y = mul(a, b)", "f32[4] if n == 4"},
           {"x = c64[2]; y = abs(x)", "f32[2]"},
           {"x = i8[2,3,4]; y = reduce_sum(x) axes=[-1,0]", "i64[3]"},
           {"x = u8[2,3]; y = reduce_prod(x) axes=[]", "u64[2,3]"},
           {"x = i32[2,3]; y = reduce_mean(x) keep_dims=true", "f64[1,1]"},
           {"x = f16[n,3]; y = reduce_max(x) axes=[0]", "f16[3] if 1 <= n"},
           {"x = f16[n,3]; m = bool[3]; y = reduce_max(x, m) axes=[0]", "f16[3]"},
           {"x = f32[2,3]; y = argmin(x) axis=0", "i64[3]"},
           {"x = f32[n,4]; y = reshape(x) shape=[-1,2]", "f32[2*n,2]"},
           {"x = f32[2,3,4]; y = transpose(x) perm=[2,0,1]", "f32[4,2,3]"},
           {"x = f32[10]; y = slice(x) start=-2 stop=1 step=-3", "f32[3]"},
           {"x = f32[n,2]; y = concat(x, x, x)", "f32[3*n,2]"},
           {"x = f32[2,3,4]; i = i32[5,6]; y = gather(x, i) axis=1", "f32[2,5,6,4]"},
           {"x = f32[2,3]; i = u8[1,7]; y = take_along_axis(x, i) axis=1", "f32[2,7]"},
           {"a = f32[7,1,2,3]; b = f32[5,3,4]; y = matmul(a, b)", "f32[7,5,2,4]"},
           {"a = f32[3]; b = f32[3,4]; y = matmul(a, b)", "f32[4]"},
           {"x = f32[1,n,1]; y = squeeze(x)", "f32[n]"},
           {"x = f32[2]; y = unsqueeze(x) axes=[0,-1]", "f32[1,2,1]"},
           {"x = f64[n]; s = reduce_sum(x); y = grad(s, x)", "f64[n]"},
       }) {
    EXPECT_EQ(Infer(text), type) << text;
  }
}

TEST(Shapes, ErrorsNameTheNodeAndTheCause) {
  for (const auto& [text, cause] : ShapeCases{
           {"a = f32[n,17]; b = f32[19]; y = add(a, b)", "17 against 19 on the last axis"},
           {"a = f32[2]; b = f64[2]; y = add(a, b)", "f32 and f64 (convert one with \"cast\")"},
           {"a = f32[2]; y = add(a)", "expected 2 inputs; found 1"},
           {"x = i32[2]; y = exp(x)", "found i32"},
           {"x = c64[2]; y = reduce_max(x)", "found c64"},
           {"x = f32[2]; y = where(x, x, x)", "the condition must be bool"},
           {"x = f32[2]; y = clamp(x)", R"(expected "min", "max" or both)"},
           {"x = f32[2]; y = gelu(x) approximate=fast", R"("none" or "tanh")"},
           {"x = f32[2]; y = exp(x) axis=0", R"(unknown attribute "axis")"},
           {"x = f32[2,3]; y = reduce_sum(x) axes=[2]", "axis 2 is out of range for rank 2"},
           {"x = f32[2,3]; y = reduce_sum(x) axes=[1,-1]", "axis 1 is named twice"},
           {"x = f32[2,0]; y = reduce_min(x)", "an empty group has no extreme"},
           {"x = f32[2]; m = bool[3,2]; y = reduce_sum(x, m)", "it has more axes"},
           {"x = f32[2]; y = reduce_variance(x) ddof=-1", "from 0 up"},
           {"x = f32[2]; y = reduce(x) identity=0 combine=lt", "take and give the operand's dtype"},
           {"x = f32[6]; y = reshape(x) shape=[4,-1]", "not divisible"},
           {"x = f32[6]; y = reshape(x) shape=[-1,-1]", "more than one -1"},
           {"x = f32[n]; y = reshape(x) shape=[m]", "in no input's shape"},
           {"x = f32[2,3]; y = transpose(x) perm=[0]", "must name all 2 axes"},
           {"x = f32[2]; y = broadcast_to(x) shape=[3]", "2 against 3"},
           {"x = f32[]; y = broadcast_to(x) shape=[4294967296,4294967296]", "too large"},
           {"x = f32[2]; y = slice(x) step=0", "must not be 0"},
           {"a = f32[2,3]; b = f32[2,4]; y = concat(a, b)", "3 against 4 on axis 1"},
           {"x = f32[2]; y = gather(x, x)", "the indices must be integers"},
           {"x = f32[0]; y = gather(x, 0)", "every index is out of range"},
           {"x = f32[2,3]; y = matmul(x, x)", "3 against 2"},
           {"x = f32[2,3]; y = dot(x, x)", "expected two vectors"},
           {"x = f32[2]; y = squeeze(x) axes=[0]", "must have size 1"},
           {"x = i32[2]; y = grad(x, x)", "found i32"},
           {"x = f32[2]; y = reduce_grad(1, x) of=all", R"("of" must be one of)"},
       }) {
    EXPECT_THAT(Infer(text), testing::AllOf(HasSubstr("node \"y\" ("), HasSubstr(cause))) << text;
  }
}

// `step` makes x$1 from x$0, and ends each name of its own in $1.
std::string AfterSteps(int steps, const char* step) {
  std::string text = "x0 = f32[n]; k = f32[k]";
  for (int i = 0; i < steps; ++i) text += "; " + absl::Substitute(step, i, i + 1);
  return Infer(text.c_str());
}

TEST(Shapes, StayShortThroughChainsOfSlicesAndConcats) {
  const std::string stencil =
      "a$1 = slice(x$0) stop=1; b$1 = slice(x$0) start=2; c$1 = slice(x$0) stop=-2; d$1 = add(b$1, "
      "c$1); e$1 = slice(x$0) start=-1; ";
  for (const auto& [step, type] : std::initializer_list<std::pair<std::string, const char*>>{
           {stencil + "x$1 = concat(a$1, d$1, e$1)", "f32[max(n - 2, 0) + 2*min(n, 1)]"},
           {stencil + "f$1 = concat(a$1, d$1, e$1); x$1 = slice(f$1) step=2",
            "f32[(n + 1048575)/1048576]"},
           {"a$1 = slice(x$0) start=3; b$1 = slice(x$0) stop=3; x$1 = concat(a$1, b$1)", "f32[n]"},
           {"a$1 = slice(x$0) start=k; b$1 = slice(x$0) stop=k; x$1 = concat(a$1, b$1)", "f32[n]"},
           {"a$1 = slice(x$0) step=2; b$1 = slice(x$0) start=1 step=2; x$1 = concat(a$1, b$1)",
            "f32[n]"},
           {"a$1 = concat(x$0, k); x$1 = slice(a$1) start=-512",
            "f32[min(20*k - max(k + n - 512, 0) + n, 512)]"},
       }) {
    EXPECT_THAT(AfterSteps(20, step.c_str()), testing::StartsWith(type)) << step;
  }
}

TEST(Shapes, ASizeThatIsTooLongAnExpressionIsNoOverflow) {
  EXPECT_THAT(
      AfterSteps(70, "a$1 = concat(x$0, k); x$1 = slice(a$1) start=1 stop=n*k step=2"),
      testing::AllOf(HasSubstr("too long an expression"), testing::Not(HasSubstr("overflow"))));
}

TEST(Printer, ShowsNodesOutputsAndGuards) {
  EXPECT_EQ(ToString(ParseGraph("x = f32[n,4]; y = reduce_max(x) axes=[-2]").value()),
            "%0 = input : f32[n,4]  // \"x\"\n"
            "%1 = reduce_max(%0) axes=[0] keep_dims=false : f32[4]  // \"y\"\n"
            "output \"y\" = %1\n"
            "guard 1 <= n\n");
}

TEST(Verifier, FindsBrokenGraphs) {
  const Graph sound = ParseGraph("x = f32[2,3]; s = reduce_sum(x) axes=[1]; y = neg(s)").value();
  EXPECT_TRUE(Verify(sound).ok());
  const auto complaint = [&](void (*damage)(Graph&)) {
    Graph graph = sound;
    damage(graph);
    return Verify(graph).ToString();
  };
  EXPECT_THAT(complaint([](Graph& g) { g.nodes[1].operands = {2}; }), HasSubstr("comes before"));
  EXPECT_THAT(complaint([](Graph& g) { g.nodes[2].type.shape = {3}; }), HasSubstr("not f32[2]"));
  EXPECT_THAT(complaint([](Graph& g) { g.nodes[1].attributes.Set(Attr::kAxes, Axes{-1}); }),
              HasSubstr("canonical"));
  EXPECT_THAT(complaint([](Graph& g) { g.outputs[0].node = 3; }), HasSubstr("missing"));
}

TEST(OpTable, EveryRowIsFoundByItsOpAndName) {
  for (const OpInfo& row : OpTable()) {
    EXPECT_EQ(&Info(row.op), &row) << row.name;
    EXPECT_TRUE(FindOp(row.name).value_or(row.op) == row.op) << row.name;
  }
}

}  // namespace
}  // namespace smelt
