// Hostile and huge files, and faults while writing, through the command line.

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "tests/tools/shell.h"

namespace smelt {
namespace {

#ifdef SMELT_SANITIZED
// The sanitizers reserve terabytes, and are several times slower.
constexpr const char* kCapped = "ulimit -t 60 && ";
constexpr const char* kSmallStack = "";
#else
// Seconds of CPU time, which other tests do not eat into, and kilobytes.
constexpr const char* kCapped = "ulimit -t 4 && ulimit -v 1000000 && ";
constexpr const char* kSmallStack = "ulimit -s 512 && ";
#endif

// Node i is `node` with i for $0 and i - 1 for $1. The input is n0, and the output the last node.
std::string Chain(int count, const std::string& node) {
  std::string text =
      R"({"smelt": 1, "inputs": [{"name": "n0", "dtype": "f32", "shape": [2]}], "nodes": [)";
  for (int i = 1; i <= count; ++i)
    absl::StrAppend(&text, i > 1 ? ",\n" : "", R"({"name": "n)", i, "\", ",
                    absl::Substitute(node, i, i - 1), "}");
  return absl::StrCat(text, R"(], "outputs": ["n)", count, "\"]}");
}

class CliLimits : public ShellTest {
 protected:
  void ExpectRefusal(const std::string& command, const std::string& limit) const {
    ExpectFailure(kCapped + command, 1, {"would pass the limit \"" + limit + "\""});
  }
};

TEST_F(CliLimits, LargeFilesAreRefusedUnread) {
  ExpectRefusal("echo '{' > g.json && truncate -s 10G g.json && smelt check g.json", "json_bytes");
  ExpectRefusal("truncate -s 100G g.json && smelt check g.json", "file_bytes");
  ExpectRefusal("smelt run sum.json --inputs g.json", "json_bytes");
  ExpectRefusal("yes ' ' | smelt check /dev/stdin", "json_bytes");
  ExpectRefusal("yes ' ' | smelt check sum.json --inputs /dev/stdin", "json_bytes");
  ExpectFailure(absl::StrCat(kCapped, "truncate -s 3G g.onnx && smelt check g.onnx"), 1,
                {"under 2 GB"});
}

TEST_F(CliLimits, DeepWideAndLargeGraphsAreRefused) {
  folder().Write("deep.json", std::string(1'000'000, '['));
  ExpectRefusal("smelt check deep.json", "nesting");
  folder().Write("long.json", Chain(400'000, R"("op": "neg", "inputs": ["n$1"])"));
  ExpectRefusal("smelt check long.json", "nodes");
  folder().Write(
      "wide.json",
      Chain(1, R"("op": "concat", "inputs": [)" +
                   absl::StrJoin(std::vector<std::string>(300'000, "\"n0\""), ",") + "]"));
  ExpectRefusal("smelt compile wide.json", "nodes");
  folder().Write("large.json", Chain(1, R"("op": "iota", "shape": [1e7, 1e7])"));
  ExpectRefusal("smelt run large.json --random", "tensor_bytes");
  ExpectRefusal("smelt check sum.json --limit rank=1", "rank");
  Output("smelt compile large.json --limit tensor_bytes=100000000000000000");
}

TEST_F(CliLimits, AGraphRightAtTheLimitIsReadWhole) {
  folder().Write("g.json", Chain(3, R"("op": "neg", "inputs": ["n$1"])"));
  EXPECT_EQ(Output("smelt run g.json --random --limit nodes=4"),
            Output("smelt run g.json --random"));
  ExpectRefusal("smelt check g.json --limit nodes=3", "nodes");
}

TEST_F(CliLimits, StepsBeyondAnyMemoryAreRefusedByName) {
  for (const int slices : {60, 64}) {
    folder().Write("g.json", absl::StrReplaceAll(
                                 Chain(slices, R"("op": "slice", "inputs": ["n$1"], "step": 2)"),
                                 {{"[2]", R"(["n"])"}}));
    ExpectFailure("smelt compile g.json", 1, {R"(node "n)", "over 2^50"});
  }
}

TEST_F(CliLimits, GradientsOfGradientsCannotExplode) {
  std::string text = Chain(60, R"("op": "grad", "inputs": ["n$1", "n0"])");
  text.replace(text.find(R"("grad", "inputs": ["n0", "n0"])"), 30, R"("gelu", "inputs": ["n0"])");
  folder().Write("g.json", text);
  ExpectRefusal("smelt compile g.json", "added_nodes");
  ExpectRefusal("smelt run g.json --random --interpret", "added_nodes");
}

TEST_F(CliLimits, OneFileNamedManyTimesCountsEachTime) {
  folder().Write("w.npy", ReadBytes(DataPath("f32.npy")));
  folder().Write("g.json", Chain(10, R"("op": "constant", "file": "w.npy")"));
  Output("smelt check g.json --limit constant_bytes=240");
  ExpectRefusal("smelt check g.json --limit constant_bytes=239", "constant_bytes");
}

TEST_F(CliLimits, AnArchiveIsJudgedBeforeItIsUnpacked) {
  // Its directory claims 3.75 GiB for each of two arrays.
  std::string archive = ReadBytes(DataPath("compressed.npz"));
  for (size_t at = 0; (at = archive.find("PK\x01\x02", at)) != std::string::npos; ++at)
    archive[at + 27] = '\xf0';
  folder().Write("bomb.npz", archive);
  ExpectRefusal("smelt run sum.json --inputs bomb.npz", "unpacked_bytes");
}

TEST_F(CliLimits, ManyMistakesAmongManyNamesAreReportedQuickly) {
  folder().Write(
      "g.json",
      Chain(30'000, R"("op": "neg", "inputs": ["a rather long name that is not there, $0"])"));
  ExpectFailure(absl::StrCat(kCapped, "smelt check g.json"), 1,
                {"g.json:100: ", "stopped after 100 errors"});
}

TEST_F(CliLimits, NodesThatUseOneOperandTwiceDoNotDoubleTheWork) {
  const std::string compile = absl::StrCat(kCapped, "smelt compile g.json --emit kernels");
  std::string squares = Chain(40, R"("op": "mul", "inputs": ["n$1", "n$1"])");
  squares = absl::StrReplaceAll(squares, {{"[2]", "[4, 8]"},
                                          {R"("mul", "inputs": ["n39", "n39"])",
                                           R"("reshape", "inputs": ["n39"], "shape": [32])"}});
  for (const std::string& graph :
       {squares, Chain(12, R"("op": "concat", "inputs": ["n$1", "n$1", "n$1", "n$1"])"),
        absl::StrReplaceAll(Chain(35, R"("op": "gather", "inputs": ["n$1", "n$1"])"),
                            {{"f32", "i32"}})}) {
    folder().Write("g.json", graph);
    EXPECT_TRUE(Mentions(Output(compile), {"kernel 0: "}));
  }
}

TEST_F(CliLimits, ALongChainNeedsNoDeepStack) {
  folder().Write("g.json", Chain(100'000, R"("op": "add", "inputs": ["n$1", 1])"));
  folder().Write("i.json", R"({"n0": [0, 1]})");
  EXPECT_EQ(Output(absl::StrCat(kSmallStack, "smelt run g.json --inputs i.json")),
            "n100000: f32[2]\n[ 1e+05 100001]\n");
}

TEST_F(CliLimits, AFullDiskLeavesTheOldFilesWhole) {
  folder().Write("g.json", Chain(200, R"("op": "sin", "inputs": ["n$1"])"));
  folder().Write("big.json", Chain(1, R"("op": "iota", "shape": [3000])"));
  const std::vector<std::pair<std::string, std::string>> writers = {
      {"old.smelt", "smelt compile g.json -o old.smelt"},
      {"old.json", "smelt convert g.json -o old.json"},
      {"n1.npy", "smelt run big.json --random --output-dir ."},
      {"old.html", "smelt profile big.json --seconds 0 --no-advice --html old.html"}};
  for (const auto& [file, command] : writers) {
    folder().Write(file, "old");
    ExpectFailure("ulimit -f 2 && " + command, 1, {file + ": cannot write it"});
    EXPECT_EQ(ReadBytes(folder().Path(file)), "old");
  }
  for (const std::string& name : folder().List()) EXPECT_FALSE(name.ends_with(".tmp"));
}

}  // namespace
}  // namespace smelt
