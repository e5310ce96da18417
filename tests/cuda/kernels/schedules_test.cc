// A GPU's schedules against the interpreter. These run on the simulator, or on a real GPU.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/cuda/kernels/cases.h"
#include "tests/support/smooth_example.h"

namespace smelt {
namespace {

class GpuSchedules : public testing::TestWithParam<GpuCase> {};

TEST_P(GpuSchedules, AreRightForStaticAndSymbolicSizes) {
  for (const int64_t size : GetParam().sizes) {
    for (const bool fixes_symbols : {false, true}) {
      EXPECT_EQ(FindMiscompile(GetParam().WithSize(size),
                               {.fixes_symbols = fixes_symbols, .device = Device::kCuda}),
                "")
          << "n = " << size << (fixes_symbols ? ", fixed" : "");
    }
  }
}

TEST_P(GpuSchedules, AreTheOnesMeant) {
  const Example example = GetParam().WithSize(GetParam().sizes.back());
  const Plan plan =
      Compile(example.graph, {.fixed_symbols = example.sizes(), .device = Device::kCuda}).value();
  std::string described;
  for (const Call& call : plan.calls) described += call.variants.front().schedule + "\n";
  EXPECT_THAT(described, testing::HasSubstr(GetParam().schedule));
}

INSTANTIATE_TEST_SUITE_P(Kinds, GpuSchedules, testing::ValuesIn(GpuCases()),
                         testing::PrintToStringParamName());

TEST(GpuFusion, FewRowsAreSplitOnlyIfTheyAreLong) {
  const auto kernels = [](const char* text) {
    return Compile(ParseGraph(text).value(), {.device = Device::kCuda}).value().calls.size();
  };
  EXPECT_EQ(kernels("x = f32[64,2048]; y = softmax(x)"), 1);
  EXPECT_EQ(kernels("x = f32[64,200000]; y = softmax(x)"), 3);
  EXPECT_EQ(kernels("x = f32[n,2048]; y = softmax(x) axis=0"), 3);
}

TEST(GpuChunks, ASymbolicLengthFarAboveItsGuessFillsTheGpu) {
  const Plan plan =
      Compile(ParseGraph("x = f32[n]; y = reduce_sum(x)").value(), {.device = Device::kCuda})
          .value();
  SymbolValues symbols;
  symbols.Set("n", 1 << 28);
  EXPECT_GE(symbols.Evaluate(plan.calls.at(0).variants.back().phases.front().units).value(), 1024);
}

TEST(GpuVariances, MergeThreadsWithoutF64) {
  const std::string loops =
      CompileToText(ParseGraph("x = f32[n,1024]; v = reduce_variance(x) axes=[1]").value(),
                    {.device = Device::kCuda}, CompileStage::kLoops)
          .value();
  EXPECT_THAT(loops, testing::HasSubstr("f32 = from_thread"));
  EXPECT_THAT(loops, testing::Not(testing::HasSubstr("f64 = from_thread")));
}

// Four columns at a time, or one if their number is odd.
TEST(GpuBatches, AColumnHasTheSameBitsAtAnyWidth) {
  const Example example =
      SmoothExample(ParseGraph("x = f32[3000,n]; s = reduce_sum(x) axes=[0]").value(), 8);
  const auto program = CompileAndLoad(example.graph, {.device = Device::kCuda}).value();
  ASSERT_EQ(program->plan().calls.at(0).variants.size(), 2);
  const Tensor part = Tensor::CopyOf(SlicedView(example.inputs[0], 1, 2, 3, 1)).value();
  EXPECT_EQ(FindBitMismatch(SlicedView(RunFenced(program, example.inputs).value()[0], 0, 2, 3, 1),
                            RunFenced(program, {part}).value()[0]),
            "");
}

TEST(GpuFailures, TheFirstNodeWithABadIndexIsNamed) {
  const std::string first = "x = f32[m]; i = i32[n]; first = gather(x, i); ";
  const Tensor indices = Tensor::Allocate(DType::kI32, {5000}).value();
  indices.Set(4320, int64_t{4});
  indices.Set(77, int64_t{1});
  for (const auto& [rest, x] : std::vector<std::pair<std::string, std::string>>{
           {"s = argmax(first); second = gather(x, s)", "f32[4]{0,1,2,3}"},
           {"y = softmax(first)", "f32[4]{0,1,2,3}"},
           {"y = reduce_sum(first); g = grad(y, x); return y g", "f32[4]{0,1,2,3}"},
           {"y = neg(first)", "f32[0]{}"}}) {
    for (const Fusing fusing : {Fusing::kOn, Fusing::kOff}) {
      const Graph graph = ParseGraph(first + rest).value();
      const auto program =
          CompileAndLoad(graph, {.fusing = fusing, .device = Device::kCuda}).value();
      const absl::Status status = RunFenced(program, {ParseTensor(x), indices}).status();
      EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << rest << ": " << status;
      EXPECT_THAT(std::string(status.message()), testing::Not(testing::HasSubstr("\"second\"")));
      EXPECT_THAT(std::string(status.message()), testing::HasSubstr("index"));
    }
  }
}

// Each stride of each is a parameter of the kernel.
Graph SumOfStridedInputs(int count, const std::string& shape) {
  std::string text = "y0 = f32" + shape;
  for (int i = 1; i < count; ++i)
    absl::StrAppend(&text, "; x", i, " = f32", shape, "; y", i, " = add(y", i - 1, ", x", i, ")");
  Graph graph = ParseGraph(text).value();
  for (GraphInput& input : graph.inputs) input.layout = Layout::kStrided;
  return graph;
}

TEST(GpuParameters, TooManyAreRefusedWhenCompiling) {
  const std::string shape = "[" + absl::StrJoin(std::vector<std::string>(30, "n"), ",") + "]";
  const absl::Status status =
      Compile(SumOfStridedInputs(150, shape), {.device = Device::kCuda}).status();
  EXPECT_THAT(std::string(status.message()), testing::HasSubstr("too many for a GPU"));
}

TEST(GpuParameters, MayTakeMoreThanFourKilobytes) {
  EXPECT_EQ(FindMiscompile(SmoothExample(SumOfStridedInputs(110, "[n,n,n,n]"), 2),
                           {.device = Device::kCuda}),
            "");
}

}  // namespace
}  // namespace smelt
