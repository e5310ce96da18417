// `run --stream`.

#include <sstream>

#include "frontends/npy/header.h"
#include "frontends/npy/npy.h"
#include "tests/support/graph_text.h"
#include "tests/tools/shell.h"

namespace smelt {
namespace {

class CliStream : public ShellTest {
 protected:
  CliStream() {
    folder().Write("g.json", R"({"smelt": 1,
      "inputs": [{"name": "x", "dtype": "f32", "shape": ["n", "k"]}, {"name": "w", "dtype": "f32", "shape": ["n", 1]}],
      "nodes": [{"name": "y", "op": "mul", "inputs": ["x", "w"]},
                {"name": "t", "op": "transpose", "inputs": ["y"]},
                {"name": "total", "op": "reduce_sum", "inputs": ["y"], "axes": [0]},
                {"name": "best", "op": "argmax", "inputs": ["y"], "axis": 0}],
      "outputs": ["total", "y", "t", "best"]})");
    Save("s/x2.npy", "f32[2,2]{1,9,3,4}", Layout::kColumnMajor);
    Save("s/x9.npy", "f32[0,2]{}");
    Save("s/x10.npy", "f32[1,2]{5,2}");
    Save("s/w0.npy", "f32[1,1]{1}");
    Save("s/w1.npy", "f32[2,1]{1,2}");
  }

  void Save(const std::string& name, const std::string& text,
            Layout layout = Layout::kRowMajor) const {
    std::ostringstream file;
    EXPECT_TRUE(WriteNpy(Tensor::CopyOf(ParseTensor(text), layout).value(), file).ok());
    folder().Write(name, file.str());
  }
  std::string Saved(const std::string& name) const {
    return TensorText(ReadNpy(folder().Path(name)).value());
  }

  static constexpr const char* kRun = "smelt run g.json --stream n --input 'x=s/x*.npy' ";
};

TEST_F(CliStream, GoesThroughShardsOfAnySizesInTheOrderOfTheirNumbers) {
  folder().Write("w.json", R"({"w": [[1], [1], [2]]})");
  for (const char* weights : {"--input 'w=s/w?.npy'", "--inputs w.json"}) {
    EXPECT_EQ(Output(absl::StrCat(kRun, weights, " --output-dir out")),
              "total: f32[2]\n[14 17]\nbest: i64[2]\n[2 0]\n");
    EXPECT_EQ(Saved("out/y.npy"), "f32[3,2]{1,9,3,4,10,4}");
    EXPECT_EQ(Saved("out/t.npy"), "f32[2,3]{1,3,10,9,4,4}");
    EXPECT_EQ(Saved("out/total.npy"), "f32[2]{14,17}");
  }
}

TEST_F(CliStream, RunsTheExamplesOfGroupsAndOfASearch) {
  Save("stations/0.npy", "i32[4]{0,2,1,0}");
  Save("stations/1.npy", "i32[3]{2,2,1}");
  Save("readings/0.npy", "f32[2]{10,3}");
  Save("readings/1.npy", "f32[5]{7,14,nan,9,7}");
  EXPECT_EQ(Output("smelt run examples/by_station.json --stream rows "
                   "--input 'station=stations/*.npy' --input 'reading=readings/*.npy'"),
            "count: i64[3]\n[2 2 2]\nmean: f32[3]\n[12  7  6]\nvariance: f32[3]\n[4 0 9]\n");

  // The first shard has fewer rows than are asked for.
  Save("shards/0.npy", "f32[3,1]{1,9,5}");
  Save("shards/1.npy", "f32[9,1]{0,9,2,7,3,-1,8,4,6}");
  Save("queries.npy", "f32[1,1]{2}");
  Output(
      "smelt run examples/search.json --stream rows --input 'vectors=shards/*.npy' "
      "--input queries=queries.npy --output-dir out");
  EXPECT_EQ(Saved("out/best_rows.npy"), "i64[1,10]{1,4,9,6,11,2,10,7,5,0}");
}

TEST_F(CliStream, NamesWhatIsWrongBeforeAnyWork) {
  const std::string run = absl::StrCat(kRun, "--output-dir out --input ");
  ExpectFailure(run + "w=s/w1.npy", 1, {R"(input "w" has 2 rows in all, but input "x" has 3)"});
  ExpectFailure(run + "'w=none*'", 1, {"none*: no file matches"});
  ExpectFailure(absl::StrCat(kRun, "--input 'w=s/w*'"), 2,
                {R"(output "y" keeps "n")", "--output-dir"});
  ExpectFailure("smelt run g.json --stream m", 2, {R"(no symbol "m")"});
  ExpectFailure("smelt run examples/standardise.json --stream features --input x=s/x2.npy", 1,
                {R"(node "centred")", R"(node "mean")"});
  Save("s/x11.npy", "f32[1,3]{0}");
  ExpectFailure(run + "'w=s/w*'", 1, {"s/x11.npy: ", "f32[1,3]", "elsewhere it is 2"});
  folder().Write("s/x11.npy", ReadBytes(DataPath("f32.npy")).substr(0, 140));
  ExpectFailure(run + "'w=s/w*'", 1, {"s/x11.npy: ", "truncated"});
  EXPECT_FALSE(folder().List().contains("out"));
}

TEST_F(CliStream, ConvertsBigEndianShardsAndCutsLargeOnes) {
  for (const char* file : {"big_endian_fortran.npy", "odd_bools.npy"}) {
    const TensorType type = ReadNpy(DataPath(file)).value().type();
    folder().Write(
        "i.json",
        absl::StrCat(R"({"smelt": 1, "outputs": ["x"], "inputs": [{"name": "x", "dtype": ")",
                     Name(type.dtype), R"(", "shape": )",
                     type.rank() == 1 ? R"(["n"])" : R"(["n", "k"])", "}]}"));
    Output(absl::StrCat("smelt run i.json --stream n --output-dir out --input x=data/", file));
    EXPECT_EQ(Saved("out/x.npy"), TensorText(ReadNpy(DataPath(file)).value()));
  }
  // 96 MB, of which only the last element is not zero.
  folder().Write("big.npy", FormatNpyHeader(DType::kF32, {2'000'000, 12}, Layout::kRowMajor));
  const Json results =
      JsonOutput(R"(truncate -s +95999996 big.npy && printf '\0\0\200\77' >> big.npy && )"
                 "smelt run examples/describe.json --stream rows --input x=big.npy");
  EXPECT_EQ(Number(Member(results, {"peak_row", "value"}).items.at(11)), 1'999'999);
  EXPECT_FLOAT_EQ(Number(Member(results, {"mean", "value"}).items.at(11)), 5e-7F);
}

}  // namespace
}  // namespace smelt
