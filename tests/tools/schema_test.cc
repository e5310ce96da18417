// docs/graph.schema.json against the reader, by Python's validator.

#include "absl/strings/str_replace.h"
#include "frontends/graph_files.h"
#include "frontends/json/format.h"
#include "tests/support/random_graph.h"
#include "tests/tools/shell.h"

namespace smelt {
namespace {

class Schema : public ShellTest {
 protected:
  // Each file's verdict, which has "SUCCESS" or the mistake.
  Outcome Validate(const std::vector<std::string>& files) const {
    std::string command =
        "'" SMELT_JSONSCHEMA "' --output pretty '" + SourcePath("docs/graph.schema.json") + "'";
    for (const std::string& file : files) command += " -i " + file;
    return Shell(command);
  }
};

constexpr const char* kTyped =
    R"({"smelt": 1.0, "name": null, "$schema": "graph.schema.json", "metadata": [1],
  "inputs": [{"name": "x", "dtype": "Float32", "shape": ["n", 2.0], "layout": null, "metadata": {}}],
  "nodes": [{"name": "a", "op": "reduce_sum", "inputs": ["x"], "axes": 1, "keep_dims": 1, "accumulate": "NATIVE"},
            {"name": "b", "op": "reduce_max", "inputs": ["a"], "axes_mask": [1, 0], "keep_dims": null},
            {"name": "c", "op": "gelu", "inputs": [{"dtype": "f32", "value": "-inf"}], "approximate": "tanh"}],
  "outputs": ["b", "c"], "output_layouts": {"b": "column_major"}, "aliases": null})";

TEST_F(Schema, AcceptsWhatTheReaderDoes) {
  std::vector<std::string> files = {folder().Write("typed.json", kTyped), "examples/describe.json"};
  Output("smelt check typed.json");
  for (const OpInfo& row : OpTable()) {
    if (!FindOp(row.name)) continue;
    files.push_back(absl::StrCat(row.name, ".json"));
    ASSERT_TRUE(
        SaveGraph(RandomExample(GraphFamily::kAny, 0, row.op).graph, folder().Path(files.back()))
            .ok());
  }
  const Outcome outcome = Validate(files);
  EXPECT_EQ(outcome.status, 0) << outcome.error;

  const Json definitions =
      Member(ParseJson(Output("smelt schema"), "schema").value(), {"definitions"});
  for (const absl::string_view key : kGraphKeys)
    Member(definitions, {"graph", "properties", std::string(key)});
  for (const absl::string_view key : kInputKeys)
    Member(definitions, {"input", "properties", std::string(key)});
}

TEST_F(Schema, RefusesMisspellingsAsTheReaderDoes) {
  std::vector<std::string> files;
  for (const auto& [right, wrong] : std::vector<std::pair<std::string, std::string>>{
           {"1.0", "2"},
           {"\"aliases\"", "\"alias\""},
           {"Float32", "Float33"},
           {"reduce_max", "max"},
           {"\"axes\"", "\"axis\""},
           {"[\"x\"]", "[]"},
           {"tanh", "tan"},
           {"column_major", "strided"},
           {"\"keep_dims\": 1", "\"keep_dims\": \"yes\""}}) {
    files.push_back(folder().Write(absl::StrCat(files.size(), ".json"),
                                   absl::StrReplaceAll(kTyped, {{right, wrong}})));
    EXPECT_FALSE(ReadGraph(files.back()).ok()) << wrong;
  }
  const Outcome outcome = Validate(files);
  for (const std::string& file : files)
    EXPECT_TRUE(Mentions(outcome.error, {"===[ValidationError]===(" + file}));
}

}  // namespace
}  // namespace smelt
