#include "tests/tools/shell.h"

namespace smelt {
namespace {

class CliCompiledFile : public ShellTest {
 protected:
  CliCompiledFile() { Output("smelt compile sum.json -o sum.smelt"); }
};

TEST_F(CliCompiledFile, EveryCommandTakesIt) {
  const std::string expected = Output("smelt run sum.json --random --dim n=5");
  for (const char* flags : {"", " --interpret", " --specialize", " --cpu x86-64-v2"}) {
    EXPECT_EQ(Output(absl::StrCat("smelt run sum.smelt --input x=data/f32.npy", flags)),
              Output("smelt run sum.json --input x=data/f32.npy"));
  }
  EXPECT_EQ(Output("cat sum.smelt | smelt run /dev/stdin --random --dim n=5"), expected);
  EXPECT_EQ(Output("smelt check sum.smelt"), Output("smelt check sum.json"));
  EXPECT_EQ(Output("smelt convert sum.smelt -o /dev/stdout | cat"),
            Output("smelt convert sum.json -o /dev/stdout | cat"));
  Output("smelt compile sum.smelt -o sum.smelt");
  EXPECT_EQ(Output("smelt run sum.smelt --random --dim n=5"), expected);
}

TEST_F(CliCompiledFile, ItsCodeIsUsedUnlessAFlagWouldChangeIt) {
  const std::string profile = "smelt profile sum.smelt --dim n=5 --seconds 0";
  EXPECT_EQ(Number(JsonOutput(profile), {"compile_ms"}), 0);
  EXPECT_GT(Number(JsonOutput(profile + " --specialize"), {"compile_ms"}), 0);
  EXPECT_GT(Number(JsonOutput(profile + " --checked"), {"compile_ms"}), 0);
}

TEST_F(CliCompiledFile, KeepsItsSizesAndItsConstants) {
  Output("smelt compile sum.json --specialize --dim n=5 -o five.smelt");
  EXPECT_EQ(Output("smelt run five.smelt --random"),
            Output("smelt run sum.json --specialize --random --dim n=5"));
  ExpectFailure("smelt run five.smelt --input x=data/f32.npy", 1,
                {R"(makes "n" 2, but the compiled file makes it 5)"});
  Output("smelt compile sum.json --constant x=data/f32.npy -o fixed.smelt");
  for (const char* flags : {"", " --interpret"}) {
    EXPECT_EQ(Output(absl::StrCat("smelt run fixed.smelt", flags)),
              Output("smelt run sum.json --input x=data/f32.npy"));
  }
}

TEST_F(CliCompiledFile, DamageIsNamed) {
  ExpectFailure("head -c 500 sum.smelt >cut.smelt && smelt run cut.smelt --random", 1,
                {"cut.smelt: the file is damaged"});
  ExpectFailure("smelt compile sum.json -o a.smelt --emit asm", 2, {"--emit"});
}

}  // namespace
}  // namespace smelt
