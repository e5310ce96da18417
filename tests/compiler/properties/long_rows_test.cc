// The variant for a few long rows of several stages.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "compiler/kernel/size_guess.h"
#include "ir/interpreter/cursor.h"
#include "ir/tolerance/reference.h"
#include "tests/compiler/hunt/compiled_graph.h"
#include "tests/compiler/hunt/shrunk_thresholds.h"
#include "tests/compiler/properties/variant_taken.h"
#include "tests/support/graph_text.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

size_t PhasesTaken(const Program& program, const Tensor& input) {
  return VariantTaken(program, {input}).phases.size();
}

TEST(LongRows, AreSharedAmongThreadsWithTheBitsOfALargeBatch) {
  constexpr int64_t kBatch = 9;
  int shared = 0;
  const std::vector<uint64_t> seeds = Seeds(30);
  for (const uint64_t seed : seeds) {
    Random random(seed);
    Thresholds thresholds;
    if (random.Chance(0.7)) thresholds = ShrunkThresholds(random);
    thresholds.row_elements = Thresholds().row_elements;
    const int64_t length = thresholds.shared_row_length + random.Between(100, 5000);
    const DType dtype = random.OneOf({DType::kF32, DType::kF32, DType::kF64, DType::kBF16});
    const std::string nodes = random.OneOf(
        {"y = softmax(x)", "y = log_softmax(x)", "s = reduce_logsumexp(x) $0; y = sub(x, s)",
         "a = reduce_mean(x) $0; v = reduce_variance(x) $0; d = sub(x, a); y = div(d, v)",
         "a = reduce_max(x) $0; d = sub(x, a); y = reduce_variance(d) $0",
         "a = reduce_sum(x) $0; d = sub(x, a); b = abs(d); y = argmin(b) axis=1",
         "a = reduce_mean(x) $0; g = gt(x, a); y = reduce_sum(g) $0"});
    const std::string text =
        absl::StrCat("x = ", Name(dtype), "[n,", random.Chance(0.7) ? "m" : absl::StrCat(length),
                     "]; ", absl::Substitute(nodes, "axes=[1] keep_dims=true"));
    SCOPED_TRACE(absl::StrCat("seed ", seed, ": ", text, " with rows of ", length));
    const auto program = CompileAndLoad(
        ParseGraph(text).value(),
        {.cpu = random.OneOf({"", "", "x86-64-v2"}),
         .checked = random.Chance(0.3),
         .as_declared = true,
         .adjust_target = [&](Target& target) { target.machine.thresholds = thresholds; }});
    ASSERT_EQ(program.status(), absl::OkStatus());
    const Tensor batch = Tensor::Allocate(dtype, {kBatch, length}).value();
    (random.Chance(0.8) ? FillSmoothly : FillVariously)(random, batch);
    const Tensor expected = RunFenced(*program, {batch}).value().front();
    EXPECT_LE(PhasesTaken(**program, batch), 2);
    for (const int64_t rows : {1, 3}) {
      const Tensor few = Tensor::CopyOf(SlicedView(batch, 0, 2, rows, 1)).value();
      shared += PhasesTaken(**program, few) > 2 ? 1 : 0;
      const auto found = RunFenced(*program, {few}, {.threads = 2, .edge = Edge::kEnd});
      ASSERT_EQ(found.status(), absl::OkStatus());
      ASSERT_EQ(FindBitMismatch(SlicedView(expected, 0, 2, rows, 1), found->front()), "");
    }
  }
  EXPECT_GE(shared, std::ssize(seeds) / 2);
}

TEST(LongRows, LeaveOtherGuessesAloneIfTheirLengthIsFixed) {
  const SizeGuess usual(ParseGraph("x = f32[n,1]; y = softmax(x)").value());
  for (const int64_t length : {1, 3}) {
    const Dim points = length * Dim::Symbol("n");
    EXPECT_EQ(usual.Assuming(length, 1000, INT64_MAX)(points), usual(points));
  }
}

}  // namespace
}  // namespace smelt
