// A short, seeded turn of each fuzz target, in any build. tools/fuzz gives them long ones.

#include "gtest/gtest.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/support/random.h"

namespace smelt {
namespace {

class Fuzz : public testing::TestWithParam<FuzzTarget> {};

TEST_P(Fuzz, SeedsPassAndDamageIsNoBug) {
  const FuzzTarget& target = GetParam();
  const std::vector<std::string> seeds = target.seeds();
  Random random(1);
  size_t passed = 0;
  for (const std::string& seed : seeds) passed += target.run(seed).ok() ? 1 : 0;
  // A few are files to be refused, or have guards that the made-up sizes break.
  EXPECT_GT(passed, seeds.size() * 3 / 4);
  for (unsigned turn = 0; turn < 400; ++turn) {
    std::string bytes = random.Pick(seeds);
    if (target.name == "json") {
      bytes = WithOneWordChanged(bytes, turn);
    } else {
      bytes[random.Between(0, std::ssize(bytes) - 1)] = static_cast<char>(random.Bits());
    }
    const absl::Status status = target.run(bytes);
    EXPECT_FALSE(absl::IsInternal(status)) << status << " in turn " << turn;
  }
}

INSTANTIATE_TEST_SUITE_P(Readers, Fuzz, testing::ValuesIn(FuzzTargets()),
                         [](const auto& target) { return std::string(target.param.name); });

}  // namespace
}  // namespace smelt
