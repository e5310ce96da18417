// What products promise beyond right values, which schedules_test.cc and the hunt check.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "compiler/tree/tree.h"
#include "frontends/carried_graph.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

using testing::HasSubstr;

// Inputs whose names start with "w" become constants.
Graph WithWeights(const std::string& text) {
  Graph graph = ParseGraph(text).value();
  Random random(1);
  std::erase_if(graph.inputs, [&](const GraphInput& input) {
    Node& node = graph.nodes[input.node];
    if (!node.origin.name.starts_with("w")) return false;
    const Tensor value =
        Tensor::Allocate(node.type.dtype, SymbolValues().Evaluate(node.type.shape).value()).value();
    FillSmoothly(random, value);
    node = {OpKind::kConstant, {}, {{Attr::kValue, value}}, node.type, node.origin};
    return true;
  });
  return graph;
}

int64_t ConstantBytes(const Plan& plan) {
  int64_t bytes = 0;
  for (const Tensor& constant : plan.constants) bytes += constant.size() * ByteSize(constant.dtype);
  return bytes;
}

Tensor RandomMatrix(Random& random, int64_t rows, int64_t columns) {
  Tensor matrix = Tensor::Allocate(DType::kF32, {rows, columns}).value();
  FillSmoothly(random, matrix);
  return matrix;
}

Tensor ResultOf(const Graph& graph, const std::vector<Tensor>& inputs) {
  return RunFenced(CompileAndLoad(graph, {}).value(), inputs).value().front();
}

TEST(Weights, WhatDependsOnlyOnConstantsIsComputedOnceAndHeldOnce) {
  const Plan plan =
      Compile(
          WithWeights(
              "x = f32[n,256]; w = f32[256,512]; wa = f32[256,8]; wb = f32[8,512]; ws = f32[512]; "
              "l = matmul(wa, wb); s = add(w, l); e = exp(ws); m = mul(s, e); y = matmul(x, m)"))
          .value();
  EXPECT_EQ(plan.calls.size(), 1);
  EXPECT_EQ(ConstantBytes(plan), 256 * 512 * sizeof(float));
}

TEST(Weights, HaveTheBitsThatARunWouldGiveThem) {
  const std::string text = "w = f32[1000]; t = tanh(w); y = sigmoid(t)";
  const Graph folded = WithWeights(text);
  EXPECT_THAT(CompileToText(folded, {}, CompileStage::kGraph).value(),
              testing::Not(HasSubstr("tanh")));
  const Tensor early = ResultOf(folded, {});
  const Tensor late =
      ResultOf(ParseGraph(text).value(), {folded[0].attributes.Get<Tensor>(Attr::kValue)});
  for (int64_t i = 0; i < early.size(); ++i) ASSERT_EQ(early.Get(i), late.Get(i)) << i;
}

TEST(Weights, StayNarrow) {
  for (const auto& [text, bytes] : std::vector<std::pair<std::string, int>>{
           {"x = f16[n,256]; w = f16[256,512]; y = matmul(x, w)", 2},
           {"x = f32[n,256]; w = bf16[512,256]; c = cast(w) dtype=f32; t = transpose(c); y = "
            "matmul(x, t)",
            2},
           {"x = f32[n,256]; w = i8[256,512]; c = cast(w) dtype=f32; z = sub(c, 3); s = mul(z, "
            "0.1); y = matmul(x, s)",
            1},
           {"x = i8[n,256]; w = i8[256,512]; y = matmul(x, w)", 1}}) {
    const Plan plan = Compile(WithWeights(text)).value();
    EXPECT_EQ(plan.calls.size(), 1) << text;
    EXPECT_EQ(ConstantBytes(plan), 256 * 512 * bytes) << text;
  }
}

TEST(Weights, ABadIndexAmongConstantsStillFailsTheRun) {
  const Graph graph = WithWeights(
      "w = f32[100,100]; j = iota() dtype=i64 shape=[100]; i = add(j, 1); y = gather(w, i)");
  EXPECT_THAT(std::string(RunFenced(CompileAndLoad(graph, {}).value(), {}).status().message()),
              HasSubstr("out of range"));
}

constexpr const char* kBytes =
    "a = u8[12,$]; b = i8[$,32]; x = cast(a) dtype=i32; z = cast(b) dtype=i32; y = matmul(x, z)";

TEST(ProductsOfBytes, AreExactAtTheEndsOfTheirRange) {
  for (const int64_t terms : {64, 1025, 40000}) {
    const Graph graph =
        ParseGraph(absl::StrReplaceAll(kBytes, {{"$", absl::StrCat(terms)}})).value();
    const Tensor a =
        Tensor::WithLayout(Tensor::Filled(DType::kU8, {12, terms}, 255.0), Layout::kRowMajor)
            .value();
    const Tensor b =
        Tensor::WithLayout(Tensor::Filled(DType::kI8, {terms, 32}, -128.0), Layout::kRowMajor)
            .value();
    const Tensor y = ResultOf(graph, {a, b});
    for (int64_t i = 0; i < y.size(); ++i) ASSERT_EQ(ToDouble(y.Get(i)), 255.0 * -128 * terms);
  }
}

// It reads the assembly, since not every machine can run it.
TEST(ProductsOfBytes, UseVnniWhereThereIsOneAndNothingElseAsksForIt) {
  const Graph graph = ParseGraph(absl::StrReplaceAll(kBytes, {{"$", "256"}})).value();
  for (const char* cpu : {"cascadelake", "alderlake", "znver4"}) {
    EXPECT_THAT(CompileToText(graph, {.cpu = cpu}, CompileStage::kAssembly).value(),
                HasSubstr("vpdpwssd"))
        << cpu;
    EXPECT_THAT(Compile(graph, {.cpu = cpu})->cpu_features, testing::Contains(HasSubstr("vnni")));
    EXPECT_THAT(Compile(ParseGraph("x = f32[n]; y = neg(x)").value(), {.cpu = cpu})->cpu_features,
                testing::Not(testing::Contains(HasSubstr("vnni"))));
  }
}

TEST(ProductsOfBytes, GoInQuadsWithConstantWeightsAndVnni) {
  const Graph graph = WithWeights(
      "a = i8[n,256]; p = i8[]; w = u8[256,64]; x = cast(a) dtype=i32; q = cast(p) dtype=i32; c = "
      "sub(x, q); "
      "z = cast(w) dtype=i32; y = matmul(c, z)");
  for (const char* cpu : {"cascadelake", "alderlake"})
    EXPECT_THAT(CompileToText(graph, {.cpu = cpu}, CompileStage::kAssembly).value(),
                HasSubstr("vpdpbusd"));
}

std::string AsCompiledFile(const PlansWithGraph& made) {
  std::vector<const Plan*> plans;
  for (const Plan& plan : made.plans) plans.push_back(&plan);
  std::ostringstream file;
  EXPECT_TRUE(WriteCompiledFile(made.graph, plans, file).ok());
  return file.str();
}

std::multiset<std::string> ConstantsOf(const Graph& graph) {
  std::multiset<std::string> all;
  for (const Node& node : graph.nodes) {
    if (node.op != OpKind::kConstant) continue;
    const Tensor dense = Tensor::CopyOf(node.attributes.Get<Tensor>(Attr::kValue)).value();
    all.insert(ToString(node.type) + std::string(reinterpret_cast<const char*>(dense.data),
                                                 dense.size() * ByteSize(dense.dtype)));
  }
  return all;
}

TEST(Weights, AreFreedAsTheyArePacked) {
  Graph graph = WithWeights("x = f32[n,256]; w = f32[250,256]; t = transpose(w); y = matmul(x, t)");
  const std::weak_ptr<void> memory = graph[1].attributes.Get<Tensor>(Attr::kValue).owner;
  const PlansWithGraph made = CompileAndKeep(std::move(graph), {}).value();
  EXPECT_TRUE(memory.expired());
}

constexpr const char* kTiedTable =
    "i = i64[n]; w = f32[2001,160]; e = gather(w, i); s = reduce_sum(e) axes=[1] keep_dims=true; "
    "x = mul(e, s); t = transpose(w); y = matmul(x, t)";

TEST(Weights, StandOnceInACompiledFileAndComeBackFromIt) {
  for (const char* text :
       {"x = f32[n,1024]; w = f32[250,1024]; t = transpose(w); y = matmul(x, t)", kTiedTable,
        "x = f32[n,192,9,9]; w = f32[192,192,3,3]; y = convolution(x, w)"}) {
    for (const char* cpu : {"x86-64-v4", "x86-64-v2,armv8-a,x86-64-v3,x86-64-v4"}) {
      const Graph graph = WithWeights(text);
      const std::string file = AsCompiledFile(CompileAndKeep(graph, {.cpu = cpu}).value());
      const std::multiset<std::string> constants = ConstantsOf(graph);
      EXPECT_LT(file.size(), constants.begin()->size() * 3 / 2) << text << " for " << cpu;
      EXPECT_TRUE(ConstantsOf(ParseCarriedGraph({.bytes = file}, nullptr, {}, {}).value()) ==
                  constants)
          << text << " for " << cpu;
    }
  }
}

TEST(Weights, AreLookedUpInTheirPackedCopy) {
  Example example = {.graph = WithWeights(kTiedTable),
                     .inputs = {Tensor::Allocate(DType::kI64, {5}).value()}};
  for (int i = 0; const int64_t row : {0, 17, 1999, -1, 63}) example.inputs[0].Set(i++, row);
  for (const char* cpu : {"", "x86-64-v2", "x86-64-v2,x86-64-v3"})
    EXPECT_EQ(
        FindMiscompile(example, {.cpu = cpu, .is_checked = true, .judge = Judge::kFastReference}),
        "")
        << cpu;
  example.inputs[0].Set(0, int64_t{2001});
  EXPECT_THAT(FindMiscompile(example, {}), HasSubstr("out of range for an axis of size 2001"));
}

TEST(Convolutions, StoreNoCopyOfEachWindow) {
  const Graph graph = WithWeights(
      "x = f32[1,64,50,50]; w = f32[64,64,3,3]; c = convolution(x, w) before=[1,1] after=[1,1]; r "
      "= relu(c); "
      "y = convolution(r, w) before=[1,1] after=[1,1]");
  constexpr int64_t kImageBytes = int64_t{64} * 52 * 52 * sizeof(float);
  const Plan plan = Compile(graph).value();
  for (const Buffer& buffer : plan.buffers) EXPECT_LE(buffer.bytes.constant(), kImageBytes);
}

TEST(Convolutions, TakeAnInputWithoutElements) {
  for (const char* text :
       {"x = f32[0,8,5,9]; w = f32[16,8,3,3]; y = convolution(x, w)",
        "x = f32[2,8,0,9]; w = f32[16,8,1,3]; y = convolution(x, w) before=[2,0]"}) {
    const Graph graph = WithWeights(text);
    const Example example = {
        .graph = graph,
        .inputs = {
            Tensor::Allocate(DType::kF32, SymbolValues().Evaluate(graph[0].type.shape).value())
                .value()}};
    EXPECT_EQ(FindMiscompile(example, {}), "") << text;
  }
}

TEST(Products, FewResultsOfManyTermsHaveTheBitsOfMany) {
  const auto program =
      CompileAndLoad(
          ParseGraph("a = f32[m,k]; b = f32[n,k]; t = transpose(b); y = matmul(a, t)").value(),
          {.checked = true})
          .value();
  Random random(1);
  const Tensor a = RandomMatrix(random, 40, 2500);
  const Tensor b = RandomMatrix(random, 40, 2500);
  const Tensor all = RunFenced(program, {a, b}).value().front();
  for (const auto& [rows, columns] : {std::pair(1, 1), {2, 5}, {16, 16}, {17, 3}, {3, 17}}) {
    const Tensor some =
        RunFenced(program, {SlicedView(a, 0, 0, rows, 1), SlicedView(b, 0, 0, columns, 1)},
                  {.threads = 2})
            .value()
            .front();
    EXPECT_EQ(FindBitMismatch(SlicedView(SlicedView(all, 0, 0, rows, 1), 1, 0, columns, 1), some),
              "")
        << rows << " by " << columns;
  }
}

// Their sizes take each variant: few rows, chunks, one bundle and several.
TEST(Products, ARowHasTheSameBitsInEveryVariant) {
  for (const char* rest : {"", "; l = reduce_logsumexp(y) axes=[1] keep_dims=true"}) {
    const auto program =
        CompileAndLoad(
            ParseGraph(absl::StrCat("a = f32[m,k]; b = f32[k,300]; y = matmul(a, b)", rest))
                .value(),
            {})
            .value();
    for (const int64_t terms : {70, 1100}) {
      Random random(1);
      const Tensor a = RandomMatrix(random, 2100, terms);
      const Tensor b = RandomMatrix(random, terms, 300);
      const Tensor all = RunFenced(program, {a, b}).value().front();
      for (const int64_t rows : {1, 4, 5, 50}) {
        const Tensor some = RunFenced(program, {SlicedView(a, 0, 0, rows, 1), b}).value().front();
        for (int64_t i = 0; i < some.size(); ++i)
          ASSERT_EQ(some.Get(i), all.Get(i)) << rows << " rows of " << terms << rest;
      }
    }
  }
}

class SmallProducts : public testing::TestWithParam<const char*> {};

TEST_P(SmallProducts, HaveTheBitsOfTheUsualVariant) {
  const Graph graph =
      ParseGraph(absl::StrCat("a = f32[m,k]; b = f32[k,n]; p = matmul(a, b)", GetParam())).value();
  const auto program = CompileAndLoad(graph, {.checked = true}).value();
  const auto keep_last = [](std::vector<tree::Schedule>& all) {
    all.erase(all.begin(), all.end() - 1);
  };
  const auto usual = CompileAndLoad(graph, {.adjust_schedules = keep_last}).value();
  Random random(1);
  for (const int64_t terms : {0, 1, 3, 32, 33, 1100}) {
    for (const int64_t columns : {1, 2, 5, 16, 17, 32, 33}) {
      for (const int64_t rows : {3, 301}) {
        const std::vector<Tensor> inputs = {RandomMatrix(random, rows, terms),
                                            RandomMatrix(random, terms, columns)};
        EXPECT_EQ(FindBitMismatch(RunFenced(usual, inputs).value().front(),
                                  RunFenced(program, inputs, {.threads = 2}).value().front()),
                  "")
            << rows << " by " << columns << " of " << terms << " terms";
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Users, SmallProducts,
                         testing::Values("", "; y = argmax(p) axes=[1]",
                                         "; y = reduce_logsumexp(p) axes=[1]", "; y = softmax(p)",
                                         "; y = reduce_variance(p) axes=[1]",
                                         "; s = softmax(p); t = transpose(b); y = matmul(s, t)"));

TEST(Products, SymbolicOnesThatTurnOutSmallGiveEachLaneARow) {
  const Graph graph =
      ParseGraph("a = f32[m,k]; b = f32[k,n]; p = matmul(a, b); y = softmax(p)").value();
  const Plan plan = Compile(graph, {.cpu = "x86-64-v3"}).value();
  EXPECT_THAT(plan.calls.front().variants.front().schedule, HasSubstr("rows transposed"));
}

// A zero times an infinity is NaN, even where a mask has made the zero.
TEST(Products, SkippingHiddenBandsHidesNoInfinity) {
  const Graph graph = ParseGraph(
                          "q = f32[256,16]; k = f32[16,2000]; v = f32[2000,16]; j = iota() "
                          "dtype=i32 shape=[2000]; m = lt(j, 100); "
                          "s = matmul(q, k); p = softmax(s, m); y = matmul(p, v)")
                          .value();
  const std::string tree = CompileToText(graph, {}, CompileStage::kSchedule).value();
  EXPECT_NE(tree.find(" for any "), tree.rfind(" for any "));
  Random random(1);
  const std::vector<Tensor> inputs = {RandomMatrix(random, 256, 16), RandomMatrix(random, 16, 2000),
                                      RandomMatrix(random, 2000, 16)};
  const float infinity = std::numeric_limits<float>::infinity();
  std::memcpy(inputs[2].data + (((1999 * 16) + 3) * sizeof(float)), &infinity, sizeof(float));
  const Tensor y = ResultOf(graph, inputs);
  for (int64_t i = 0; i < y.size(); ++i)
    ASSERT_EQ(std::isnan(ToDouble(y.Get(i))), i % 16 == 3) << i;
}

}  // namespace

}  // namespace smelt
