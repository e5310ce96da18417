#include <cmath>
#include <cstring>
#include <random>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "frontends/graph_files.h"
#include "frontends/json/graph_reader.h"
#include "frontends/json/graph_writer.h"
#include "frontends/json/tensor_reader.h"
#include "frontends/json/tensor_writer.h"
#include "ir/printer.h"
#include "tests/frontends/test_files.h"

namespace smelt {
namespace {

// The graph as the writer spells it, or the error.
std::string Canonical(const absl::StatusOr<Graph>& graph) {
  if (!graph.ok()) return absl::StrCat("error: ", graph.status().message());
  std::ostringstream text;
  WriteGraph(*graph, text);
  return text.str();
}

std::string Convert(const std::string& text, FixedInputs* fixed = nullptr) {
  return Canonical(ParseGraph(text, "g.json", fixed));
}

// Its nodes start on line 3, and one of them must be "y".
std::string GraphWith(const std::string& nodes, const std::string& more = "") {
  return absl::StrCat(R"({"smelt": 1, "inputs": [{"name": "x", "dtype": "f32", "shape": ["n", 3]},
    {"name": "k", "dtype": "u8", "shape": []}], "nodes": [
    )",
                      nodes, "\n], \"outputs\": [\"y\"]", more, "}");
}

std::string NodeWith(const std::string& members) {
  return GraphWith(R"({"name": "y", )" + members + "}");
}

std::string SumWith(const std::string& members) {
  return NodeWith(R"("op": "reduce_sum", "inputs": ["x"], )" + members);
}

std::string Edited(const std::string& text, const std::string& from, const std::string& to) {
  EXPECT_TRUE(Mentions(text, {from}));
  return absl::StrReplaceAll(text, {{from, to}});
}

TEST(GraphJson, WritesBackEveryPartOfACanonicalFile) {
  const std::string text = R"({
  "smelt": 1,
  "name": "é \"all\"",
  "metadata": {"z": [1.50, null, true], "a": 123456789012345678901234567890},
  "inputs": [
    {"name": "x", "dtype": "f32", "shape": ["n", 4], "layout": "strided", "metadata": "kg"},
    {"name": "a\n\u001b", "dtype": "c64", "shape": [], "layout": "column_major"}
  ],
  "nodes": [
    {"name": "u", "op": "constant", "dtype": "u64", "shape": [], "value": 18446744073709551615},
    {"name": "i", "op": "constant", "dtype": "i64", "shape": [1], "value": [-9223372036854775808]},
    {"name": "f", "op": "constant", "dtype": "f32", "shape": [4], "value": [-0.0, 0.1, "nan", "-inf"]},
    {"name": "c", "op": "constant", "dtype": "c64", "shape": ["n"], "value": {"re": 1.0, "im": "inf"}},
    {"name": "e", "op": "constant", "dtype": "bool", "shape": [2, 0], "value": []},
    {"name": "y", "op": "add", "inputs": ["x", {"dtype": "f32", "shape": [], "value": 1e-05}], "metadata": {}},
    {"name": "flat", "op": "reshape", "inputs": ["y"], "shape": ["4*n"]},
    {"name": "r", "op": "reduce", "inputs": ["x"], "axes": [1], "keep_dims": false, "accumulate": "f64", "combine": {
      "smelt": 1,
      "inputs": [
        {"name": "a", "dtype": "f32", "shape": []},
        {"name": "b", "dtype": "f32", "shape": []}
      ],
      "nodes": [
        {"name": "m", "op": "maximum", "inputs": ["a", "b"]}
      ],
      "outputs": ["m"]
    }, "identity": "-inf"}
  ],
  "outputs": ["y", "x", "r"],
  "output_layouts": {"x": "column_major"},
  "aliases": {"y": "x"}
}
)";
  EXPECT_EQ(Convert(text), text);
}

TEST(GraphJson, RoundTripsEveryKindOfAttribute) {
  for (const char* members : {
           R"("op": "argmax", "axis": -1, "last": true, "keep_dims": true)",
           R"("op": "argmin")",
           R"("op": "reduce_variance", "axes": [], "ddof": 1)",
           R"("op": "clamp", "min": 0.1)",
           R"("op": "leaky_relu", "alpha": 0.3)",
           R"("op": "gelu", "approximate": "tanh")",
           R"("op": "cast", "dtype": "bf16")",
           R"("op": "dim", "axis": 0)",
           R"("op": "transpose", "perm": [1, 0])",
           R"("op": "unsqueeze", "axes": [-1])",
           R"("op": "log_softmax", "axis": 0)",
           R"("op": "slice", "axis": 1, "step": -1)",
           R"("op": "slice", "axis": 1, "start": 2, "stop": 1)",
           R"("op": "slice", "step": -2)",
           R"("op": "slice", "start": 1, "stop": "n - 1", "step": 2)",
       }) {
    const Graph graph = ParseGraph(NodeWith(absl::StrCat(R"("inputs": ["x"], )", members))).value();
    const absl::StatusOr<Graph> again = ParseGraph(Canonical(graph));
    ASSERT_TRUE(again.ok()) << again.status();
    EXPECT_EQ(ToString(*again), ToString(graph)) << members;
  }
}

TEST(GraphJson, KeepsASlicesBoundsAsWrittenWhileTheyHold) {
  const std::string bounds = R"("start": 1, "stop": -1)";
  Graph graph = ParseGraph(NodeWith(R"("op": "slice", "inputs": ["x"], )" + bounds)).value();
  EXPECT_TRUE(Mentions(Canonical(graph), {bounds}));
  graph.nodes.back().origin.slice.Set(Attr::kStart, Dim(2));
  EXPECT_EQ(ToString(ParseGraph(Canonical(graph)).value()), ToString(graph));
}

TEST(GraphJson, TakesFilesAsPeopleTypeThem) {
  const std::string clean = SumWith(R"("axes": [1])");
  ASSERT_TRUE(Mentions(Convert(clean), {R"("inputs": ["x"], "axes": [1], "keep_dims": false})"}));
  for (const std::string& messy : {
           "\xEF\xBB\xBF" + Edited(clean, "\n", "\r\n"),
           "// sums\n" + Edited(clean, "\n", "/* a\n note */") + " // the end",
           Edited(clean, R"("smelt": 1)", R"("$schema": "s.json", "smelt": 1.0)"),
           Edited(Edited(clean, "f32", "Float32"), "u8", "U8"),
           Edited(clean, "3]", "3.0]"),
           SumWith(R"("axes": 1)"),
           SumWith(R"("axes": [-1.0], "keep_dims": null, "accumulate": "native")"),
           SumWith(R"("axes_mask": [0, 1], "keep_dims": 0)"),
           SumWith(R"("axes_mask": [false, true])"),
       }) {
    EXPECT_EQ(Convert(messy), Convert(clean)) << messy;
  }
}

TEST(GraphJson, TakesAxesFromALaterConstant) {
  EXPECT_TRUE(Mentions(Convert(GraphWith(R"(
      {"name": "y", "op": "reduce_sum", "inputs": ["x"], "axes": "which"},
      {"name": "which", "op": "constant", "dtype": "i32", "shape": [1], "value": -1})")),
                       {R"("axes": [1])"}));
}

TEST(GraphJson, GivesABareNumberTheOtherOperandsDType) {
  const auto operands = [](const std::string& op, const std::string& list) {
    return Convert(NodeWith(absl::StrCat(R"("op": ")", op, R"(", "inputs": )", list)));
  };
  EXPECT_TRUE(Mentions(operands("sub", R"([2.0, "k"])"), {R"("u8", "shape": [], "value": 2})"}));
  EXPECT_TRUE(
      Mentions(operands("where", "[true, 1, 2]"), {R"("f32", "shape": [], "value": 2.0})"}));
  EXPECT_TRUE(Mentions(operands("gather", R"(["x", [0]])"), {R"("i64", "shape": [1])"}));
  EXPECT_TRUE(Mentions(operands("add", R"([1, {"dtype": "f16", "value": 2}])"),
                       {R"("f16", "shape": [], "value": 1.0})"}));
}

TEST(GraphJson, TurnsFixedInputsIntoConstants) {
  FixedInputs fixed;
  fixed.values["k"] = {Tensor::Filled(DType::kU8, {}, int64_t{1}), "k.npy"};
  fixed.values["x"] = {Tensor::Filled(DType::kF32, {2, 3}, 0.5), "x.npy"};
  const std::string text = GraphWith(R"(
      {"name": "s", "op": "reduce_sum", "inputs": ["x"], "axes": "k"},
      {"name": "y", "op": "broadcast_to", "inputs": ["s"], "shape": ["2*n", "n"]})");
  EXPECT_TRUE(Mentions(Convert(text, &fixed),
                       {R"("inputs": [],)", R"("axes": [1])", R"("shape": [4, 2])"}));
  EXPECT_EQ(fixed.sizes.Find("n"), 2);

  fixed.values["k"].tensor = Tensor::Filled(DType::kI64, {}, int64_t{1});
  EXPECT_TRUE(Mentions(Convert(text, &fixed), {"k.npy", "u8[]", "i64[]"}));
}

TEST(GraphJson, SaysWhereAndWhatIsWrong) {
  const std::string good = SumWith(R"("axes": [1])");
  const std::string at_y = R"(g.json:3: node "y" ()";
  const auto add = [](const char* operands) {
    return NodeWith(absl::StrCat(R"("op": "add", "inputs": )", operands));
  };
  const auto constant = [](const char* members) {
    return NodeWith(absl::StrCat(R"("op": "constant", )", members));
  };
  const auto ending = [](const char* more) {
    return GraphWith(R"({"name": "y", "op": "neg", "inputs": ["x"]})", more);
  };
  const std::vector<std::pair<std::string, std::vector<std::string>>> cases = {
      {" \n", {"g.json: the file is empty"}},
      {std::string("\xFF\xFE{\0}\0", 6), {"UTF-16"}},
      {std::string("{\0}\0", 4), {"UTF-16"}},
      {good + std::string("\0x", 2), {"binary"}},
      {good.substr(0, good.find("axes")), {"g.json:3:", "truncated"}},
      {good + "}", {"g.json:4:", "invalid JSON"}},
      {SumWith(R"("axes": [1],)"), {"g.json:3:", "remove the comma"}},
      {"```json\n" + good + "\n```", {"g.json:1:", "Markdown fence"}},
      {add(R"(["x", NaN])"), {"g.json:3:", R"("nan")"}},
      {SumWith("\"metadata\": " + std::string(100000, '[')), {"g.json:3:", "nested"}},
      {SumWith("\"axes\": 0,\n\"axes\": 1"), {R"(g.json:4: the key "axes" is given twice in "y")"}},
      {"[1]", {"expected a graph"}},
      {"{}", {"version is missing"}},
      {R"({"future": 1, "smelt": 2})", {"version 2", "reads version 1"}},
      {Edited(good, "nodes", "node"), {"g.json:2:", R"(did you mean "nodes")"}},
      {Edited(good, "u8", "unit8"), {R"(g.json:2: input "k")", R"(did you mean "uint8")"}},
      {Edited(good, R"(, "shape": [])", ""), {R"(input "k")", R"("shape" is missing)"}},
      {Edited(good, "3]", "3.5]"), {"g.json:1:", "whole number", "3.5"}},
      {Edited(good, "3]", "-1]"), {R"(g.json:1: input "x")", "-1"}},
      {Edited(good, "3]", R"(3], "layout": "row-major")"), {R"(did you mean "row_major")"}},
      {Edited(good, R"("k")", R"("y")"), {"g.json:3:", "already used on line 2"}},
      {Edited(good, R"("k")", R"("")"), {"g.json:2:", "not empty"}},
      {Edited(good, "reduce_sum", "reduce_men"), {at_y, R"(did you mean "reduce_mean")"}},
      {Edited(good, R"(["y"])", R"(["yy"])"), {"g.json:4:", R"(did you mean "y")"}},
      {Edited(good, R"(["y"])", R"(["y", "y"])"), {"listed twice"}},
      {SumWith(R"("keepdims": true)"), {at_y, R"(did you mean "keep_dims")"}},
      {SumWith(R"("keep_dims": "yes")"), {at_y, R"(expected true or false, found "yes")"}},
      {SumWith("\n\"axes\": 0.5\n"), {R"(g.json:4: node "y" (reduce_sum): "axes": expected)"}},
      {SumWith(R"("axes": [7])"), {at_y, "7"}},
      {SumWith(R"("axes": "k")"), {at_y, "--constant"}},
      {SumWith(R"("axes": [0], "axes_mask": [1, 0])"), {at_y, "both"}},
      {SumWith(R"("axes_mask": [1])"), {at_y, "2 dimensions", "a list of 1"}},
      {SumWith(R"("axes_mask": [1, 2])"), {at_y, "found 2"}},
      {add(R"(["x", "xx"])"), {at_y, R"("xx"; did you mean "x")"}},
      {add(R"(["k", 256])"), {at_y, "u8 cannot hold 256"}},
      {add(R"(["k", 0.5])"), {at_y, "u8 cannot hold 0.5"}},
      {add(R"(["x", null])"), {at_y, "found null"}},
      {add(R"(["x", {"value": 1}])"), {at_y, R"("dtype" is missing)"}},
      {GraphWith(R"({"name": "y", "op": "neg", "inputs": ["z"]},
                    {"name": "z", "op": "neg", "inputs": ["y"]})"),
       {at_y, R"(cycle "y" -> "z" -> "y")"}},
      {constant(R"("dtype": "f32")"), {at_y, "neither"}},
      {constant(R"("dtype": "f32", "value": [[1, 2], [3]])"), {at_y, "list of 2", "list of 1"}},
      {constant(R"("dtype": "f32", "shape": [1e12], "value": [1])"),
       {at_y, "list of 1000000000000"}},
      {constant(R"("dtype": "f32", "shape": ["n"], "value": [1])"), {at_y, "fixed shape"}},
      {constant(R"("dtype": "i64", "value": -9223372036854775809)"), {at_y, "i64 cannot hold"}},
      {constant(R"("dtype": "u64", "value": 18446744073709551616)"), {at_y, "u64 cannot hold"}},
      {constant(R"("dtype": "f32", "value": {"re": 1, "im": 2})"), {at_y, "dtype f32"}},
      {ending(R"(, "aliases": {"x": "x"})"), {"g.json:4:", R"("x" is not an output)"}},
      {ending(R"(, "aliases": {"y": "y"})"), {"g.json:4:", R"("y" is not an input)"}},
      {ending(R"(, "aliases": {"y": "k"})"), {"g.json", "f32[n,3]", "u8[]"}},
      {ending(R"(, "output_layouts": {"y": "strided"})"), {"g.json", "strided"}},
      {ending(R"(, "typical_sizes": {"m": 1})"), {"g.json:4:", R"(no symbol "m")"}},
      {ending(R"(, "typical_sizes": {"n": 0})"), {"g.json:4:", "from 1 to 2^40"}},
      {ending(R"(, "typical_sizes": {"n": "few"})"), {"g.json:4:", "typical_sizes", "few"}},
      {ending(R"(, "typical_sizes": [1])"), {"g.json:4:", "an object"}},
      {NodeWith(R"("op": "\u001b[2J")"), {R"(unknown op "\x1b[2J")"}},
  };
  for (const auto& [text, parts] : cases) {
    const std::string message = Convert(text);
    EXPECT_TRUE(Mentions(message, {"error: g.json"}));
    EXPECT_TRUE(Mentions(message, parts));
  }
}

TEST(GraphJson, ReadsConstantFilesOnlyInOrBelowItsFolder) {
  const ScratchFolder folder;
  const std::string bytes = ReadBytes(DataPath("fortran.npy"));
  const std::string outside = folder.Write("model2/w.npy", bytes);
  folder.Write("model/below/w.npy", bytes);
  std::filesystem::create_symlink("below/w.npy", folder.Path("model/near.npy"));
  std::filesystem::create_symlink(outside, folder.Path("model/far.npy"));
  const auto graph = [](const std::string& file, const char* more = "") {
    return NodeWith(absl::StrCat(R"("op": "constant", "file": ")", file, "\"", more));
  };
  const auto read = [&folder](const std::string& text) {
    return Canonical(ReadGraph(folder.Write("model/g.json", text)));
  };
  for (const char* file : {"below/w.npy", "near.npy", "../model/below/w.npy"}) {
    EXPECT_TRUE(Mentions(read(graph(file)), {R"("value": [[1, 2, 3], [4, 5, 6]])"}));
  }
  for (const char* file : {"../model2/w.npy", "far.npy", outside.c_str(), "../absent.npy"}) {
    EXPECT_TRUE(Mentions(read(graph(file)), {"g.json:3:", "outside the graph's folder"}));
  }
  EXPECT_TRUE(Mentions(read(graph("absent.npy")), {"absent.npy", "No such file"}));
  EXPECT_TRUE(Mentions(read(graph("near.npy", R"(, "dtype": "f32")")),
                       {"near.npy: expected f32[2,3], found i16[2,3]"}));
  EXPECT_TRUE(Mentions(Canonical(ParseGraph(graph("near.npy"))), {"no folder"}));
}

TEST(GraphJson, SortsALongChainGivenBackwards) {
  constexpr int kLength = 100000;
  std::string nodes = R"({"name": "y", "op": "neg", "inputs": ["1"]})";
  for (int i = 1; i < kLength; ++i) {
    absl::StrAppend(&nodes, R"(,{"name":")", i, R"(","op":"neg","inputs":[")",
                    i + 1 < kLength ? absl::StrCat(i + 1) : "x", "\"]}");
  }
  const Graph graph = ParseGraph(GraphWith(nodes)).value();
  EXPECT_EQ(graph.size(), kLength + 2);
  EXPECT_EQ(graph.nodes.back().origin.name, "y");
}

absl::StatusOr<Tensor> ParseTensor(const std::string& text, const TensorType& declared) {
  return ReadInputTensor(ParseJson(text, "i.json").value(), declared, Place("i.json"));
}

TEST(TensorJson, KeepsTheBitsOfEveryDType) {
  std::mt19937_64 bits(1);
  for (const DTypeInfo& info : kDTypes) {
    const Tensor tensor = Tensor::Allocate(info.dtype, {20, 50}).value();
    const int64_t bytes = tensor.size() * info.bytes;
    for (int64_t i = 0; i < bytes; ++i) tensor.data[i] = static_cast<std::byte>(bits());
    const Tensor parts = {{RealPart(info.dtype),
                           {bytes / ByteSize(RealPart(info.dtype))},
                           {ByteSize(RealPart(info.dtype))},
                           tensor.data}};
    for (int64_t i = 0; i < parts.size(); ++i) {  // A NaN's payload is not kept.
      parts.Set(i, std::isnan(ToDouble(parts.Get(i))) ? Scalar(-0.0) : parts.Get(i));
    }
    std::ostringstream text;
    WriteTensor(tensor, text);
    const Tensor again = ParseTensor(text.str(), {}).value();
    ASSERT_EQ(again.type(), tensor.type());
    EXPECT_EQ(std::memcmp(again.data, tensor.data, bytes), 0) << info.name;
  }
}

TEST(TensorJson, TakesEachShortForm) {
  const std::vector<std::tuple<std::string, TensorType, std::string>> cases = {
      {"[1, 2]", {DType::kI8, {2}}, R"("i8", "shape": [2], "value": [1, 2])"},
      {R"({"shape": [2], "value": 7})", {DType::kI8, {2}}, R"([2], "value": [7, 7])"},
      {R"({"dtype": "u8", "value": 7})", {DType::kI8, {}}, R"("u8", "shape": [], "value": 7)"},
      {R"({"re": 1, "im": -0})", {DType::kC64, {}}, R"({"re": 1.0, "im": -0.0})"},
      {"[]", {DType::kF32, {Dim::Symbol("n"), 3}}, R"([0, 3], "value": [])"},
      {R"({"shape": [2, 0], "value": 0})", {DType::kF32, {2, 0}}, "[[], []]"},
      {"[true, 0, 1]", {DType::kBool, {3}}, "[true, false, true]"},
      {R"(["NaN", "-Infinity", 1e-999])", {DType::kF64, {3}}, R"(["nan", "-inf", 0.0])"},
      {"[9007199254740993.0, 1e18]", {DType::kI64, {2}}, "[9007199254740993, 1000000000000000000]"},
  };
  for (const auto& [text, declared, expected] : cases) {
    std::ostringstream written;
    WriteTensor(ParseTensor(text, declared).value(), written);
    EXPECT_TRUE(Mentions(written.str(), {expected}));
  }
}

}  // namespace
}  // namespace smelt
