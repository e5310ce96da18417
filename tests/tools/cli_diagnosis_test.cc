// `run --verify` and `run --find-nan`.

#include <cmath>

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

// Carried through so many layers, a bound would allow anything.
TEST(Verify, ChecksEachKernelOnItsOwnInputs) {
  std::string text = "a0 = f32[40,64]; w = f32[64,64]";
  std::set<std::string> stored;
  for (int i = 1; i <= 12; ++i) {
    absl::StrAppend(&text, "; p", i, " = matmul(a", i - 1, ", w); a", i, " = sin(p", i, ")");
    if (i < 12) stored.insert(absl::StrCat("a", i));
  }
  const Graph graph = ParseGraph(text).value();
  std::vector<Tensor> inputs = {Tensor::Allocate(DType::kF32, {40, 64}).value(),
                                Tensor::Allocate(DType::kF32, {64, 64}).value()};
  for (const Tensor& input : inputs) {
    for (int64_t i = 0; i < input.size(); ++i)
      input.Set(i, Cast(std::sin(static_cast<double>(i * i)), DType::kF32));
  }
  const std::vector<TensorView> views(inputs.begin(), inputs.end());
  const auto verify = [&](ElementOp in_layer_9, const std::set<std::string>& cuts) {
    const auto run = [&](Graph changed) {
      for (Node& node : changed.nodes) {
        if (node.origin.name == "a9") node.op = in_layer_9;
      }
      return Interpret(changed, views);
    };
    return CompareWithInterpreter(graph, views, run(graph).value(), run, cuts);
  };
  EXPECT_TRUE(verify(ElementOp::kTanh, {}).ok());
  EXPECT_TRUE(Mentions(verify(ElementOp::kTanh, stored).status().ToString(),
                       {R"(node "a9" (sin): it differs)"}));
  const Agreement agreement = verify(ElementOp::kSin, stored).value();
  EXPECT_EQ(agreement.elements, 12 * 40 * 64);
  EXPECT_EQ(agreement.unbounded, 0);
}

TEST_F(CliDiagnosis, VerifyFailsIfItCouldCheckNothing) {
  folder().Write(
      "g.json",
      R"({"smelt": 1, "inputs": [{"name": "x", "dtype": "f32", "shape": [3]}], "outputs": ["y"],
    "nodes": [{"name": "e", "op": "exp", "inputs": ["x"]}, {"name": "back", "op": "log", "inputs": ["e"]},
              {"name": "y", "op": "lt", "inputs": ["back", "x"]}]})");
  ExpectFailure("smelt run g.json --random --verify", 1, {"not verified: 3 elements"});
}

TEST_F(CliDiagnosis, MadeUpMasksAreOnesAndTheirNanGetsAWarning) {
  folder().Write("g.json", R"({"smelt": 1, "outputs": ["attention_mask", "y"],
    "inputs": [{"name": "attention_mask", "dtype": "i64", "shape": [3]}, {"name": "x", "dtype": "f32", "shape": [50]}],
    "nodes": [{"name": "y", "op": "log", "inputs": ["x"]}]})");
  EXPECT_TRUE(Mentions(Shell("smelt run g.json --random").out, {"[1 1 1]"}));
  for (const char* command : {"smelt run g.json --random", "smelt profile g.json --seconds 0.01"})
    EXPECT_TRUE(
        Mentions(Shell(command).error, {R"(warning: output "y" has a NaN on made-up inputs)"}));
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
