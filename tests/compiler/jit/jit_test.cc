#include "compiler/jit/jit.h"

#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/compiler/runner/runner.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

using loops::Builder;
using loops::Value;
using loops::Values;
using testing::ElementsAre;
using testing::HasSubstr;

const Target& Host() { return RunnableTargets().front(); }

// Stores table[sizes[0]], for a table that starts at `first`.
loops::Function TableLookup(int64_t first) {
  Builder builder(Host());
  builder.Store(0, builder.Index(0),
                builder.Lookup(DType::kI64, {first, first + 10, first + 20}, builder.Size(0)));
  return std::move(builder).Finish();
}

TEST(JitTest, OneImageHoldsFunctionsAndTheirTablesAtAnyAddress) {
  const std::vector<loops::Function> functions = {TableLookup(0), TableLookup(1), TableLookup(2)};
  const MachineCode code = ValueOrThrow(GenerateCode(functions, Host(), 3));
  EXPECT_EQ(code.image, ValueOrThrow(GenerateCode(functions, Host(), 1)).image);
  for (const CodeImage& image :
       {ValueOrThrow(CodeImage::Map(code.image)), ValueOrThrow(CodeImage::Map(code.image))}) {
    for (int i = 0; i < 3; ++i) {
      int64_t result = -1;
      auto* buffer = reinterpret_cast<std::byte*>(&result);
      const int64_t position = 2;
      EXPECT_EQ(image.function(code.entries[i])(&buffer, &position, 0, 1, nullptr), 0);
      EXPECT_EQ(result, 20 + i);
    }
  }
}

TEST(JitTest, LoopsAndBranchesCarryValues) {
  Builder builder(Host());
  const Value zero = builder.Index(0);
  // The sum of the odd counters less the number of even ones, and the last counter.
  const Values results =
      builder.For(zero, builder.Size(0), builder.Index(3), {zero, builder.Index(-1)},
                  [&](Value counter, const Values& carried) -> Values {
                    const Values total = builder.If(
                        Eq(counter & 1, 1), [&] { return Values{carried[0] + counter}; },
                        [&] { return Values{carried[0] - 1}; });
                    return {total[0], counter};
                  });
  builder.Store(0, zero, Shuffle(results[0], results[1], {0, 1}));
  const CompiledFunction function(std::move(builder));
  std::array<int64_t, 2> found{};
  function.Run({found.data()}, {10});
  EXPECT_THAT(found, ElementsAre(3 + 9 - 2, 9));
  function.Run({found.data()}, {0});
  EXPECT_THAT(found, ElementsAre(0, -1));
}

TEST(JitTest, AFailureReturnsItsStatusAtOnce) {
  Builder builder(Host());
  builder.For(builder.FirstUnit(), builder.EndUnit(), builder.Index(1), [&](Value unit) {
    builder.FailIf(Eq(unit, builder.Size(0)), 7);
    builder.Store(0, builder.Index(0), unit);
  });
  const CompiledFunction function(std::move(builder));
  int64_t last = -1;
  EXPECT_EQ(function.Run({&last}, {3}, 10), 7);
  EXPECT_EQ(last, 2);
  EXPECT_EQ(function.Run({&last}, {10}, 10), 0);
  EXPECT_EQ(last, 9);
}

TEST(JitTest, CopiesThroughScratchAndPastTheCaches) {
  constexpr loops::Type kVector = {DType::kI32, 32};
  for (const Target& target : RunnableTargets()) {
    Builder builder(target);
    const Value zero = builder.Index(0);
    builder.Prefetch(0, builder.Index(4096));
    builder.Store(loops::kScratch, builder.Size(0), builder.Load(kVector, 0, zero));
    builder.UncachedStore(1, zero, builder.Load(kVector, loops::kScratch, builder.Size(1)));

    std::array<int32_t, kVector.lanes> from{};
    alignas(64) std::array<int32_t, kVector.lanes> to{};
    std::iota(from.begin(), from.end(), 1);
    CompiledFunction(std::move(builder)).Run({from.data(), to.data()}, {4, 4});
    EXPECT_EQ(to, from) << target.cpu;
  }
}

TEST(JitTest, WideShufflesOfBytesAndTruthsPickTheirLanes) {
  Random random(1);
  Target without_vbmi = Host();
  std::erase(without_vbmi.features, "avx512vbmi");
  for (int round = 0; round < 48; ++round) {
    const auto lanes = static_cast<int>(random.OneOf({16, 48, 64, 128, 192}));
    std::vector<uint8_t> from(2 * lanes);
    for (uint8_t& byte : from) byte = random.Between(0, 255);
    std::vector<int64_t> picks(random.OneOf({8, 40, 64, 96, 256}));
    const int64_t span = random.Between(1, std::ssize(from));
    const int64_t first = random.Between(0, std::ssize(from) - span);
    for (int64_t& pick : picks) pick = first + random.Between(0, span - 1);

    Builder builder(round % 2 == 0 ? Host() : without_vbmi);
    const Value zero = builder.Index(0);
    const Value a = builder.Load({DType::kU8, lanes}, 0, zero);
    const Value b = builder.Load({DType::kU8, lanes}, 0, builder.Index(lanes));
    builder.Store(1, zero, Shuffle(a, b, picks));
    builder.Store(2, zero, Convert(Shuffle(a < 100, b < 100, picks), DType::kU8));
    std::vector<uint8_t> bytes(picks.size());
    std::vector<uint8_t> truths(picks.size());
    CompiledFunction(std::move(builder)).Run({from.data(), bytes.data(), truths.data()});
    for (size_t lane = 0; lane < picks.size(); ++lane) {
      ASSERT_EQ(bytes[lane], from[picks[lane]]) << round;
      ASSERT_EQ(truths[lane], from[picks[lane]] < 100) << round;
    }
  }
}

// LLVM 22 never finishes some of these if it may choose the instructions of the shuffles.
TEST(JitTest, RepeatedBytesCompileForAvx512) {
  for (const char* cpu : {"icelake-server", "x86-64-v4"}) {
    const Target target = ValueOrThrow(FindTarget(cpu));
    for (const auto& [count, times] : {std::pair(31, 6), {52, 3}, {29, 5}, {51, 3}}) {
      Builder builder(target);
      std::vector<int64_t> picks(int64_t{count} * times);
      for (int64_t lane = 0; lane < std::ssize(picks); ++lane) picks[lane] = lane / times;
      const auto repeated = [&, count = count](int offset) {
        return Shuffle(builder.Load({DType::kU8, count}, 0, builder.Index(offset)), picks);
      };
      builder.Store(1, builder.Index(0), repeated(1) - repeated(0));
      EXPECT_THAT(ValueOrThrow(PrintAssembly(std::move(builder).Finish(), "root", target)),
                  HasSubstr("vperm"));
    }
  }
}

TEST(JitTest, AnOutsideSymbolIsAnError) {
  // Without F16C this conversion is a library call.
  const Target target = ValueOrThrow(FindTarget("x86-64-v2"));
  Builder builder(target);
  const Value zero = builder.Index(0);
  builder.Store(1, zero, Convert(builder.Load({DType::kF16}, 0, zero), DType::kF32));
  EXPECT_THAT(GenerateCode({std::move(builder).Finish()}, target, 1).status().ToString(),
              HasSubstr("__extendhfsf2"));
}

TEST(JitTest, AMalformedFunctionIsAnError) {
  EXPECT_EQ(GenerateCode({loops::Function{{loops::Opcode::kEnd}}}, Host(), 1).status().code(),
            absl::StatusCode::kInternal);
}

TEST(JitTest, EachLevelGetsItsOwnRegisters) {
  for (const auto& [cpu, widest] : {std::pair("x86-64-v2", "%xmm"), std::pair("x86-64-v3", "%ymm"),
                                    std::pair("x86-64-v4", "%zmm")}) {
    const Target target = ValueOrThrow(FindTarget(cpu));
    Builder builder(target);
    const Value zero = builder.Index(0);
    builder.Store(0, zero, Sqrt(builder.Load({DType::kF32, 16}, 0, zero)));
    const loops::Function function = std::move(builder).Finish();
    EXPECT_THAT(ValueOrThrow(PrintAssembly(function, "root", target)), HasSubstr(widest));
    EXPECT_THAT(ValueOrThrow(PrintLlvm(function, "root", target)), HasSubstr("<16 x float>"));
  }
}

TEST(JitTest, RefusesCpusItCannotServe) {
  EXPECT_THAT(FindTarget("skylak").status().ToString(), HasSubstr(R"("skylake")"));
  EXPECT_THAT(FindTarget("core2").status().ToString(), HasSubstr("lacks SSE4.2"));
}

}  // namespace
}  // namespace smelt
