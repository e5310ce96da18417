#include <filesystem>

#include "absl/strings/str_cat.h"
#include "compiler/compile.h"
#include "frontends/graph_files.h"
#include "frontends/onnx/import.h"
#include "gmock/gmock.h"
#include "ir/shapes/equalities.h"
#include "newer_fields.pb.h"
#include "tests/frontends/onnx/text/model_text.h"
#include "tests/frontends/test_files.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string PortTypes(const absl::StatusOr<Graph>& graph) {
  if (!graph.ok()) return std::string(graph.status().message());
  const Signature signature = SignatureOf(*graph);
  std::string text;
  for (const Port& port : signature.inputs) text += ToString(port.type) + " ";
  for (const Port& port : signature.outputs) text += "-> " + ToString(port.type);
  return text;
}

onnx::ModelProto WithExternalData(const std::string& location, const std::string& offset) {
  onnx::ModelProto model = ParseModel(18, "w = u8[2]{0}; y = Identity(w)");
  onnx::TensorProto& tensor = *model.mutable_graph()->mutable_initializer(0);
  tensor.clear_raw_data();
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : std::map<std::string, std::string>{
           {"location", location}, {"offset", offset}, {"length", "2"}}) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return model;
}

TEST(OnnxModels, OpenSizesBecomeSymbolsThatAreCheckedAtRunTime) {
  const auto graph =
      Import(ParseModel(18, "a = f32[batch size,?]; b = f32[batch_size,?]; y = Add(a, b)"));
  EXPECT_THAT(PortTypes(graph),
              testing::StartsWith("f32[batch_size_2,a_1] f32[batch_size,b_1] -> "));
  EXPECT_EQ(Results(graph, {"f32[1,2]{1,2}", "f32[2,1]{3,5}"}), "f32[2,2]{4,5,6,7}");
  EXPECT_EQ(Results(graph, {"f32[1,2]{1,2}", "f32[1,2]{3,4}"}), "f32[1,2]{4,6}");
  EXPECT_THAT(Results(graph, {"f32[1,2]{0}", "f32[1,3]{0}"}),
              testing::ContainsRegex(R"(m.onnx: node "y" \(Add\): .* does not broadcast)"));
}

TEST(OnnxModels, PlaceholdersNameNoSymbol) {
  for (const std::string name : {"None", "-1", "*"}) {
    const auto graph =
        Import(ParseModel(18, absl::StrCat("x = f32[", name, ",", name, "]; y = Neg(x)")));
    EXPECT_EQ(Results(graph, {"f32[1,2]{1,2}"}), "f32[1,2]{-1,-2}");
  }
}

TEST(OnnxModels, SizesThatMustBeEqualBecomeOneAndDoNotBroadcast) {
  const auto graph = Import(
      ParseModel(18, "a = f32[n,2]; b = f32[m,2]; s = Add(a, b); y = Concat(s, a, b) axis=1"));
  EXPECT_EQ(PortTypes(graph), "f32[n,2] f32[m,2] -> f32[n,6]");
  EXPECT_EQ(std::ranges::count(graph->nodes, Op(Composite::kStretch), &Node::op), 0);
  EXPECT_THAT(Results(graph, {"f32[2,2]{0}", "f32[1,2]{0}"}), HasSubstr("found 1 against 2"));
  SymbolValues sizes;
  sizes.Set("m", 7);
  DeduceSizes(*graph, sizes);
  EXPECT_EQ(sizes.Find("n"), 7);
}

TEST(OnnxModels, AMaskThatMayBeOneIsTakenToBeAsLongAsWhatItMasks) {
  const auto graph = Import(ParseModel(
      18, "a = f32[past]; b = f32[t]; m = f32[all]; c = Concat(a, b) axis=0; y = Mul(c, m)"));
  EXPECT_EQ(Results(graph, {"f32[1]{1}", "f32[1]{2}", "f32[1]{3}"}), "f32[2]{3,6}");
  SymbolValues sizes;
  sizes.Set("past", 7);
  sizes.Set("t", 2);
  DeduceSizes(*graph, sizes);
  EXPECT_EQ(sizes.Find("all"), 9);
}

TEST(OnnxModels, SqueezeWithoutAxesFailsARunInWhichASymbolIsOne) {
  const auto graph = Import(
      ParseModel(9, "x = f32[n,t,1]; l = Slice(x) starts=[0] ends=[1] axes=[1]; y = Squeeze(l)"));
  EXPECT_EQ(Results(graph, {"f32[2,2,1]{1,2,3,4}"}), "f32[2]{1,3}");
  EXPECT_TRUE(Mentions(Results(graph, {"f32[1,2,1]{0}"}), {"(Squeeze)", "the size n", "is 1"}));
}

TEST(OnnxModels, ASliceOfOneElementMayBeEmpty) {
  const auto graph =
      Import(ParseModel(9, "x = f32[n]; y = Slice(x) starts=[-1] ends=[9223372036854775807]"));
  EXPECT_EQ(Results(graph, {"f32[0]{}"}), "f32[0]{}");
}

TEST(OnnxModels, ARangeMayHaveFractionsOfASymbol) {
  const auto graph = Import(ParseModel(18, R"(
    x = f32[n]; zero = f32[]{0}; one = f32[]{1}; size = Size(x); real = Cast(size) to=1
    step = Div(one, real); y = Range(zero, one, step))"));
  EXPECT_EQ(Results(graph, {"f32[4]{0}"}), "f32[4]{0,0.25,0.5,0.75}");
}

TEST(OnnxModels, ADivisorOfAnySignMayDecideAShape) {
  const auto graph = Import(ParseModel(18, R"(
    x = i8[h,w]; three = i64[1]{3}; zero = i64[1]{0}; h = Shape(x) end=1; w = Shape(x) start=1
    less = Sub(w, three); end = Div(h, less); y = Slice(x, zero, end))"));
  EXPECT_EQ(Results(graph, {"i8[3,5]{0}"}), "i8[1,5]{0,0,0,0,0}");
  EXPECT_EQ(Results(graph, {"i8[3,1]{1,2,3}"}), "i8[2,1]{1,2}");
}

TEST(OnnxModels, NodesMayBeUnsortedAndUnusedOnesDoNotMatter) {
  onnx::ModelProto model = ParseModel(
      18, "x = f32[]{2}; bad = f32[1]{0}; y = Neg(z); u = LSTM(bad, none); z = Abs(x); return y");
  model.mutable_graph()->mutable_initializer(1)->set_data_type(onnx::TensorProto::STRING);
  EXPECT_EQ(Results(Import(model)), "f32[]{-2}");
}

TEST(OnnxModels, TheHighestOpsetCounts) {
  onnx::ModelProto model = ParseModel(11, "x = f32[1,2,1]{0}; y = Softmax(x)");
  EXPECT_EQ(Results(Import(model)), "f32[1,2,1]{0.5,0.5}");
  model.add_opset_import()->set_version(13);
  EXPECT_EQ(Results(Import(model)), "f32[1,2,1]{1,1}");
}

TEST(OnnxModels, AnIfTakesTheBranchThatIsKnown) {
  const auto with_condition = [](const std::string& condition) {
    onnx::ModelProto model = ParseModel(18, "x = f32[]{3}; c = " + condition + "; y = If(c)");
    for (const auto& [name, body] : {std::pair("then_branch", "w = f32[]{2}; r = Mul(x, w)"),
                                     std::pair("else_branch", "r = LSTM(x)")}) {
      onnx::AttributeProto& branch = *model.mutable_graph()->mutable_node(0)->add_attribute();
      branch.set_name(name);
      branch.set_type(onnx::AttributeProto::GRAPH);
      *branch.mutable_g() = ParseModel(18, body).graph();
    }
    return Results(Import(model));
  };
  EXPECT_EQ(with_condition("bool[]{1}"), "f32[]{6}");
  EXPECT_THAT(with_condition("bool[]{0}"), HasSubstr("LSTM"));
  EXPECT_THAT(with_condition("bool[]"), HasSubstr("--constant c=FILE"));
}

TEST(OnnxModels, ShapeArithmeticKeepsABatchDynamic) {
  const auto graph = Import(ParseModel(18, R"(
    x = f32[n,t,6]; zero = i64[]{0}; one = i64[]{1}; shape = Shape(x)
    t = Gather(shape, one); count = Range(zero, t, one); return count)"));
  EXPECT_EQ(PortTypes(graph), "f32[n,t,6] -> i64[t]");
  EXPECT_EQ(Results(graph, {"f32[1,2,6]{0}"}), "i64[2]{0,1}");
  EXPECT_EQ(PortTypes(Import(ParseModel(18, R"(
    x = f32[n,t,6]; two = i64[1]{2}; rest = i64[1]{-1}; n = Shape(x) end=1; heads = Mul(n, two)
    target = Concat(heads, rest) axis=0; open = Equal(target, rest); kept = Where(open, rest, target)
    y = Reshape(x, kept))"))),
            "f32[n,t,6] -> f32[2*n,3*t]");
}

TEST(OnnxModels, UnsignedShapeArithmeticWraps) {
  const auto results = [](const std::string& five, const std::string& rest) {
    const std::string start = "x = i8[n]; five = " + five + R"(; zero = i64[1]{0}; n = Shape(x)
      u = CastLike(n, five); less = Sub(u, five); )";
    return Results(Import(ParseModel(18, start + rest)), {"i8[3]{1,2,3}"});
  };
  const std::string slice = "; y = Slice(x, zero, end)";
  EXPECT_EQ(results("u32[]{5}", "end = Cast(less) to=7" + slice), "i8[3]{1,2,3}");
  EXPECT_EQ(results("u32[]{5}", "end = Cast(less) to=6" + slice), "i8[1]{1}");
  EXPECT_EQ(results("u64[]{5}", "end = Cast(less) to=7" + slice), "i8[1]{1}");
  for (const char* five : {"u32[]{5}", "u64[]{5}"})
    EXPECT_EQ(results(five, "b = Greater(less, five); k = Cast(b) to=7; y = Gather(k, zero)"),
              "i64[1]{1}");
}

TEST(OnnxModels, OneElementOfADynamicAxisBroadcasts) {
  const auto graph = Import(ParseModel(9, R"(
    x = f32[n]; first = Slice(x) starts=[0] ends=[1]; last = Slice(x) starts=[-1] ends=[9223372036854775807]
    rest = Sub(x, first); y = Mul(rest, last))"));
  EXPECT_EQ(Results(graph, {"f32[3]{1,2,4}"}), "f32[3]{0,4,12}");
}

TEST(OnnxModels, TheMaximumOfAnAxisThatTurnsOutEmptyIsMinusInfinity) {
  const auto graph = Import(ParseModel(18, "x = f32[n]; y = ReduceMax(x)"));
  EXPECT_EQ(Results(graph, {"f32[0]{}"}), "f32[1]{-inf}");
}

TEST(OnnxModels, AnInputThatDecidesAShapeMustBeFixed) {
  const onnx::ModelProto model =
      ParseModel(18, "x = f32[4]; s = i64[k]; t = Abs(s); y = Reshape(x, t)");
  EXPECT_TRUE(Mentions(Results(Import(model)), {R"(node "y" (Reshape))", "--constant s=FILE"}));
  FixedInputs fixed = {{{"s", {ParseTensor("i64[2]{-2,2}"), "s.npy"}}}};
  EXPECT_EQ(PortTypes(Import(model, "m.onnx", &fixed)), "f32[4] -> f32[2,2]");
}

TEST(OnnxModels, AnInputWithAnInitializerIsAConstantThatCanBeReplaced) {
  const onnx::ModelProto model =
      ParseModel(18, "w = f32[1]; w = f32[1]{3}; y = Neg(w); return y w");
  EXPECT_EQ(Results(Import(model)), "f32[1]{-3} f32[1]{3}");
  FixedInputs fixed = {{{"w", {ParseTensor("f32[1]{5}"), "w.npy"}}}};
  EXPECT_EQ(Results(Import(model, "m.onnx", &fixed)), "f32[1]{-5} f32[1]{5}");
}

TEST(OnnxModels, TensorsMayBeTypedOrSparse) {
  onnx::ModelProto model =
      ParseModel(18, "h = f16[1]{0}; v = i8[2]{0}; i = i64[2]{3,0}; return h s");
  onnx::GraphProto& graph = *model.mutable_graph();
  for (const int position : {0, 1}) graph.mutable_initializer(position)->clear_raw_data();
  graph.mutable_initializer(0)->add_int32_data(0xC000);
  for (const int value : {-5, 6}) graph.mutable_initializer(1)->add_int32_data(value);
  onnx::SparseTensorProto& sparse = *graph.add_sparse_initializer();
  *sparse.mutable_values() = graph.initializer(1);
  sparse.mutable_values()->set_name("s");
  *sparse.mutable_indices() = graph.initializer(2);
  for (const int size : {2, 2}) sparse.add_dims(size);
  EXPECT_EQ(Results(Import(model)), "f16[1]{-2} i8[2,2]{6,0,0,-5}");
  graph.mutable_initializer(1)->add_int32_data(7);
  graph.add_output()->set_name("v");
  EXPECT_EQ(Results(Import(model)),
            R"(m.onnx: node "v" (initializer): expected the 2 elements of i8[2]; found 3)");
}

TEST(OnnxModels, FunctionsAreInlinedWithTheirAttributesAndDefaults) {
  onnx::ModelProto model =
      ParseModel(18, "x = f32[]{-8}; a = my.Twice(x) slope=0.25; b = my.Twice(x); return a b");
  AddFunction(model, "Leak",
              "v = f32[]; top = f32[]; l = LeakyRelu(v) alpha=@by; r = Clip(l, _, top)");
  onnx_import::NewerFunctionFields defaults;
  *defaults.add_attribute_proto() =
      ParseModel(18, "y = Any() slope=0.5").graph().node(0).attribute(0);
  onnx::FunctionProto& twice =
      AddFunction(model, "Twice", "v = f32[]; a = my.Leak(v) by=@slope; b = my.Leak(a) by=@slope");
  ASSERT_TRUE(twice.MergeFromString(defaults.SerializeAsString()));
  EXPECT_EQ(Results(Import(model)), "f32[]{-0.5} f32[]{-2}");

  model.mutable_functions(0)->mutable_node(0)->set_domain("my");
  model.mutable_functions(0)->mutable_node(0)->set_op_type("Twice");
  EXPECT_THAT(Results(Import(model)), HasSubstr("a function calls itself"));
}

void ExpectPastLimit(const absl::StatusOr<Graph>& graph, const std::string& limit) {
  EXPECT_EQ(graph.status().code(), absl::StatusCode::kOutOfRange);
  EXPECT_THAT(Results(graph), HasSubstr("the limit \"" + limit + "\""));
}

TEST(OnnxModels, FunctionsThatDoubleAtEachLevelAreRefused) {
  onnx::ModelProto model = ParseModel(18, "x = f32[]; y = my.F60(x)");
  AddFunction(model, "F0", "v = f32[]; r = Neg(v)");
  for (int level = 1; level <= 60; ++level)
    AddFunction(model, absl::StrCat("F", level),
                absl::StrCat("v = f32[]; a = my.F", level - 1, "(v); b = my.F", level - 1, "(a)"));
  ExpectPastLimit(Import(model), "added_nodes");
}

TEST(OnnxModels, AFewBytesCannotAskForMuchMemory) {
  onnx::ModelProto model = ParseModel(18, "v = f32[1]{1}; i = i64[1]{0}; return s");
  onnx::SparseTensorProto& sparse = *model.mutable_graph()->add_sparse_initializer();
  *sparse.mutable_values() = model.graph().initializer(0);
  sparse.mutable_values()->set_name("s");
  *sparse.mutable_indices() = model.graph().initializer(1);
  sparse.add_dims(int64_t{1} << 31);
  ExpectPastLimit(Import(model), "unpacked_bytes");

  model = ParseModel(18, "w = f32[300]{1}; y = Neg(w)");
  ExpectPastLimit(ImportOnnx({"m", model.SerializeAsString()}, nullptr, {.constant_bytes = 1000}),
                  "constant_bytes");
  for (int i = 0; i < 200'000; ++i) model.mutable_graph()->mutable_node(0)->add_attribute();
  ExpectPastLimit(ImportOnnx({"m", model.SerializeAsString()}, nullptr, {.nodes = 10}), "nodes");
}

TEST(OnnxModels, ExternalDataComesOnlyFromTheModelsFolder) {
  const ScratchFolder folder;
  folder.Write("model/data/w.bin", "abcd");
  std::filesystem::create_symlink(folder.Write("secret", "abcd"), folder.Path("model/link"));
  const std::string path = folder.Write("model/m.onnx", "");
  EXPECT_EQ(Results(Import(WithExternalData("data/w.bin", "1"), path)), "u8[2]{98,99}");
  EXPECT_THAT(Results(Import(WithExternalData("data/w.bin", "3"), path)),
              HasSubstr("is truncated"));
  EXPECT_THAT(Results(Import(WithExternalData("data/w.bin", "1"), "")),
              HasSubstr("a model in memory"));
  for (const std::string& outside :
       {std::string("../secret"), std::string("link"), folder.Path("secret")})
    EXPECT_THAT(Results(Import(WithExternalData(outside, "0"), path)), HasSubstr("is outside"))
        << outside;
}

TEST(OnnxModels, ExternalDataMayLackALengthAndLieInACacheOfLinks) {
  const ScratchFolder folder;
  folder.Write("snapshot/readme", "");
  const auto link = [&](const std::string& target, const std::string& name) {
    std::filesystem::create_symlink(folder.Write(target, "abcd"), folder.Path("snapshot/" + name));
    return folder.Path("snapshot/" + name);
  };
  const std::string path = link("blobs/1", "m.onnx");
  link("blobs/2", "data");
  link("secret", "other");
  onnx::ModelProto model = WithExternalData("data", "1");
  model.mutable_graph()->mutable_initializer(0)->mutable_external_data()->DeleteSubrange(0, 1);
  EXPECT_EQ(Results(Import(model, path)), "u8[2]{98,99}");
  for (const char* outside : {"other", "../blobs/2"})
    EXPECT_THAT(Results(Import(WithExternalData(outside, "0"), path)), HasSubstr("is outside"));
}

TEST(OnnxModels, OneMessageListsEveryUnsupportedOperator) {
  onnx::ModelProto model =
      ParseModel(18, "x = f32[1]; a = GRU(x); b = GRU(a); c = other.Add(b); d = my.F(c)");
  AddFunction(model, "F", "v = f32[]; inner = Det(v)");
  AddFunction(model, "Unused", "v = f32[]; r = LSTM(v)");
  EXPECT_EQ(Results(Import(model)),
            "m.onnx: 3 operators are not supported:\n  Det, in node \"inner\"\n"
            "  GRU, in node \"a\" and 1 more\n  other.Add, in node \"c\"");
}

TEST(OnnxModels, MistakesNameTheirNodeAndCause) {
  const auto error = [](int opset, const std::string& node) {
    return Results(Import(ParseModel(opset, "x = f32[2,3]; " + node)));
  };
  EXPECT_TRUE(Mentions(error(18, "y = ReduceSum(x) axes=[0]"),
                       {R"("y" (ReduceSum))", R"(no attribute "axes")"}));
  EXPECT_THAT(error(11, "y = ReduceSum(x, x)"), HasSubstr("only from opset 13"));
  EXPECT_THAT(error(18, "y = Elu(x) alpha=1"), HasSubstr("must be of type FLOAT; found INT"));
  EXPECT_THAT(error(18, "y = Add(x)"), HasSubstr("its input 1 is missing"));
  EXPECT_THAT(error(18, "y = Neg(z)"), HasSubstr(R"(gives the value "z")"));
  EXPECT_THAT(error(18, "y = Neg(x); y = Abs(x)"), HasSubstr("defined twice"));
  EXPECT_THAT(error(18, "x = Neg(x)"), HasSubstr("uses its own result"));
  EXPECT_THAT(error(18, "y = Cast(x) to=8"), HasSubstr("data type string is not supported"));
  EXPECT_THAT(error(18, "y = Softmax(x) axis=2"), HasSubstr("axis 2 is out of range"));
  EXPECT_THAT(error(13, "a,b = Split(x) axis=1"), HasSubstr("its parts add up to 4"));
  EXPECT_THAT(error(18, "i = i64[2,1]{0}; u = f32[3,2]; y = ScatterND(x, i, u)"),
              HasSubstr("expected updates of f32[2,3]"));
  EXPECT_THAT(
      error(18, "i = i64[]{0}; u = f32[]; y = ScatterElements(x, i, u) axis=1 reduction=mul"),
      HasSubstr("must have the rank"));
  EXPECT_THAT(error(28, "y = Neg(x)"), HasSubstr("opsets 7 to 27; found 28"));
}

TEST(OnnxModels, AnEmptyOrTruncatedFileIsNamedAsSuch) {
  const std::string bytes = ParseModel(18, "x = f32[2]; y = Neg(x)").SerializeAsString();
  EXPECT_EQ(Results(ParseGraphFile({"m.onnx", ""})), "m.onnx: the file is empty");
  for (size_t size = 1; size < bytes.size(); ++size)
    EXPECT_THAT(Results(ParseGraphFile({"m.onnx", {bytes.data(), size}})), HasSubstr("truncated"))
        << size;
  EXPECT_EQ(PortTypes(ParseGraphFile({"", bytes})), "f32[2] -> f32[2]");
}

TEST(OnnxModels, LargeWeightsAreSavedBesideTheGraph) {
  const ScratchFolder folder;
  const auto graph = Import(
      ParseModel(18, "w = f32[2000]{0.5}; b = f32[2]{1,2}; s = ReduceSum(w); y = Add(s, b)"));
  ASSERT_TRUE(SaveGraph(graph.value(), folder.Path("g.json")).ok());
  EXPECT_THAT(folder.List(), ElementsAre("g.constant0.npy", "g.json"));
  EXPECT_EQ(Results(ReadGraph(folder.Path("g.json"))), "f32[2]{1001,1002}");
}

TEST(OnnxModels, OperatorsFuseUnderTheirOwnNames) {
  const auto graph = Import(ParseModel(18, R"(
    x = f32[n,t]; last = i64[1]{1}; top = ReduceMax(x, last); low = Sub(x, top); e = Elu(low); y = Softmax(e))"));
  const Plan plan = Compile(graph.value(), {}).value();
  ASSERT_EQ(plan.calls.size(), 1);
  EXPECT_THAT(plan.calls.front().nodes, testing::UnorderedElementsAre("top", "low", "e", "y"));
}

}  // namespace
}  // namespace smelt
