// The builder, the printer and the verifier of the loop level.

#include <string>
#include <utility>

#include "compiler/loops/builder.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace smelt::loops {
namespace {

using testing::HasSubstr;

class LoopsTest : public testing::Test {
 protected:
  Value Load(DType dtype, int lanes) { return builder_.Load({dtype, lanes}, 0, zero_); }
  void Keep(Value value) { builder_.Store(1, zero_, value); }
  std::string Complaint() { return std::string(Verify(std::move(builder_).Finish()).message()); }

  Builder builder_{Target{}};
  Value zero_ = builder_.Index(0);
  Value one_ = builder_.Index(1);
};

TEST_F(LoopsTest, PrintsALoopWithoutWhatNothingUses) {
  builder_.For(zero_, builder_.Size(0), builder_.Index(16), [&](Value offset) {
    const Value x = builder_.Load({DType::kF32, 4}, 0, offset);
    Sqrt(x);
    builder_.Store(1, offset, x * 0.5);
  });
  const Function function = std::move(builder_).Finish();
  EXPECT_EQ(Verify(function), absl::OkStatus());
  EXPECT_THAT(ToString(function), testing::EndsWith(R"(
    %4: f32x4 = load [0] %3
    %5: f32 = constant [0.5]
    %6: f32x4 = splat %5
    %7: f32x4 = mul %4 %6
    store [1] %3 %7
  end
)"));
}

TEST_F(LoopsTest, FoldsIndexArithmeticButNoDivisionByZero) {
  const Value size = builder_.Size(0);
  EXPECT_EQ((builder_.Index(7) * 6 / 4 % 7).known(), 3);
  EXPECT_EQ((size * 1 + 0).id(), size.id());
  EXPECT_EQ((size * 0).known(), 0);
  EXPECT_EQ(Select(zero_ < one_, size, 5).id(), size.id());
  EXPECT_EQ((one_ / zero_).known(), std::nullopt);
}

TEST_F(LoopsTest, LeavesFloatIdentitiesAlone) {
  const Value x = Load(DType::kF32, 1);
  EXPECT_EQ(builder_.instruction(x + 0).opcode, Opcode::kAdd);
  EXPECT_EQ(builder_.instruction(x * 0).opcode, Opcode::kMul);
}

TEST_F(LoopsTest, DropsARoundTripOnlyThroughAWiderFloat) {
  const Value x = Load(DType::kF32, 4);
  EXPECT_EQ(Convert(Convert(x, DType::kF64), DType::kF32).id(), x.id());
  EXPECT_NE(Convert(Convert(x, DType::kF16), DType::kF32).id(), x.id());
  EXPECT_NE(Convert(Convert(x, DType::kI64), DType::kF32).id(), x.id());
}

TEST_F(LoopsTest, ReusesPureValuesWhileTheyAreInScope) {
  const Value x = Load(DType::kF32, 8);
  const Value outer = x + x;
  Value inner;
  builder_.If(AnyLane(x < 0), [&] {
    EXPECT_EQ((x + x).id(), outer.id());
    inner = x * x;
  });
  EXPECT_NE((x * x).id(), inner.id());
  EXPECT_NE(Load(DType::kF32, 8).id(), x.id());
}

TEST_F(LoopsTest, KnownTripCountsAndConditionsLeaveNoBlock) {
  builder_.For(one_, one_, one_, [](Value) { ADD_FAILURE() << "an empty loop has no body"; });
  builder_.For(one_, builder_.Index(4), builder_.Index(3),
               [&](Value counter) { builder_.If(Eq(counter, 1), [&] { Keep(counter); }); });
  EXPECT_EQ(ToString(std::move(builder_).Finish()),
            "  %0: i64 = constant [0]\n  %1: i64 = constant [1]\n  store [1] %0 %1\n");
}

TEST_F(LoopsTest, RefusesMixedDTypes) {
  Keep(Load(DType::kF32, 4) + Load(DType::kI32, 4));
  EXPECT_THAT(Complaint(), HasSubstr("wrong types"));
}

TEST_F(LoopsTest, RefusesBoolsInMemory) {
  Keep(Load(DType::kF32, 4) < 0);
  EXPECT_THAT(Complaint(), HasSubstr("wrong types"));
}

TEST_F(LoopsTest, RefusesAValueThatOutlivesItsBlock) {
  Value escaped;
  builder_.For(zero_, builder_.Size(0), one_, [&](Value counter) { escaped = counter; });
  Keep(escaped);
  EXPECT_THAT(Complaint(), HasSubstr("out of scope"));
}

TEST_F(LoopsTest, RefusesBlocksThatDoNotNest) {
  EXPECT_THAT(std::string(Verify({{Opcode::kEnd}}).message()), HasSubstr("closes no scope"));
  builder_.Append({Opcode::kLoop, {}, {zero_.id(), one_.id(), one_.id()}});
  EXPECT_THAT(Complaint(), HasSubstr("left open"));
}

}  // namespace
}  // namespace smelt::loops
