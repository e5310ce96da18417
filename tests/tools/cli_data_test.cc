// Inputs in the forms that people have them in.

#include "tests/tools/shell.h"

namespace smelt {
namespace {

class CliData : public ShellTest {
 protected:
  CliData() {
    folder().Write("columns.json", R"({"smelt": 1, "outputs": ["price", "n, sold"], "inputs": [
      {"name": "price", "dtype": "f32", "shape": ["rows"]}, {"name": "n, sold", "dtype": "i32", "shape": ["rows"]}]})");
  }

  template <typename Element>
  void WriteSafetensors(const std::string& header, const std::vector<Element>& elements) const {
    const uint64_t length = header.size();
    folder().Write(
        "x.safetensors",
        absl::StrCat(absl::string_view(reinterpret_cast<const char*>(&length), sizeof(length)),
                     header,
                     absl::string_view(reinterpret_cast<const char*>(elements.data()),
                                       elements.size() * sizeof(Element))));
  }
};

TEST_F(CliData, SafetensorsMayHoldOtherArrays) {
  WriteSafetensors<float>(
      R"({"__metadata__": {"format": "pt"}, "odd": {"dtype": "F8_E4M3", "shape": [4], "data_offsets": [0, 4]},
    "x": {"dtype": "F32", "shape": [1, 3], "data_offsets": [4, 16]}})",
      {9, 1, 2, 3});
  const Outcome all = Shell("smelt run sum.json --inputs x.safetensors");
  EXPECT_EQ(all.out, "y: f32[1]\n[14]\n");
  EXPECT_EQ(all.error, "x.safetensors: not used, as the graph has no such input: odd\n");
  EXPECT_EQ(Output("smelt run sum.json --input x=x.safetensors"), all.out);
}

TEST_F(CliData, DamagedSafetensorsAreRefused) {
  for (const auto& [entry, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"("shape": [2, 3], "data_offsets": [0, 24])", "truncated"},
           {R"("shape": [2, 3], "data_offsets": [0, 12])", "do not span its 24 bytes"},
           {R"("shape": [1, 3], "data_offsets": [-4, 8])", "do not span"},
           {R"("shape": [-1, 3], "data_offsets": [0, 12])", "no tensor has its shape"}}) {
    WriteSafetensors<float>(R"({"x": {"dtype": "F32", )" + entry + "}}", {1, 2, 3});
    ExpectFailure("smelt run sum.json --inputs x.safetensors", 1, {"x.safetensors", cause});
  }
}

TEST_F(CliData, F64IsRoundedForAnF32InputWithANote) {
  const std::string header =
      R"({"any name": {"dtype": "F64", "shape": [1, 3], "data_offsets": [0, 24]}})";
  WriteSafetensors<double>(header, {1, 2, 3});
  const Outcome rounded = Shell("smelt run sum.json --input x=x.safetensors");
  EXPECT_EQ(rounded.out, "y: f32[1]\n[14]\n");
  EXPECT_TRUE(Mentions(rounded.error, {"its f64 data is rounded"}));
  WriteSafetensors<double>(header, {1, 1e300, 3});
  ExpectFailure("smelt run sum.json --input x=x.safetensors", 1, {"f32 cannot hold 1e+300"});
}

TEST_F(CliData, AHeaderNamesTheInputsOfACsvFile) {
  folder().Write("t.csv",
                 "\xEF\xBB\xBF,price, \"n, sold\",town\r\n0,1.5,7,\"Ely, UK\"\r\n1,,8,Rye\r\n\r\n");
  const Outcome read = Shell("smelt run columns.json --inputs t.csv");
  EXPECT_EQ(read.out, "price: f32[2]\n[1.5 nan]\nn, sold: i32[2]\n[7 8]\n");
  EXPECT_TRUE(Mentions(read.error, {"not used", "town"}));
  for (const auto& [line, cause] : std::vector<std::pair<std::string, std::string>>{
           {"1,2.5", R"(column "n, sold": i32 cannot hold 2.5)"},
           {"1,", R"(column "n, sold")"},
           {"cheap,1", R"(column "price")"},
           {"1,2,3", "expected 2 values"},
           {"1,\"2", "quote"}}) {
    folder().Write("t.csv", "price,\"n, sold\"\n" + line);
    ExpectFailure("smelt run columns.json --inputs t.csv", 1, {"t.csv:2", cause});
  }
}

TEST_F(CliData, AWholeCsvFileIsAMatrix) {
  for (const char* text : {"a,b,c\n1,2,3\n4,5,6\n", ",0,1,2\n0,1,2,3\n1,4,5,6",
                           "0,1,2\n1,2,3\n4,5,6", "1e0,2,+3\n4,5,6.0\n"}) {
    folder().Write("t.csv", text);
    EXPECT_EQ(Shell("smelt run sum.json --input x=t.csv").out, "y: f32[2]\n[14 77]\n") << text;
  }
}

TEST_F(CliData, NoRowOfACsvFileIsLost) {
  for (const char* text :
       {"1,,3\n4,5,6\n", ",2,3\n4,5,6", "NA,2,3\r4,5,6\r", "# a,b,c\n1,,3\n4,5,6"}) {
    folder().Write("t.csv", text);
    EXPECT_TRUE(Mentions(Shell("smelt run sum.json --input x=t.csv").out, {"f32[2]", "nan", "77"}))
        << text;
  }
  folder().Write("t.csv", "price\n1\n\n3\n\n");
  folder().Write("n.csv", "n\n1\n2\n3\n");
  EXPECT_TRUE(Mentions(Output("smelt run columns.json --inputs t.csv --input 'n, sold=n.csv'"),
                       {"[  1 nan   3]"}));
  folder().Write("t.csv", "0,1,2\n4,5,6");
  EXPECT_TRUE(Mentions(Shell("smelt run sum.json --input x=t.csv").error, {"pandas' header"}));
  folder().Write("t.csv", "a,b,c\n,,\n4,5,6");
  EXPECT_TRUE(Mentions(Shell("smelt run sum.json --input x=t.csv").error, {"only commas"}));
  folder().Write("t.csv", "a;b;c\n1;2;3");
  ExpectFailure("smelt run sum.json --input x=t.csv", 1, {"separated by commas"});
  folder().Write("t.csv", "1,2,1e39");
  ExpectFailure("smelt run sum.json --input x=t.csv", 1, {"f32 cannot hold 1e39"});
}

TEST_F(CliData, NoCommandWritesOverWhatItReadsInAnotherFormat) {
  ExpectFailure("smelt compile sum.json -o ./sum.json", 2, {"also reads"});
  ExpectFailure("smelt convert sum.json --constant x=w.npy -o w.npy", 2, {"also reads"});
  ExpectFailure("smelt profile sum.json --constant x=w.npy --html w.npy", 2, {"also reads"});
  EXPECT_EQ(Output("smelt convert sum.json -o sum.json"), "");
}

TEST_F(CliData, JsonMayHoldWhatPythonAndPandasWrite) {
  folder().Write(
      "i.json",
      R"({"price": [NaN, Infinity, -Infinity, null], /* "NaN */ "n, sold": [1, 2, 3, 4]})");
  EXPECT_TRUE(
      Mentions(Output("smelt run columns.json --inputs i.json"), {"[ nan  inf -inf  nan]"}));
  folder().Write("i.json", R"({"price": {"0": 1.5, "1": null}, "n, sold": {"0": 1, "1": 2}})");
  EXPECT_TRUE(Mentions(Output("smelt run columns.json --inputs i.json"), {"[1.5 nan]"}));
  folder().Write("i.json", R"({"price": [1], "n, sold": [null]})");
  ExpectFailure("smelt run columns.json --inputs i.json", 1, {"n, sold", "found null"});
  folder().Write("i.json", R"({"NaN": 1})");
  ExpectFailure("smelt run columns.json --inputs i.json", 1,
                {R"(no input "NaN"; expected one of "price")"});
}

}  // namespace
}  // namespace smelt
