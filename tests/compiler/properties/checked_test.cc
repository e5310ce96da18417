// Checked code, with faults planted in its schedules.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "runtime/code/cpu_features.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/properties/strip_fault.h"
#include "tests/support/graph_text.h"

namespace smelt {
namespace {

using testing::HasSubstr;
using tree::Schedule;

std::vector<Tensor> ZerosFor(const Graph& graph) {
  SymbolValues sizes;
  sizes.Set("n", 13);
  std::vector<Tensor> inputs;
  for (const Port& port : SignatureOf(graph).inputs)
    inputs.push_back(
        Tensor::Allocate(port.type.dtype, sizes.Evaluate(port.type.shape).value()).value());
  return inputs;
}

// The message of a checked run. Without its checks, it would hit a guard page or a fence.
std::string FailureWith(const char* text, void (*plant)(Schedule&), const char* cpu = "") {
  const Graph graph = ParseGraph(text).value();
  const auto plant_in_all = [&](std::vector<tree::Schedule>& variants) {
    std::ranges::for_each(variants, plant);
  };
  const auto program =
      CompileAndLoad(graph, {.cpu = cpu, .checked = true, .adjust_schedules = plant_in_all})
          .value();
  const absl::Status status = RunFenced(program, ZerosFor(graph)).status();
  EXPECT_TRUE(status.ok() || absl::IsInternal(status)) << status;
  return std::string(status.message());
}

void PlantNothing(Schedule& /*schedule*/) {}

template <int kBytes>
void ShiftLoads(Schedule& schedule) {
  for (Expr& expr : schedule.kernel.exprs) expr.position.offset += expr.is_load() ? kBytes : 0;
}

template <int kBytes>
void ShiftStores(Schedule& schedule) {
  for (Stage& stage : schedule.kernel.stages) {
    for (Store& store : stage.stores) store.site.position.offset += kBytes;
  }
}

// The verifier would refuse them, but faults are planted after it.
TEST(CheckedCode, CatchesStripsThatAreNotWholeSteps) {
  if (!HostHasFeature("avx2")) GTEST_SKIP() << "needs AVX2";
  EXPECT_EQ(FailureWith(kDistancesInStrips, PlantNothing, "x86-64-v3"), "");
  EXPECT_THAT(FailureWith(kDistancesInStrips, UnroundStrips, "x86-64-v3"),
              HasSubstr(R"(node "y" (reduce_sum): kernel 0 tried to load from outside input "x")"));
}

TEST(CheckedCode, CatchesOneByteOnEitherSideOfAnyKindOfAccess) {
  for (const char* text : {
           "x = f32[]; y = neg(x)",
           "x = f32[64]; y = neg(x)",
           "x = u8[n]; y = neg(x)",
           "x = c64[n]; y = neg(x)",
           "x = f32[n,100]; s = slice(x) axis=1 step=99; y = reduce_sum(s) axes=[0]",
           "x = f32[n]; y = slice(x) step=-1",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(FailureWith(text, PlantNothing), "");
    for (const auto plant : {ShiftLoads<1>, ShiftLoads<-1>})
      EXPECT_THAT(FailureWith(text, plant), HasSubstr(R"(load from outside input "x")"));
    for (const auto plant : {ShiftStores<1>, ShiftStores<-1>})
      EXPECT_THAT(FailureWith(text, plant), HasSubstr(R"(store outside output "y")"));
  }
}

TEST(CheckedCode, KnowsTheBoundsOfConstantsArenaSlotsAndPiecesOfScratch) {
  EXPECT_THAT(FailureWith("x = f32[3]; y = cast(i8[3]{1,2,3}) dtype=f32; z = mul(y, x)",
                          [](Schedule& schedule) {
                            for (Expr& expr : schedule.kernel.exprs)
                              expr.position.offset += expr.is_load() && expr.target > 0 ? 4 : 0;
                          }),
              HasSubstr("load from outside constant"));
  // The slot is a cache line long, and would hide it.
  EXPECT_THAT(FailureWith("x = f32[n]; s = reduce_sum(x); y = sub(x, s)", ShiftStores<4>),
              HasSubstr(R"(kernel 0 tried to store outside the stored value of "s")"));
  EXPECT_THAT(
      FailureWith("x = f32[n,1001]; y = softmax(x)",
                  [](Schedule& schedule) { schedule.kernel.row_buffers.at(0).length += -1; }),
      HasSubstr("store outside its part of the scratch memory"));
}

TEST(CheckedCode, KnowsWhereAViewThatRunsBackwardsLies) {
  Graph graph = ParseGraph("x = f32[n]; y = neg(x)").value();
  graph.inputs.front().layout = Layout::kStrided;
  Tensor backwards = ParseTensor("f32[5]{1,2,3,4,5}");
  backwards.data += 16;
  backwards.strides = {-4};
  const auto run = [&](void (*plant)(Schedule&)) {
    const auto hook = [&](std::vector<tree::Schedule>& variants) { plant(variants.front()); };
    return RunFenced(CompileAndLoad(graph, {.checked = true, .adjust_schedules = hook}).value(),
                     {backwards});
  };
  EXPECT_EQ(TensorText(run(PlantNothing).value().at(0)), "f32[5]{-5,-4,-3,-2,-1}");
  for (const auto plant : {ShiftLoads<1>, ShiftLoads<-1>})
    EXPECT_THAT(run(plant).status().message(), HasSubstr(R"(outside input "x")"));
}

TEST(CheckedCode, StillBlamesABadIndexOnTheData) {
  const auto program =
      CompileAndLoad(ParseGraph("x = f32[3]; i = i32[2]; y = gather(x, i)").value(),
                     {.checked = true})
          .value();
  const absl::Status status =
      RunFenced(program, {ParseTensor("f32[3]{0}"), ParseTensor("i32[2]{1,3}")}).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
  EXPECT_THAT(status.message(), HasSubstr("an index is out of range"));
}

TEST(CheckedCode, StopsAGpuToo) {
  const Graph graph = ParseGraph("x = f64[1000]; y = cast(x) dtype=f32").value();
  Plan plan = Compile(graph, {.device = Device::kCuda, .checked = true}).value();
  std::ranges::replace(plan.calls.at(0).variants.at(0).phases.at(0).sizes, Dim(4000), Dim(3999));
  EXPECT_THAT(RunFenced(Program::Load(std::move(plan)).value(), ZerosFor(graph)).status().message(),
              HasSubstr(R"(node "y" (cast): kernel 0 tried to store outside output "y")"));
}

TEST(CheckedCode, HasACheckBeforeEachLoadAndStore) {
  const Graph graph = ParseGraph(
                          "x = f32[n,m]; s = softmax(x); t = transpose(s); v = reduce_variance(t) "
                          "axes=[1]; return t v")
                          .value();
  for (const Device device : {Device::kCpu, Device::kCuda}) {
    int accesses = 0;
    bool is_checked = false;
    std::set<std::string> fixed_offsets;
    const std::string loops =
        CompileToText(graph, {.device = device, .checked = true}, CompileStage::kLoops).value();
    for (const absl::string_view line : absl::StrSplit(loops, '\n')) {
      if (absl::StrContains(line, "fail")) is_checked = true;
      const std::vector<std::string> words =
          absl::StrSplit(line, absl::ByAnyChar(" :"), absl::SkipEmpty());
      if (absl::StrContains(line, "= constant") || absl::StrContains(line, "= size"))
        fixed_offsets.insert(words.front());
      if (absl::StartsWith(line, "function")) fixed_offsets.clear();
      if (!absl::StrContains(line, "load ") && !absl::StrContains(line, "store ")) continue;
      // The check of a fixed place in a piece of scratch is settled at compile time.
      const auto scratch = std::ranges::find(words, "[-1]");
      if (scratch != words.end() && fixed_offsets.contains(scratch[1])) continue;
      EXPECT_TRUE(std::exchange(is_checked, false)) << line;
      ++accesses;
    }
    EXPECT_GT(accesses, 10);
  }
}

}  // namespace
}  // namespace smelt
