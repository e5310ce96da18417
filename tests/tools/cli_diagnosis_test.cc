// `run --verify` and `run --find-nan`.

#include "absl/strings/str_replace.h"
#include "compiler/compile.h"
#include "frontends/carried_graph.h"
#include "frontends/graph_files.h"
#include "ir/interpreter/interpreter.h"
#include "ir/tolerance/compare.h"
#include "tests/support/graph_text.h"
#include "tests/tools/shell.h"

namespace smelt {
namespace {

using CliDiagnosis = ShellTest;

std::string WithCodeOf(const Graph& other, const Graph& graph) {
  const Plan plan = Compile(other).value();
  std::ostringstream file;
  EXPECT_TRUE(WriteCompiledFile(PackedGraph(graph), {&plan}, file).ok());
  return file.str();
}

TEST_F(CliDiagnosis, VerifyPassesRightCodeAndCatchesWrongCode) {
  const Outcome right = Shell("smelt run sum.json --input x=data/f32.npy --verify");
  EXPECT_EQ(right.out, "y: f32[2]\n[14 77]\n");
  EXPECT_EQ(right.error, "verified: 2 of 2 elements agree with the interpreter\n");

  const Graph graph = ReadGraph(folder().Path("sum.json")).value();
  Graph other = graph;
  other.nodes[1].op = ElementOp::kAdd;
  folder().Write("wrong.smelt", WithCodeOf(other, graph));
  ExpectFailure("smelt run wrong.smelt --input x=data/f32.npy --verify", 1,
                {R"(node "y")", "element [0] of f32[2] is 12", "of 14"});
}

TEST(Verify, NamesTheFirstNodeThatDiffers) {
  const Graph graph =
      ParseGraph("x = f32[2]; a = exp(x); b = sin(a); c = neg(b); d = reduce_sum(c)").value();
  const Tensor x = ParseTensor("f32[2]{1,2}");
  const auto run_wrongly = [&](Graph changed) {
    changed.nodes[2].op = ElementOp::kCos;
    return Interpret(changed, {x});
  };
  const absl::Status status =
      CompareWithInterpreter(graph, {x}, run_wrongly(graph).value(), run_wrongly).status();
  EXPECT_TRUE(Mentions(status.ToString(), {R"(node "b" (sin): it differs)"}));
}

TEST_F(CliDiagnosis, FindNanNamesTheSourceOfTheNanThatMatters) {
  const auto run = [&](const std::string& x, const std::string& output) {
    folder().Write("i.json", "{\"x\": " + x + "}");
    folder().Write("g.json",
                   absl::StrReplaceAll(
                       R"({"smelt": 1, "inputs": [{"name": "x", "dtype": "f32", "shape": [1, 2]}],
      "nodes": [{"name": "root", "op": "sqrt", "inputs": ["x"]},
                {"name": "positive", "op": "gt", "inputs": ["x", 0]},
                {"name": "safe", "op": "where", "inputs": ["positive", "root", 0]},
                {"name": "ratio", "op": "div", "inputs": ["safe", "safe"]},
                {"name": "total", "op": "reduce_sum", "inputs": ["ratio"]}],
      "outputs": ["OUT"]})",
                       {{"OUT", output}}));
    const Outcome outcome = Shell("smelt run g.json --inputs i.json --find-nan");
    return absl::StrCat(outcome.status, " ", outcome.error);
  };
  EXPECT_EQ(run("[[1, 4]]", "total"), "0 no node makes a NaN\n");
  EXPECT_EQ(run("[[1, -4]]", "total"),
            "1 g.json:5: node \"ratio\" (div): it makes a NaN at [0,1], from div(0, 0); it "
            "reaches output \"total\"\n");
  EXPECT_EQ(run("[[1, -4]]", "safe"),
            "0 g.json:2: node \"root\" (sqrt): it makes a NaN at [0,1], from sqrt(-4); no NaN "
            "reaches an output\n");
  EXPECT_EQ(run(R"([["nan", 4]])", "root"),
            "1 g.json:1: input \"x\": it holds a NaN at [0,0]; it reaches output \"root\"\n");
}

TEST_F(CliDiagnosis, FindNanPassesOverNansThatAreMaskedOut) {
  folder().Write("g.json", R"({"smelt": 1, "outputs": ["mean"], "nodes": [
    {"name": "x", "op": "constant", "dtype": "f32", "value": [[1, "nan"], [2, 3]]},
    {"name": "keep", "op": "constant", "dtype": "bool", "value": [[true, false], [false, false]]},
    {"name": "mean", "op": "reduce_mean", "inputs": ["x", "keep"], "axes": [1]}]})");
  ExpectFailure("smelt run g.json --find-nan", 1,
                {R"(node "mean" (reduce_mean): it makes a NaN at [1])"});
}

TEST_F(CliDiagnosis, FindNanSeesANanThatOnlyCompiledCodeMakes) {
  folder().Write("i.json", R"({"x": [[1, 2, 3]]})");
  const Graph graph = ReadGraph(folder().Path("sum.json")).value();
  const Graph other =
      ParseGraph("x = f32[n,3]; a = neg(x); b = log(a); y = reduce_sum(b) axes=[1]").value();
  folder().Write("other.smelt", WithCodeOf(other, graph));
  ExpectFailure("smelt run other.smelt --inputs i.json --find-nan", 1,
                {R"(output "y" has a NaN at [0])", "the interpreter"});
}

}  // namespace
}  // namespace smelt
