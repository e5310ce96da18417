#ifndef SMELT_TESTS_TOOLS_SHELL_H_
#define SMELT_TESTS_TOOLS_SHELL_H_

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontends/json/json.h"
#include "gtest/gtest.h"
#include "tests/frontends/test_files.h"

namespace smelt {

struct Outcome {
  int status = 0;
  std::string out;
  std::string error;
};

// Runs commands as a user types them, in a new folder that holds `examples` (docs/examples), `data`
// (the files that NumPy wrote) and sum.json. The program under test is first on the PATH.
class ShellTest : public testing::Test {
 protected:
  ShellTest() {
    std::filesystem::create_symlink(SourcePath("docs/examples"), folder_.Path("examples"));
    std::filesystem::create_symlink(DataPath(""), folder_.Path("data"));
    std::filesystem::create_symlink(SMELT_PROGRAM, own_files_.Path("smelt"));
    folder_.Write("sum.json", R"({"smelt": 1,
      "inputs": [{"name": "x", "dtype": "f32", "shape": ["n", 3]}],
      "nodes": [{"name": "square", "op": "mul", "inputs": ["x", "x"]},
                {"name": "y", "op": "reduce_sum", "inputs": ["square"], "axes": [1]}],
      "outputs": ["y"]})");
  }

  const ScratchFolder& folder() const { return folder_; }

  Outcome Shell(const std::string& command) const {
    const std::string out = own_files_.Path("out");
    const std::string error = own_files_.Path("error");
    const std::string line =
        absl::StrCat("cd '", folder_.Path(""), "' && PATH='", own_files_.Path(""), "':$PATH && (",
                     command, ") >'", out, "' 2>'", error, "'");
    // NOLINTNEXTLINE(bugprone-command-processor): the shell is part of what is tested.
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), ReadBytes(out), ReadBytes(error)};
  }

  // What a command prints. It must succeed and print no error.
  std::string Output(const std::string& command) const {
    const Outcome outcome = Shell(command);
    EXPECT_EQ(outcome.status, 0) << command;
    EXPECT_EQ(outcome.error, "") << command;
    return outcome.out;
  }

  Json JsonOutput(const std::string& command) const {
    return ParseJson(Output(command + " --json"), command).value();
  }

  void ExpectFailure(const std::string& command, int status,
                     const std::vector<std::string>& message_parts) const {
    const Outcome outcome = Shell(command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_EQ(outcome.out, "") << command;
    EXPECT_TRUE(Mentions(outcome.error, message_parts)) << command;
  }

 private:
  ScratchFolder folder_;
  ScratchFolder own_files_;
};

// The member that a chain of keys leads to; null, with a failure, if there is none.
inline Json Member(const Json& json, const std::vector<std::string>& keys) {
  const Json* member = &json;
  for (const std::string& key : keys) {
    member = member->Find(key);
    if (member == nullptr) {
      ADD_FAILURE() << "no key " << key << " in " << ToString(json);
      return {};
    }
  }
  return *member;
}

inline double Number(const Json& json, const std::vector<std::string>& keys = {}) {
  return std::stod(Member(json, keys).text);
}

}  // namespace smelt

#endif  // SMELT_TESTS_TOOLS_SHELL_H_
