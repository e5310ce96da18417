// The verifier of schedules, on real ones with a fault planted in each.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "compiler/compile.h"
#include "compiler/jit/jit.h"
#include "compiler/lowering/lower.h"
#include "compiler/schedule/schedule.h"
#include "compiler/tree/search.h"
#include "tests/compiler/properties/strip_fault.h"
#include "tests/support/graph_text.h"

namespace smelt::tree {
namespace {

// The first variant of the graph's last kernel, but for those of tiny sizes. One with tiles goes
// before one without.
Schedule ScheduleOf(const char* text) {
  Graph graph = ParseGraph(text).value();
  graph.typical_sizes["m"] = tuning::kTypicalSize;
  Schedule last;
  const auto keep = [&](const std::vector<Schedule>& variants) {
    last = std::ranges::max(variants, {}, [](const Schedule& variant) {
      return absl::StrContains(Summary(variant), "tiles");
    });
  };
  EXPECT_EQ(
      CompileToText(graph, {.cpu = "x86-64-v3", .adjust_schedules = keep}, CompileStage::kSchedule)
          .status(),
      absl::OkStatus());
  return last;
}

template <typename T>
Node& First(Schedule& schedule) {
  return *AllOf<T>(schedule.phases.front().body).at(0);
}

// A node that does nothing.
void Remove(Node& node) { node = {Guard{{Dim(1)}}}; }

void ExpectRefused(const Schedule& schedule, const std::string& reason) {
  EXPECT_THAT(std::string(Verify(schedule).message()), testing::HasSubstr(reason));
}

constexpr const char* kSoftmax = "x = f32[n,1001]; y = softmax(x)";
constexpr const char* kColumnSums = "x = f32[n,5000]; y = reduce_sum(x) axes=[0]";
constexpr const char* kShortRows = "x = f32[n,5]; y = softmax(x)";

TEST(ScheduleVerifier, RefusesStripsThatAreNotWholeSteps) {
  Schedule schedule = ScheduleOf(kDistancesInStrips);
  UnroundStrips(schedule);
  ExpectRefused(schedule, "steps of 32 overrun the pieces of 48");
}

TEST(ScheduleVerifier, RefusesChunksThatLeaveOutPoints) {
  Schedule schedule = ScheduleOf(kColumnSums);
  First<Piece>(schedule).As<Piece>()->length = 128;
  ExpectRefused(schedule, "pieces do not make up");
}

TEST(ScheduleVerifier, RefusesWorkThatIsMissingOrDoneTwice) {
  Schedule missing = ScheduleOf(kColumnSums);
  missing.phases.pop_back();
  ExpectRefused(missing, "store 0 of stage 0 is not done once");

  Schedule twice = ScheduleOf(kSoftmax);
  Body& leaf = BodyOf(twice, 1);
  leaf.push_back(leaf.back());
  ExpectRefused(twice, "reduction 0 is not done once");

  Schedule on_every_thread = ScheduleOf(kSoftmax);
  Body& top = on_every_thread.phases.front().body;
  top = std::exchange(top.front().body, {});
  ExpectRefused(on_every_thread, "is repeated along");
}

TEST(ScheduleVerifier, RefusesScratchThatIsOneElementTooSmall) {
  for (const char* text : {kSoftmax, kShortRows}) {
    Schedule schedule = ScheduleOf(text);
    for (RowBuffer& buffer : schedule.kernel.row_buffers) buffer.length += -1;
    ExpectRefused(schedule, "has no room");
  }
  for (const char* text : {kColumnSums, "x = f32[n,m]; y = reduce_sum(x) axes=[1]"}) {
    const Schedule right = ScheduleOf(text);
    int arrays = 0;
    for (size_t id = 0; id < right.accumulators.size(); ++id) {
      if (right.accumulators[id].place == Accumulator::Place::kRegisters) continue;
      Schedule schedule = right;
      schedule.accumulators[id].length += -1;
      ExpectRefused(schedule, "has no room");
      ++arrays;
    }
    EXPECT_GT(arrays, 0) << text;
  }
}

TEST(ScheduleVerifier, RefusesReadingBeforeWriting) {
  Schedule uncleared = ScheduleOf(kColumnSums);
  Remove(First<Clear>(uncleared));
  ExpectRefused(uncleared, "is read before it is written");

  Schedule untransposed = ScheduleOf(kShortRows);
  Remove(First<Transposition>(untransposed));
  ExpectRefused(untransposed, "row1 is read before it is written");

  Schedule out_of_turn = ScheduleOf(kSoftmax);
  std::swap(NodeOf(out_of_turn, 1), NodeOf(out_of_turn, 2));
  ExpectRefused(out_of_turn, "is used before it is ready");
}

TEST(ScheduleVerifier, RefusesAStateThatMixesRowsOrHoldsPartOfOne) {
  Schedule mixing = ScheduleOf("x = f32[n,2048]; y = reduce_sum(x) axes=[1]");
  std::swap(First<Steps>(mixing).action, First<Accumulate>(mixing).action);
  ExpectRefused(mixing, "which is kept");

  Schedule partial = ScheduleOf(kColumnSums);
  AllOf<Guard>(partial.phases.front().body).back()->As<Guard>()->condition = {Dim(1)};
  ExpectRefused(partial, "is finished for a part of");
}

TEST(ScheduleVerifier, RefusesSeveralRowsAtOnceWhereTheirStrandsWaitForAJointFold) {
  Schedule schedule = ScheduleOf("x = f32[n,128]; y = reduce_sum(x) axes=[1]");
  First<Steps>(schedule).As<Steps>()->width = 2;
  ExpectRefused(schedule, "takes several points at once");
}

TEST(ScheduleVerifier, TakesExtentsWhoseSignIsHardToShow) {
  EXPECT_EQ(
      Verify(ScheduleOf("x = f32[n,m]; c = slice(x) axis=1 start=2; a = slice(c) axis=1 stop=1; "
                        "b = slice(c) axis=1 start=2; e = slice(c) axis=1 start=-1; "
                        "j = concat(a, b, e) axis=1; y = reduce_sum(j) axes=[0]")),
      absl::OkStatus());
}

constexpr const char* kDeepProduct =
    "a = f32[50,3000]; b = f32[600,3000]; t = transpose(b); e = neg(a); y = matmul(e, t)";

TEST(ScheduleVerifier, RefusesAProductWhoseScratchIsTooSmall) {
  const Schedule right = ScheduleOf("a = f32[50,3000]; b = f32[3000,6000]; y = matmul(a, b)");
  ASSERT_EQ(right.accumulators.size(), 3);
  for (size_t id = 0; id < right.accumulators.size(); ++id) {
    Schedule schedule = right;
    schedule.accumulators[id].length += id == 0 ? -1 : -1 - kWidestSquare;
    ExpectRefused(schedule, "has no room");
  }
  const Schedule packed = ScheduleOf(kDeepProduct);
  ASSERT_EQ(packed.kernel.row_buffers.size(), 2);
  for (size_t id = 0; id < 2; ++id) {
    Schedule schedule = packed;
    Dim& length = schedule.kernel.row_buffers[id].length;
    length = length / 2;
    ExpectRefused(schedule, "has no room");
  }
}

TEST(ScheduleVerifier, RefusesPanelsThatRunPastAnInput) {
  Schedule schedule = ScheduleOf("a = f32[50,64]; b = f32[64,27]; y = matmul(a, b)");
  for (Node* node : AllOf<Steps>(schedule.phases.front().body)) {
    if (node->As<Steps>()->start) node->As<Steps>()->tail = Tail::kOverrun;
  }
  ExpectRefused(schedule, "is used before it is ready");
}

TEST(ScheduleVerifier, RefusesAProductThatIsFinishedAfterOneBundleOfSeveral) {
  Schedule schedule;
  const auto keep = [&](const std::vector<Schedule>& variants) { schedule = variants.at(1); };
  const Graph graph = ParseGraph("a = f32[50,k]; b = f32[k,27]; y = matmul(a, b)").value();
  ASSERT_TRUE(CompileToText(graph, {.adjust_schedules = keep}, CompileStage::kSchedule).ok());
  ASSERT_EQ(schedule.conditions.size(), 2);
  for (size_t dropped = 0; dropped < 2; ++dropped) {
    Schedule wider = schedule;
    wider.conditions[dropped] = 1;
    ExpectRefused(wider, "is finished for a part of");
  }
}

TEST(ScheduleVerifier, RefusesOneStepForAnAxisThatMayBeEmptyOrLonger) {
  const Schedule narrow = ScheduleOf("x = f32[n,m]; w = f32[m]; y = mul(x, w)");
  ASSERT_EQ(narrow.conditions.size(), 2);
  for (size_t widened = 0; widened < 2; ++widened) {
    Schedule wider = narrow;
    wider.conditions[widened] += 1;
    ExpectRefused(wider, "may be empty, or longer than its one step");
  }
}

TEST(ScheduleVerifier, TakesStagesOfAnyDepth) {
  constexpr int kDepth = 5;
  Kernel kernel{.extents = std::vector<Dim>(kDepth + 1, 19)};
  kernel.stages[kRoot].axes = {0};
  for (int depth = 1; depth <= kDepth; ++depth) kernel.AddStage(depth - 1, {depth});
  kernel.exprs = {{Expr::Kind::kLoad, DType::kF32, {}, kernel.FlatIndex({0, 1, 2, 3, 4, 5}) * 4}};
  for (int id = 0; id < kDepth; ++id) {
    kernel.reductions.push_back({.kind = id % 2 == 0 ? ReduceKind::kSum : ReduceKind::kMax,
                                 .element_dtype = DType::kF32,
                                 .dtype = DType::kF32,
                                 .value = id,
                                 .count = 19});
    kernel.stages[kDepth - id].reductions = {id};
    kernel.exprs.push_back({.kind = Expr::Kind::kResult, .dtype = DType::kF32, .target = id});
  }
  kernel.stages[kRoot].stores = {{{1, Affine::OfAxis(0, 4)}, kDepth}};
  ASSERT_EQ(Verify(kernel), absl::OkStatus());

  const Target target = FindTarget("x86-64-v3").value();
  PatternBuffers buffers({false, false});
  std::vector<StrideCase> cases;
  const Schedule schedule =
      ChooseSchedules(kernel, target, SizeGuess(Graph()), buffers, cases).at(0);
  EXPECT_EQ(Verify(schedule), absl::OkStatus());
  EXPECT_EQ(loops::Verify(Lower(schedule, target, 2).phases.at(0).function), absl::OkStatus());
}

}  // namespace
}  // namespace smelt::tree
