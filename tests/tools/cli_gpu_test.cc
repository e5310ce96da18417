#include <gmock/gmock.h>

#include <string>

#include "tests/tools/shell.h"

namespace smelt {
namespace {

class CliGpu : public ShellTest {
 protected:
  static std::string WithGpu(const std::string& command) {
    return "LD_LIBRARY_PATH='" SMELT_SIMULATOR_DIR "' " + command;
  }
  // A real driver then finds none.
  static std::string WithoutGpu(const std::string& command) {
    return "CUDA_VISIBLE_DEVICES= " + command;
  }

  CliGpu() { folder().Write("x.json", R"({"x": [[1, 2, 3], [0, -4, 0]]})"); }
  std::string OnCpu() const { return Output("smelt run sum.json --inputs x.json"); }
};

TEST_F(CliGpu, RunsAGraphOrAFileThatWasCompiledWithoutAGpu) {
  EXPECT_EQ(Output(WithGpu("smelt run sum.json --inputs x.json --device cuda")), OnCpu());
  EXPECT_TRUE(
      Mentions(Output(WithoutGpu("smelt compile sum.json --device cuda --dim n=2 -o sum.smelt")),
               {"on the GPU", "threads"}));
  EXPECT_EQ(Output(WithGpu("smelt run sum.smelt --inputs x.json")), OnCpu());
  ExpectFailure(WithoutGpu("smelt run sum.smelt --inputs x.json"), 1,
                {"sum.smelt: there is no usable CUDA GPU"});
  EXPECT_EQ(Output(WithoutGpu("smelt run sum.smelt --inputs x.json --device cpu")), OnCpu());
}

TEST_F(CliGpu, AFileKeepsItsDeviceWhenItsGraphIsCompiledAgain) {
  Output(
      "smelt compile sum.json --device cuda -o sum.smelt && smelt compile sum.smelt -o "
      "again.smelt");
  for (const std::string rest : {"again.smelt", "sum.smelt --specialize", "sum.smelt --no-fusion"})
    ExpectFailure(WithoutGpu("smelt run --inputs x.json " + rest), 1, {"no usable CUDA GPU"});
  EXPECT_EQ(Output(WithoutGpu("smelt run sum.smelt --inputs x.json --cpu x86-64-v2")), OnCpu());
  ExpectFailure("smelt profile sum.smelt --dim n=2 --sweep threads=1,2", 2, {"do not depend"});
}

TEST_F(CliGpu, WithoutOneCudaFailsAndAutoSaysThatItUsesTheCpu) {
  const std::string run = "smelt run sum.json --inputs x.json --device ";
  ExpectFailure(WithoutGpu(run + "cuda"), 1, {"sum.json: there is no usable CUDA GPU: "});
  const Outcome without = Shell(WithoutGpu(run + "auto"));
  EXPECT_EQ(without.out, OnCpu());
  EXPECT_TRUE(Mentions(without.error, {"using the CPU: there is no usable CUDA GPU"}));
  EXPECT_TRUE(Mentions(Shell(WithGpu(run + "auto")).error, {"using GPU 0"}));
  ExpectFailure(run + "cuda --cpu x86-64-v2", 2, {"excludes --device cuda"});
  ExpectFailure(run + "gpu", 2, {"expected cpu, cuda or auto"});
  ExpectFailure(run + "cuda --interpret", 2, {"excludes --device cuda"});
}

TEST_F(CliGpu, EmitsPtx) {
  EXPECT_TRUE(Mentions(Output("smelt compile sum.json --emit ptx"), {".entry", "fma.rn.f32"}));
  ExpectFailure("smelt compile sum.json --emit ptx --device cpu", 2, {"--device cuda"});
}

TEST_F(CliGpu, VerifiesAndStreams) {
  const Outcome verified = Shell(
      WithGpu("smelt run examples/describe.json --random --dim rows=99 --device cuda --verify"));
  EXPECT_TRUE(Mentions(verified.error, {"verified: 60 of 60"}));
  EXPECT_EQ(
      Output(WithGpu("smelt run sum.json --inputs x.json --device cuda --stream n --output-dir a"
                     " && smelt run sum.json --inputs x.json --output-dir b >/dev/null"
                     " && cmp a/y.npy b/y.npy")),
      "");
}

TEST_F(CliGpu, ProfilesKernelsBesideACopy) {
  const std::string command = "smelt profile sum.json --dim n=99 --seconds 0 --device cuda";
  const Json report = JsonOutput(WithGpu(command + " --trace t.json --compare-unfused"));
  EXPECT_EQ(Member(report, {"device"}).text, "cuda");
  const Json kernel = Member(report, {"kernels"}).items.at(0);
  EXPECT_GT(Number(kernel, {"median_us"}), 0);
  EXPECT_GT(Number(kernel, {"best_gb_per_s"}), 0);
  EXPECT_TRUE(Mentions(ReadBytes(folder().Path("t.json")), {"\"GPU\"", "0: square, y"}));
  EXPECT_TRUE(Mentions(Output(WithGpu(command)), {"n=99, GPU 0"}));
}

}  // namespace
}  // namespace smelt
