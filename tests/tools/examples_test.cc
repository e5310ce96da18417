// Everything in docs/examples, and the code that the docs show.

#include <httplib.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <sstream>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/tools/shell.h"

namespace smelt {
namespace {

using Examples = ShellTest;

std::string Built(const std::string& example) {
  return "'" SMELT_BUILT_EXAMPLES "/" + example + "'";
}

void Flatten(const Json& value, std::vector<double>& numbers) {
  if (!value.is(Json::Kind::kList)) numbers.push_back(Number(value));
  for (const Json& item : value.items) Flatten(item, numbers);
}

TEST_F(Examples, GiveTheirResultsCompiledAndInterpreted) {
  struct Example {
    std::string name;
    std::string output;
    std::vector<double> expected;
  };
  const std::vector<Example> examples = {
      {"standardise", "y", {-1.069043, -0.534522, 0, 1.603565, -1, -1, 1, 1}},
      {"sentence_embedding", "embedding", {4, 2, 2, 3}},
      {"vector_length", "length", {3, 13, 5}},
      {"logistic_regression", "new_weights", {1.25, 0.25}},
      {"search", "best_rows", {7, 8, 5, 2, 4, 11, 10, 0, 1, 3}},
      {"by_station", "variance", {4, 0, 9}},
  };
  for (const auto& [name, output, expected] : examples) {
    for (const char* flags : {"", " --interpret"}) {
      const Json outputs = JsonOutput(absl::StrCat(
          "smelt run examples/", name, ".json --inputs examples/", name, ".inputs.json", flags));
      std::vector<double> found;
      Flatten(Member(outputs, {output, "value"}), found);
      ASSERT_EQ(found.size(), expected.size()) << name << flags;
      for (size_t i = 0; i < found.size(); ++i) {
        EXPECT_NEAR(found[i], expected[i], 1e-5) << name << flags;
      }
    }
  }
}

// What LLVM prints depends on its version.
TEST_F(Examples, TheArchitecturePageShowsRealOutput) {
  int shown = 0;
  for (const absl::string_view part :
       absl::StrSplit(ReadBytes(SourcePath("docs/architecture.md")), "```")) {
    const std::vector<std::string> lines = absl::StrSplit(part, '\n', absl::SkipEmpty());
    if (lines.size() < 2 || lines[0] != "console" || lines[1].ends_with("llvm") ||
        lines[1].ends_with("asm"))
      continue;
    const std::string printed = Output("cd examples && " + lines[1].substr(2));
    for (size_t i = 2; i < lines.size(); ++i)
      EXPECT_TRUE(lines[i] == "..." || Mentions(printed, {lines[i] + "\n"})) << lines[i];
    ++shown;
  }
  EXPECT_EQ(shown, 4);
}

TEST_F(Examples, LogisticRegressionLearnsTheTrueParametersInPlace) {
  std::istringstream printed(
      Output(Built("train_logistic_regression") + " examples/logistic_regression.json"));
  std::string line;
  std::getline(printed, line);
  EXPECT_TRUE(line.starts_with("converged after")) << line;
  for (const double truth : {1.5, -2.0, 0.5, 0.75}) {
    std::string label;
    double learnt = 0;
    ASSERT_TRUE(printed >> label >> learnt && std::getline(printed, line));
    // About three standard errors of an estimate from 20,000 samples.
    EXPECT_NEAR(learnt, truth, 0.1);
  }
}

TEST_F(Examples, OfTheApiPrintTheirResults) {
  Output("cp examples/standardise.json . && smelt compile standardise.json -o standardise.smelt");
  EXPECT_EQ(Output(Built("first")), "-1.225 0.000 1.225\n");
  EXPECT_EQ(Output(Built("first_in_c")), "-1.225 0.000 1.225\n");
  EXPECT_EQ(Output(Built("build_in_code")), "12.5 50\n");
}

// In this stand-in for a model, token i is the unit vector i.
TEST_F(Examples, EmbedSplitsWordsAndComparesSentences) {
  folder().Write("vocab.txt", "[UNK]\n[CLS]\n[SEP]\nplay\n##ing\ncats\n");
  folder().Write("model.json", R"({"smelt": 1, "outputs": ["last_hidden_state"],
      "inputs": [{"name": "input_ids", "dtype": "i64", "shape": ["b", "t"]},
                 {"name": "attention_mask", "dtype": "i64", "shape": ["b", "t"]},
                 {"name": "token_type_ids", "dtype": "i64", "shape": ["b", "t"]}],
      "nodes": [{"name": "places", "op": "iota", "shape": [384]},
                {"name": "ids", "op": "unsqueeze", "inputs": ["input_ids"], "axes": [2]},
                {"name": "hot", "op": "eq", "inputs": ["ids", "places"]},
                {"name": "last_hidden_state", "op": "cast", "inputs": ["hot"], "dtype": "f32"}]})");
  EXPECT_EQ(Output(Built("embed") + " model.json vocab.txt Playing 'cats play' 'dogs cats'"),
            "1.000 Playing\n0.750 cats play\n0.500 dogs cats\n");
}

TEST_F(Examples, KeepGivesInnerValuesAndDropsTheInputsThatTheyDoNotNeed) {
  folder().Write("in.json", R"({"points": [[1, 2]], "target": [3, 1]})");
  EXPECT_EQ(Output("smelt run examples/nearest.json --inputs in.json --keep offset"),
            "offset: f32[1,2]\n[[-2  1]]\n");
  ExpectFailure("smelt check examples/nearest.json --keep ofset", 1, {R"(did you mean "offset")"});
}

std::string WithoutSpaces(const std::string& text) {
  return absl::StrReplaceAll(text, {{" ", ""}, {"\n", ""}});
}

TEST_F(Examples, HoldAllTheCodeInTheEmbeddingGuide) {
  std::string compiled;
  for (const auto& file : std::filesystem::directory_iterator(SourcePath("docs/examples"))) {
    compiled += WithoutSpaces(ReadBytes(file.path()));
  }
  int blocks = 0;
  for (const absl::string_view part :
       absl::StrSplit(ReadBytes(SourcePath("docs/embedding.md")), "```")) {
    const std::pair<std::string, std::string> block =
        absl::StrSplit(part, absl::MaxSplits('\n', 1));
    if (block.first != "c" && block.first != "cpp") continue;
    ++blocks;
    EXPECT_NE(compiled.find(WithoutSpaces(block.second)), std::string::npos) << block.second;
  }
  EXPECT_GE(blocks, 4);
}

TEST_F(Examples, TheServiceSwapsItsGraphUnderLoad) {
  // A version's last weight is its number.
  const auto write_graph = [&](int version) {
    return folder().Write(
        "score.json", absl::StrReplaceAll(ReadBytes(SourcePath("docs/examples/score.json")),
                                          {{"[1, 2, 3]", absl::StrCat("[1, 2, ", version, "]")}}));
  };
  const std::string command =
      "echo $$; exec " + Built("scoring_service") + " --port 0 '" + write_graph(1) + "'";
  FILE* const printed = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  int process = 0;
  int port = 0;
  const absl::Cleanup stop = [&] {
    if (process > 0) kill(process, SIGTERM);
    pclose(printed);
  };
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  ASSERT_EQ(std::fscanf(printed, "%d listening on 127.0.0.1:%d", &process, &port), 2);
  const auto post = [port](const char* path, const char* body) {
    httplib::Client client("127.0.0.1", port);
    client.set_read_timeout(60);
    const httplib::Result reply = client.Post(path, body, "application/json");
    return reply ? std::pair(reply->status, reply->body) : std::pair(0, std::string("null"));
  };
  const auto checked_version = [&] {
    const Json reply = ParseJson(post("/score", "[[1, 1, 1], [0, 0, 2]]").second, "").value();
    const double version = Number(reply, {"version"});
    std::vector<double> scores;
    Flatten(Member(reply, {"scores"}), scores);
    EXPECT_EQ(scores, (std::vector{3 + version, 2 * version}));
    return version;
  };

  std::vector<std::jthread> clients(3);
  for (std::jthread& client : clients) {
    client = std::jthread([&](const std::stop_token& token) {
      while (!token.stop_requested()) checked_version();
    });
  }
  for (int version = 2; version <= 10; ++version) {
    write_graph(version);
    EXPECT_EQ(post("/reload", "{}").first, 200);
    EXPECT_EQ(checked_version(), version);
  }
  folder().Write("score.json", "{");
  EXPECT_EQ(post("/reload", "{}").first, 422);
  EXPECT_EQ(checked_version(), 10);
  for (const char* body : {"[[1, 2]]", "[[1, 2, 3], [1]]", "rows"})
    EXPECT_EQ(post("/score", body).first, 400) << body;
}

}  // namespace
}  // namespace smelt
