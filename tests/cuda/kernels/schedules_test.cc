// Each kind of a GPU's schedule against the interpreter, on both sides of the sizes at which it
// changes. These run on the simulator, or on a real GPU.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/miscompile.h"
#include "tests/support/smooth_example.h"

namespace smelt {
namespace {

struct GpuCase {
  const char* name;
  // Words of a schedule that the case is about, for the last of its sizes.
  const char* schedule;
  const char* text;
  // Of n.
  std::vector<int64_t> sizes;
  // Whether the first output may overwrite the first input.
  bool is_in_place = false;

  Example WithSize(int64_t size) const {
    Graph graph = ParseGraph(text).value();
    if (is_in_place) graph.outputs.front().alias = 0;
    return SmoothExample(std::move(graph), size);
  }
  friend void PrintTo(const GpuCase& own, std::ostream* out) { *out << own.name; }
};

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

INSTANTIATE_TEST_SUITE_P(
    Kinds, GpuSchedules,
    testing::Values(
        GpuCase{"Elementwise",
                "x 8 lanes] by 256 threads",
                "x = f32[n]; h = f16[n]; y = exp(x); g = neg(h); return y g",
                {0, 1, 1023, 1028, 8200}},
        GpuCase{"Complex",
                "x 2 lanes",
                "z = c64[3,n]; p = mul(z, z); s = reduce_sum(z) axes=[1]; return p s",
                {1, 33, 600}},
        GpuCase{"PartOfAWarpForEachRow",
                "by 8 threads, in registers",
                "x = f32[9000,n]; y = argmin(x) axis=1 last=true",
                {1, 21}},
        GpuCase{"RowsInRegisters",
                "[32 x 4 lanes] by 16 threads, in registers",
                "x = f32[n,128]; y = softmax(x)",
                {1, 33}},
        GpuCase{"ABlockForEachRow",
                "by 512 threads, in registers",
                "x = bf16[2,n]; y = log_softmax(x)",
                {0, 32, 33, 2048, 2049, 16384}},
        GpuCase{"TotalsOfSeveralBlocks",
                "by 256 threads",
                "x = f64[n]; v = reduce_variance(x); m = reduce_max(x); d = sub(x, m); y = "
                "reduce_sum(d); return v y",
                {16385, 40000}},
        GpuCase{
            "TwoLevels",
            "in chunks",
            "x = f32[n]; s = reduce_sum(x); a = argmax(x); l = reduce_logsumexp(x); return s a l",
            {2047, 70001, 70004}},
        GpuCase{"SmallIntegers", "in chunks", "x = u16[n]; y = reduce_sum(x)", {32767, 140000}},
        GpuCase{"ColumnTiles",
                "x 4 lanes] by 32 threads; [300] by 8 threads; in chunks",
                "x = f32[300,n]; v = reduce_variance(x) axes=[0]",
                {1, 127, 132}},
        GpuCase{"FewColumns",
                "[3] by 4 threads",
                "x = u8[n,3]; m = reduce_mean(x) axes=[0]; a = argmax(x) axis=0; return m a",
                {1, 33, 9001}},
        GpuCase{"SoftmaxOfColumns",
                "[69 x 4 lanes] by 32 threads; [40] by 8 threads, in registers",
                "x = f32[3,n,92]; y = softmax(x) axis=1",
                {1, 9, 40}},
        GpuCase{"SeveralAxes",
                "in chunks",
                "x = f32[n,5,36]; v = reduce_mean(x) axes=[0,2]; a = argmax(x); return v a",
                {1, 57, 1000}},
        GpuCase{"RowsAndColumns",
                "in registers; in chunks",
                "x = f32[n,72]; r = reduce_max(x) axes=[1]; c = reduce_variance(x) axes=[0]; "
                "return r c",
                {1, 65, 700}},
        GpuCase{
            "GradientOfLayerNorm",
            "in registers; in chunks",
            "x = f32[n,200]; w = f32[200]; b = f32[200]; d = f32[n,200]; y = layer_norm(x, w, b); "
            "gx = grad(y, x, d); gw = grad(y, w, d); gb = grad(y, b, d); return gx gw gb",
            {1, 70}},
        GpuCase{"NestedReductions",
                "in registers",
                "p = f32[n,1,12]; c = f32[11,12]; d = sub(p, c); q = mul(d, d); s = reduce_sum(q) "
                "axes=[2]; y = argmin(s) axis=1",
                {1, 37}},
        GpuCase{"RowsInSharedMemory",
                "rows in shared memory",
                "x = f32[n,9,40]; s = reduce_sum(x) axes=[1]; y = softmax(s)",
                {1, 19}},
        GpuCase{"Scatter",
                "a scatter of [40]",
                "x = f32[n]; r = f32[40,1]; i = argmax(r) axis=1; d = f32[40]; y = gather(x, i); g "
                "= grad(y, x, d)",
                {3, 9000}},
        GpuCase{"ScatterInChunks",
                "in chunks",
                "x = f32[n,3]; y = histogram(x) min=-1 max=1 bins=7",
                {0, 5, 1500}},
        GpuCase{"ScanInChunks",
                "in chunks",
                "x = f32[n,3]; s = scan_sum(x) axis=0; y = scan_max(s) axis=0",
                {0, 1025, 3500}},
        GpuCase{"Sort",
                "a merge sort",
                "x = f16[3,n]; s = sort(x); i = argsort(x) descending=true; return s i",
                {0, 1, 257, 700}},
        GpuCase{"Product", "lanes", "a = f32[n,70]; b = f32[70,24]; y = matmul(a, b)", {1, 35}},
        GpuCase{
            "Transpose", "x 8 lanes", "x = i16[70,n]; y = transpose(x) perm=[1,0]", {1, 100, 104}},
        GpuCase{"RowsInPlace",
                "in registers",
                "x = f32[5,n]; m = reduce_mean(x) axes=[1] keep_dims=true; y = sub(x, m)",
                {7, 1100},
                true},
        GpuCase{
            "ResultsInPlace",
            "by 256 threads",
            "w = f32[3,1]; x = f32[3,n]; p = mul(x, w); s = reduce_sum(p) axes=[1] keep_dims=true; "
            "y = sub(w, s)",
            {7, 4000},
            true}),
    testing::PrintToStringParamName());

TEST(GpuFusion, FewRowsAreSplitOnlyIfTheyAreLong) {
  const auto kernels = [](const char* text) {
    return Compile(ParseGraph(text).value(), {.device = Device::kCuda}).value().calls.size();
  };
  EXPECT_EQ(kernels("x = f32[64,2048]; y = softmax(x)"), 1);
  EXPECT_EQ(kernels("x = f32[64,200000]; y = softmax(x)"), 3);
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
