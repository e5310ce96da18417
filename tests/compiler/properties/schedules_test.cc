// Each kind of schedule against the interpreter, on both sides of the sizes at which its loops
// change. Every buffer starts at a guard page, and then ends at one, so a stray access is a
// crash.

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <numeric>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "ir/tolerance/reference.h"
#include "runtime/context.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/properties/expect_right.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

struct ScheduleCase {
  const char* name;
  // "$" is the size that varies. A last input called "weights" becomes a constant.
  const char* text;
  std::vector<int64_t> sizes;
  // If positive, that of the size. Without one, fusion leaves some nested stages apart.
  int64_t typical_size = 0;

  Graph WithSize(const std::string& size) const {
    Graph graph = ParseGraph(absl::StrReplaceAll(text, {{"$", size}})).value();
    if (typical_size > 0 && size == "n") graph.typical_sizes[size] = typical_size;
    Node& last = graph.nodes[graph.inputs.back().node];
    if (last.origin.name != "weights") return graph;
    Random random(2);
    const Tensor value =
        Tensor::Allocate(last.type.dtype, SymbolValues().Evaluate(last.type.shape).value()).value();
    FillSmoothly(random, value);
    last = {OpKind::kConstant, {}, {{Attr::kValue, value}}, last.type, last.origin};
    graph.inputs.pop_back();
    return graph;
  }
  friend void PrintTo(const ScheduleCase& own, std::ostream* out) { *out << own.name; }
};

class Schedules : public testing::TestWithParam<ScheduleCase> {};

TEST_P(Schedules, AreRightForStaticAndSymbolicSizes) {
  const Graph symbolic = GetParam().WithSize("n");
  for (const std::string cpu : {"", "x86-64-v2"}) {
    const auto for_any_size = CompileAndLoad(symbolic, {.cpu = cpu}).value();
    for (const int64_t size : GetParam().sizes) {
      SCOPED_TRACE(absl::StrCat("size ", size, " on ", cpu));
      SymbolValues symbols;
      symbols.Set("n", size);
      ExpectRight(symbolic, for_any_size, symbols);
      if (!cpu.empty()) continue;
      const Graph fixed = GetParam().WithSize(absl::StrCat(size));
      ExpectRight(fixed, CompileAndLoad(fixed, {}).value(), symbols);
    }
  }
}

// After a change that is meant, SMELT_WRITE_TREES=1 writes the files anew. Read their diff.
TEST_P(Schedules, AreTheTreesOnFile) {
  const std::string path =
      absl::StrCat(SMELT_SOURCE_DIR "/tests/compiler/properties/trees/", GetParam().name, ".txt");
  const std::string found = absl::StrCat(
      GetParam().text, "\n\n",
      CompileToText(GetParam().WithSize("n"), {.cpu = "x86-64-v3"}, CompileStage::kSchedule)
          .value());
  if (std::getenv("SMELT_WRITE_TREES") != nullptr) std::ofstream(path) << found;
  std::ostringstream expected;
  expected << std::ifstream(path).rdbuf();
  EXPECT_EQ(found, expected.str());
}

INSTANTIATE_TEST_SUITE_P(
    Kinds, Schedules,
    testing::Values(
        ScheduleCase{
            "Elementwise",
            "x = f32[$]; h = f16[$]; b = u8[$]; y = exp(x); g = neg(h); c = add(b, 1); return y g "
            "c",
            {1, 7, 8, 9, 31, 33, 129}},
        ScheduleCase{"Complex",
                     "z = c64[3,$]; p = mul(z, z); s = reduce_sum(z) axes=[1]; return p s",
                     {1, 5, 16, 19}},
        ScheduleCase{
            "AlongRows",
            "x = f32[2,$]; s = reduce_sum(x) axes=[1]; v = reduce_variance(x) axes=[1]; a = "
            "argmax(x) axis=1; return s v a",
            {1, 15, 16, 17, 63, 1024, 1025, 2049}},
        ScheduleCase{"ShortRows", "x = f32[37,$]; y = softmax(x)", {1, 2, 3, 7, 8, 9, 72, 73}},
        ScheduleCase{"FewShortRows", "x = bf16[$,5]; y = log_softmax(x)", {1, 7, 8, 9, 33}},
        ScheduleCase{"OverlappedRows", "x = f32[$,100]; y = log_softmax(x)", {1, 4, 5, 19}},
        ScheduleCase{"PairedRows", "x = f64[$,1100]; y = reduce_variance(x) axes=[1]", {1, 2, 17}},
        ScheduleCase{"KeptValues", "x = f32[1,$]; y = softmax(x)", {100, 32768, 32769}},
        ScheduleCase{"FewColumns",
                     "x = f32[$,3]; m = reduce_mean(x) axes=[0]; a = argmin(x) axis=0; return m a",
                     {1, 7, 8, 9, 513, 22001}},
        ScheduleCase{
            "Tiles",
            "x = f32[35,$]; s = reduce_sum(x) axes=[0]; l = reduce_logsumexp(x) axes=[0]; return "
            "s l",
            {1, 9, 33, 513, 1025}},
        ScheduleCase{
            "Sheaves", "x = f32[$,700]; y = reduce_sum(x) axes=[0]", {1, 4, 7, 64, 67, 140}},
        ScheduleCase{"SheavesOfArgmax", "x = f32[$,3,700]; y = argmax(x) axis=0", {1, 16, 17, 70}},
        ScheduleCase{"TilesOfSoftmax", "x = f32[8,$,90]; y = softmax(x) axis=1", {1, 8, 9, 25}},
        ScheduleCase{
            "TilesOfShortRuns",
            "x = f32[35,70,$]; v = reduce_variance(x) axes=[0,2]; s = reduce_sum(x) axes=[0,2]; "
            "return v s",
            {1, 3, 8, 9, 19}},
        ScheduleCase{"Chunks",
                     "x = f32[$]; s = reduce_sum(x); a = argmax(x); return s a",
                     {65535, 65536, 65569}},
        ScheduleCase{
            "RowsAndColumns",
            "x = f32[$,70]; r = reduce_max(x) axes=[1]; c = reduce_variance(x) axes=[0]; return r "
            "c",
            {1, 64, 65, 1000}},
        ScheduleCase{"ShortRowsAndColumns",
                     "x = f32[600,$]; r = reduce_variance(x) axes=[1]; c = reduce_sum(x) "
                     "axes=[0]; return r c",
                     {1, 7, 24, 25}},
        ScheduleCase{"RowReadBack",
                     "x = f32[16,$]; y = tanh(x); z = slice(y) axis=1 stop=1; return y z",
                     {1, 100, 70000}},
        ScheduleCase{"GatheredRows",
                     "x = f32[100,17]; i = u8[$]; g = gather(x, i); y = softmax(g) axis=0",
                     {5, 50, 768}},
        ScheduleCase{"RowsOfALargeTable",
                     "x = f32[60000,5]; i = i32[$]; y = gather(x, i)",
                     {1, 127, 129, 300}},
        ScheduleCase{"BagsOfALargeTable",
                     "x = f32[300000]; i = i64[$,7]; g = gather(x, i); y = reduce_max(g) axes=[1]",
                     {1, 17, 65, 300}},
        ScheduleCase{
            "PickedColumns",
            "x = f32[$,150]; i = i64[100]; g = gather(x, i) axis=1; y = reduce_sum(g) axes=[0]",
            {1, 9, 70}},
        ScheduleCase{"FlatRows", "x = f32[$,3]; b = f32[3]; y = add(x, b)", {1, 7, 8, 9, 17}},
        ScheduleCase{
            "Views",
            "a = i16[4,$]; r = slice(a) axis=1 step=-1; e = slice(a) axis=1 step=3; y = concat(r, "
            "e, a) axis=1",
            {1, 5, 16, 47}},
        ScheduleCase{"ViewsBesideEmptyRegisters",
                     "a = f64[$,3,2,2]; b = f64[$,3,2,2]; c = f64[$,3,2,2]; d = f64[$,2,2,6]; v = "
                     "concat(a, b, c) axis=3; y = concat(v, d) axis=1",
                     {2, 17}},
        ScheduleCase{"Patch", "a = f32[$,9]; b = f32[9,21]; y = matmul(a, b)", {1, 3, 4, 5, 129}},
        ScheduleCase{"LanesAlongShortStrips",
                     "x = f32[1797,$]; d = f32[1797,4]; t = transpose(x); y = matmul(t, d)",
                     {32, 64, 100}},
        ScheduleCase{"LanesAlongStripsOfSymbolicDepth",
                     "x = f32[17,$,32]; d = f32[17,$,4]; a = unsqueeze(x) axes=[3]; b = "
                     "unsqueeze(d) axes=[2]; p = mul(a, b); y = reduce_sum(p) axes=[0,1]",
                     {1, 3}},
        ScheduleCase{"PackedWeights",
                     "a = f32[$,70]; weights = f32[70,81]; p = matmul(a, weights); y = relu(p)",
                     {1, 4, 7, 129}},
        ScheduleCase{"PackedSliceOfTransposedWeights",
                     "a = f16[17,$,40]; weights = f16[45,40]; s = slice(weights) start=-2 step=-2; "
                     "t = transpose(s); y = matmul(a, t)",
                     {1, 3}},
        ScheduleCase{"PackedBatchOfWeights",
                     "a = f64[2,$,900]; weights = f64[2,900,5]; y = matmul(a, weights)",
                     {1, 6}},
        ScheduleCase{"PackedBytes",
                     "a = u8[$,70]; weights = i8[70,81]; x = cast(a) dtype=i32; z = sub(x, 131); w "
                     "= cast(weights) dtype=i32; y = matmul(z, w)",
                     {1, 7, 50}},
        ScheduleCase{"BytesOfAnyDepth",
                     "a = i8[13,$]; b = i8[20,$]; t = transpose(b); y = matmul(a, t)",
                     {17, 64, 1025}},
        ScheduleCase{"DeepProduct",
                     "x = f32[$,9]; d = f32[$,17]; m = f32[9]; c = sub(x, m); t = transpose(c); y "
                     "= matmul(t, d)",
                     {0, 1, 64, 65, 1024, 1025, 2100}},
        ScheduleCase{"WideProduct",
                     "a = f64[7,18]; b = f64[$,18]; e = neg(b); t = transpose(e); y = matmul(a, t)",
                     {8, 127, 129, 300}},
        ScheduleCase{"TallProduct",
                     "a = f32[16,$]; b = f32[16,33]; t = transpose(a); y = matmul(t, b)",
                     {5, 47, 49, 97, 1000}},
        ScheduleCase{
            "ProductOverTwoAxes",
            "x = f32[3,$,9,1]; d = f32[3,$,1,17]; p = mul(x, d); y = reduce_sum(p) axes=[0,1]",
            {1, 65}},
        ScheduleCase{"ComplexProduct",
                     "a = c64[$,17]; b = c64[19,17]; t = transpose(b); y = matmul(a, t)",
                     {1, 13}},
        ScheduleCase{
            "MatrixTimesVector", "a = f32[$,1030]; v = f32[1030]; y = matmul(a, v)", {1, 4, 67}},
        ScheduleCase{"ReducedProduct",
                     "q = f32[33,16]; d = f32[$,16]; t = transpose(d); s = matmul(q, t); a = "
                     "argmax(s) axis=1; l = reduce_logsumexp(s) axes=[1]; return a l",
                     {1, 33, 256, 257, 600}},
        ScheduleCase{"CausalAttention",
                     "q = f32[$,16]; k = f32[$,16]; v = f32[$,16]; i = iota() dtype=i32 "
                     "shape=[$,1]; j = iota() dtype=i32 shape=[$]; m = ge(i, j); t = transpose(k); "
                     "s = matmul(q, t); p = softmax(s, m); y = matmul(p, v)",
                     {1, 5, 49, 270}},
        ScheduleCase{"PackedIntegers",
                     "a = i32[$,70]; weights = i32[70,81]; y = matmul(a, weights)",
                     {1, 7}},
        ScheduleCase{"PatchWithinASum",
                     "p = f32[37,1,6]; c = f32[$,6]; d = sub(p, c); q = mul(d, d); s = "
                     "reduce_sum(q) axes=[2]; y = reduce_logsumexp(s) axes=[1]",
                     {1, 4, 7, 70}},
        ScheduleCase{"WeightsOnTheLeft",
                     "b = f32[32,$]; weights = f32[21,32]; y = matmul(weights, b)",
                     {1, 17, 65}},
        ScheduleCase{"PatchOfTransposedOperand",
                     "a = f32[70,20]; b = f32[$,20]; t = transpose(b) perm=[1,0]; y = matmul(a, t)",
                     {1, 7, 17, 40}},
        ScheduleCase{
            "NestedReductions",
            "p = f32[$,1,6]; c = f32[11,6]; d = sub(p, c); q = mul(d, d); s = reduce_sum(q) "
            "axes=[2]; y = argmin(s) axis=1",
            {1, 9, 37}},
        ScheduleCase{"DeeplyNestedReductions",
                     "x = f32[2,$,5,19]; s = reduce_sum(x) axes=[3]; m = reduce_max(s) axes=[2]; "
                     "l = reduce_logsumexp(m) axes=[1]; y = reduce_min(l); return y s",
                     {1, 9, 37},
                     256},
        ScheduleCase{"SeveralResults",
                     "x = i8[3,$]; m = reduce_max(x) axes=[1]; a = argmax(x) axis=1; return m a",
                     {1, 9, 100}},
        ScheduleCase{"BothLayouts",
                     "x = f32[$,70]; y = neg(x); t = transpose(x) perm=[1,0]; return y t",
                     {1, 9, 150}},
        ScheduleCase{"ImagesToPlanes",
                     "x = u8[2,$,3]; f = cast(x) dtype=f32; y = transpose(f) perm=[0,2,1]",
                     {1, 8, 33, 100}},
        ScheduleCase{
            "PlanesToImages", "x = f32[2,3,$]; y = transpose(x) perm=[0,2,1]", {1, 7, 8, 33}},
        ScheduleCase{"Stack",
                     "x = f32[$,1]; a = neg(x); b = abs(x); y = concat(x, a, b, x, a) axis=1",
                     {1, 8, 9, 33}},
        ScheduleCase{
            "Margins",
            "x = f32[3,$]; l = f32[3,2]; r = f32[3,1]; c = concat(l, r, x, l) axis=1; y = neg(c)",
            {0, 1, 127, 128, 189, 260}},
        ScheduleCase{"ChannelsBetweenLanes",
                     "x = f32[9,$,3]; y = reduce_max(x) axes=[0,2]",
                     {1, 15, 16, 17, 64, 161}},
        ScheduleCase{"InterleavedRows", "x = f64[$,3]; y = softmax(x)", {1, 7, 8, 9, 32, 77}},
        ScheduleCase{"FixedIndices",
                     "x = u8[$,4]; a = gather(x, i64[3]{2,1,0}) axis=1; b = gather(x, "
                     "i32[3]{3,0,1}) axis=1; "
                     "c = gather(x, i64[3]{-1,0,1}) axis=1; s = sub(a, b); y = add(s, c)",
                     {1, 31, 32, 33, 130}},
        ScheduleCase{"JoinedShortRows",
                     "x = f32[$,13]; w = f32[21,13]; j = concat(x, w, x) axis=0; y = "
                     "reduce_variance(j) axes=[1]",
                     {0, 1, 16, 50}},
        ScheduleCase{
            "JoinedNarrowColumns",
            "x = f32[$,3]; w = f32[21,3]; j = concat(x, w) axis=0; y = reduce_sum(j) axes=[0]",
            {0, 1, 64, 150}},
        ScheduleCase{
            "PaddedNarrowRows", "x = f32[$,6]; y = pad(x) before=[1,1] after=[2,1]", {1, 7, 50}},
        ScheduleCase{"SevenChannelsBetweenLanes",
                     "x = f32[$,70,7]; y = reduce_variance(x) axes=[0,2]",
                     {1, 30, 70}},
        ScheduleCase{"Roll",
                     "x = f32[$,40]; a = slice(x) axis=0 start=1; b = slice(x) axis=0 stop=1; y = "
                     "concat(a, b) axis=0",
                     {1, 2, 9}},
        // With a typical size, no variants for tiny sizes take the place of the narrow one.
        ScheduleCase{"NarrowColumns",
                     "x = f32[300,$]; b = f32[$]; y = add(x, b)",
                     {1, 2, 3, 4, 5, 6, 7, 8, 9},
                     256},
        ScheduleCase{
            "NarrowPaddedRows", "x = f32[300,$]; s = reduce_sum(x)", {1, 8, 9, 256, 257}, 256},
        ScheduleCase{
            "BatchOfOne",
            "x = f32[$,64]; w = f32[10,64]; e = tanh(x); u = unsqueeze(e) axes=[1]; p = mul(u, w); "
            "s = reduce_sum(p) axes=[2]; y = softmax(s)",
            {1, 2, 17}},
        ScheduleCase{"ShortRowsBesideOtherStages",
                     "q = f32[500,1,$]; k = f32[3,$]; p = mul(q, k); s = reduce_sum(p) axes=[2]; y "
                     "= softmax(s)",
                     {1, 2, 17, 72, 73},
                     256},
        ScheduleCase{
            "StrandsInTurnAroundALeaf",
            "q = f64[241,$]; v = f64[7,$]; t = transpose(v); s = matmul(q, t); p = softmax(s); "
            "o = matmul(p, v); m = mul(o, q); y = reduce_sum(m) axes=[1]",
            {1, 33, 73},
            256},
        ScheduleCase{"RotatedImage",
                     "x = u8[$,133,3]; r = slice(x) axis=1 step=-1; y = transpose(r) perm=[1,0,2]",
                     {1, 2, 33, 64, 70}},
        ScheduleCase{"TransposeOfSteps",
                     "x = f32[$,140]; r = slice(x) axis=1 step=-2; y = transpose(r) perm=[1,0]",
                     {1, 9, 100}},
        ScheduleCase{"ArgmaxAcrossLayouts",
                     "x = i8[40,$]; t = transpose(x) perm=[1,0]; a = argmax(t)",
                     {1, 9, 100}},
        ScheduleCase{
            "Transpose", "x = f32[$,70]; y = transpose(x) perm=[1,0]", {1, 9, 32, 100, 300}}),
    testing::PrintToStringParamName());

TEST(Overlap, VariancesOfTwoRowsRunSideBySideWhereOneRegisterHoldsTheStrands) {
  const Graph graph = ParseGraph("x = f32[n,1100]; y = reduce_variance(x) axes=[1]").value();
  const auto unrolls = [&](const std::string& cpu) {
    return absl::StrContains(CompileToText(graph, {.cpu = cpu}, CompileStage::kSchedule).value(),
                             "unrolled");
  };
  EXPECT_TRUE(unrolls("x86-64-v4"));
  EXPECT_FALSE(unrolls("x86-64-v3"));
}

// Such results go past the caches.
TEST(Sizes, LargeTensorsAreRightAtAnyAlignment) {
  const Graph graph =
      ParseGraph("x = f32[n,1028]; y = neg(x); t = transpose(x) perm=[1,0]; return y t").value();
  const auto program = CompileAndLoad(graph, {}).value();
  constexpr int64_t kRows = 4096;
  constexpr int64_t kColumns = 1028;
  const Tensor input = Tensor::Allocate(DType::kF32, {kRows, kColumns}).value();
  auto* const x = reinterpret_cast<float*>(input.data);
  std::iota(x, x + input.size(), 0.0F);
  for (const int misalignment : {0, 1, 4}) {
    const std::vector<Tensor> outputs =
        RunFenced(program, {input}, {.threads = 2, .misalignment = misalignment}).value();
    const auto* const y = reinterpret_cast<const float*>(outputs[0].data);
    const auto* const t = reinterpret_cast<const float*>(outputs[1].data);
    int64_t wrong = 0;
    for (int64_t i = 0; i < kRows * kColumns; ++i)
      wrong += y[i] != -x[i] || t[(i % kColumns * kRows) + (i / kColumns)] != x[i] ? 1 : 0;
    EXPECT_EQ(wrong, 0) << "misaligned by " << misalignment;
  }
}

// Steps share cache lines with each other, with tails, and with the work of other threads.
TEST(Sizes, StoresPastTheCachesAreRightAtEachSkew) {
  const auto shrink = [](Target& target) {
    target.machine.thresholds.uncached_bytes = target.machine.thresholds.joined_run = 1;
  };
  for (const std::string dtype : {"u8", "f32", "c128"}) {
    const Graph graph =
        ParseGraph(absl::StrCat("x = ", dtype, "[5,n]; b = ", dtype, "[n]; y = add(x, b)")).value();
    const int bytes = ByteSize(graph[0].type.dtype);
    for (const std::string cpu : {"", "x86-64-v2"}) {
      const auto program =
          CompileAndLoad(graph, {.cpu = cpu, .checked = true, .adjust_target = shrink}).value();
      for (const int64_t row_bytes : {256, 272, 1008, 1024}) {
        Random random(1);
        const std::vector<Tensor> inputs = {
            Tensor::Allocate(graph[0].type.dtype, {5, row_bytes / bytes}).value(),
            Tensor::Allocate(graph[0].type.dtype, {row_bytes / bytes}).value()};
        for (const Tensor& input : inputs) FillSmoothly(random, input);
        const Reference expected = References(graph, {inputs[0], inputs[1]}).value().front();
        for (const int skew : {0, 16, 32, 48}) {
          for (const int threads : {1, RunSetup::kStepwise}) {
            const RunSetup setup = {.threads = threads, .misalignment = skew / bytes};
            EXPECT_EQ(FindMismatch(expected, RunFenced(program, inputs, setup).value().front()), "")
                << dtype << " on " << cpu << ", rows of " << row_bytes << " bytes from " << skew;
          }
        }
      }
    }
  }
}

// Zero strides make the rows cost no memory.
TEST(Sizes, SumAndArgmaxCountPast32Bits) {
  constexpr int64_t kRows = (int64_t{1} << 20) + 3;
  constexpr int64_t kColumns = 4096;
  Graph graph =
      ParseGraph("x = f32[n,m]; s = reduce_sum(x); a = argmax(x) last=true; return s a").value();
  graph.inputs.front().layout = Layout::kStrided;
  const auto program = CompileAndLoad(graph, {}).value();
  const Tensor row = Tensor::Allocate(DType::kF32, {kColumns}).value();
  row.Set(5, 1.0);
  row.Set(77, 3.0);
  const TensorView input{DType::kF32, {kRows, kColumns}, {0, 4}, row.data};
  const std::vector<Tensor> outputs = program->AllocateOutputs({input}).value();
  ASSERT_EQ(Context::Create(program).value()->Run({input}, {outputs[0], outputs[1]}),
            absl::OkStatus());
  EXPECT_EQ(ToDouble(outputs[0].Get(0)), 4.0 * kRows);
  EXPECT_EQ(outputs[1].Get(0), Scalar(((kRows - 1) * kColumns) + 77));
}

TEST(Sizes, OneAxisCanPass32Bits) {
  constexpr int64_t kLength = (int64_t{1} << 32) + 5;
  const Graph graph =
      ParseGraph(absl::StrCat("x = u8[]; b = broadcast_to(x) shape=[", kLength,
                              "]; s = reduce_sum(b); a = argmax(b) last=true; return s a"))
          .value();
  const auto program = CompileAndLoad(graph, {}).value();
  const std::vector<Tensor> outputs =
      RunFenced(program, {ParseTensor("u8[]{255}")}, {.threads = 2}).value();
  EXPECT_EQ(outputs[0].Get(0), Scalar(uint64_t{255} * kLength));
  EXPECT_EQ(outputs[1].Get(0), Scalar(kLength - 1));
}

}  // namespace
}  // namespace smelt
