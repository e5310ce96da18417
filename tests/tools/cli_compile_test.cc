// The command line with the compiler behind it.

#include "tests/tools/shell.h"

namespace smelt {
namespace {

using CliCompile = ShellTest;

TEST_F(CliCompile, EveryWayToCompileGivesTheSameResult) {
  for (const char* flags :
       {"--input x=data/f32.npy", "--constant x=data/f32.npy",
        "--input x=data/f32.npy --specialize", "--input x=data/f32.npy --checked",
        "--input x=data/f32.npy --cpu x86-64-v2 --threads 3 --device cpu"}) {
    EXPECT_EQ(Output(absl::StrCat("smelt run sum.json ", flags)), "y: f32[2]\n[14 77]\n") << flags;
  }
}

TEST_F(CliCompile, ListsTheKernelsAndTheirNodes) {
  EXPECT_TRUE(Mentions(Output("smelt compile sum.json"), {"kernel 0: square, y\n"}));
  const Json report = JsonOutput("smelt compile sum.json --dim n=100 --threads 2");
  const Json kernels = Member(report, {"kernels"});
  ASSERT_EQ(kernels.items.size(), 1);
  EXPECT_EQ(ToString(Member(kernels.items[0], {"nodes"})), R"(["square", "y"])");
  EXPECT_EQ(Number(kernels.items[0], {"bytes_moved"}), (300 + 100) * sizeof(float));
  EXPECT_GT(Number(report, {"compile_ms"}), 0);
  EXPECT_GE(Number(report, {"temp_bytes"}), 0);
  EXPECT_EQ(report.Find("run_us"), nullptr);
}

TEST_F(CliCompile, ChecksAccessesOnlyIfAsked) {
  EXPECT_TRUE(Mentions(Output("smelt compile sum.json --emit loops --checked"), {"fail"}));
  EXPECT_FALSE(Mentions(Output("smelt compile sum.json --emit loops"), {"fail"}));
}

TEST_F(CliCompile, EmitsEachStage) {
  const std::vector<std::pair<std::string, std::string>> stages = {
      {"graph", "reduce_sum"}, {"kernels", "sum"},  {"schedule", "accumulate block0"},
      {"loops", "store"},      {"llvm", "define "}, {"asm", "ret"},
      {"dot", "digraph"}};
  for (const auto& [stage, word] : stages) {
    EXPECT_TRUE(Mentions(Output("smelt compile sum.json --emit " + stage), {word}));
  }
}

TEST_F(CliCompile, OnlySpecializeFixesASymbol) {
  const std::string emit = "smelt compile sum.json --emit graph --dim n=17";
  EXPECT_TRUE(Mentions(Output(emit), {"f32[n,3]"}));
  EXPECT_TRUE(Mentions(Output(emit + " --specialize"), {"f32[17,3]"}));
}

TEST_F(CliCompile, CompilesForAnyKnownCpu) {
  EXPECT_TRUE(Mentions(Output("smelt compile examples/standardise.json --cpu x86-64-v4 --emit asm"),
                       {"zmm"}));
  ExpectFailure("smelt compile sum.json --cpu x86-64-v9", 1, {R"(unknown CPU "x86-64-v9")"});
}

TEST_F(CliCompile, ProfilesWholeRunsAndEachKernel) {
  const Json report = JsonOutput(
      "smelt profile examples/logistic_regression.json --dim samples=500 --dim features=8 "
      "--seconds 0.02");
  EXPECT_GT(Number(report, {"run_us", "min"}), 0);
  EXPECT_LE(Number(report, {"run_us", "median"}), Number(report, {"run_us", "p99"}));
  EXPECT_GT(Number(report, {"compile_ms"}), 0);
  const Json kernels = Member(report, {"kernels"});
  ASSERT_FALSE(kernels.items.empty());
  for (const Json& kernel : kernels.items) EXPECT_GT(Number(kernel, {"median_us"}), 0);
}

TEST_F(CliCompile, AFailedRunNamesTheNodeAndSavesNothing) {
  folder().Write("i.json", R"({"table": [[1], [2]], "tokens": [[1, 2]]})");
  ExpectFailure("smelt run examples/sentence_embedding.json --inputs i.json --output-dir out", 1,
                {"sentence_embedding.json:", R"(node "vectors")"});
  EXPECT_FALSE(folder().List().contains("out"));
}

}  // namespace
}  // namespace smelt
