#include <cmath>

#include "tests/api/centre.h"

namespace smelt {
namespace {

class Streams : public testing::Test {
 protected:
  Status Feed(State& state, const std::vector<float>& x, int64_t columns = 2) {
    const int64_t rows = std::ssize(x) / columns;
    y_.assign(x.size(), 0);
    return state.Feed({{x.data(), {rows, columns}}, {&kWeight, {}}},
                      {{y_.data(), {rows, columns}}});
  }

  Status Finish(State& state) {
    std::vector<Tensor> outputs;
    for (float& result : results_) outputs.emplace_back(&result, List<int64_t>());
    outputs.emplace_back(&argmax_, List<int64_t>());
    return state.Finish({{"w", &kWeight, {}}}, outputs);
  }

  void ExpectResultsOf1To4(State& state) {
    ASSERT_TRUE(IsOk(Finish(state)));
    EXPECT_EQ(state.rows(), 2);
    const auto logsumexp =
        static_cast<float>(std::log(std::exp(2) + std::exp(4) + std::exp(6) + std::exp(8)));
    const std::array<float, 7> expected = {20, 5, 5, logsumexp, 384, 2, 2.5};
    for (size_t i = 0; i < expected.size(); ++i) EXPECT_FLOAT_EQ(results_[i], expected[i]) << i;
    EXPECT_EQ(argmax_, 2);
  }

  const Stream& stream() const { return stream_; }
  const std::vector<float>& y() const { return y_; }

 private:
  static constexpr float kWeight = 2;
  Stream stream_{Graph::Load(SourcePath("tests/api/data/every_state.json")), "rows"};
  std::vector<float> y_;
  std::array<float, 7> results_ = {};
  int64_t argmax_ = 0;
};

TEST_F(Streams, FeedMergeAndFinish) {
  EXPECT_STREQ(stream().port(SMELT_CHUNK_OUTPUT, 0).name, "y");
  EXPECT_EQ(stream().port_count(SMELT_FINISH_OUTPUT), 8);
  State first(stream());
  State second(stream());
  EXPECT_TRUE(Fails(Finish(first), SMELT_INVALID_ARGUMENT, "no chunk"));
  ASSERT_TRUE(IsOk(Feed(first, {})));
  EXPECT_TRUE(Fails(Finish(first), SMELT_INVALID_ARGUMENT, R"(node "min")"));
  ASSERT_TRUE(IsOk(Feed(first, {1, 2})));
  ASSERT_TRUE(IsOk(Feed(second, {4, 3})));
  EXPECT_EQ(y(), (std::vector<float>{8, 6}));
  EXPECT_TRUE(Fails(Feed(first, {1, 2, 3}, 3), SMELT_INVALID_ARGUMENT,
                    R"("columns" is 3 for these rows, but 2)"));
  ASSERT_TRUE(IsOk(first.Merge(second)));
  ExpectResultsOf1To4(first);
}

TEST_F(Streams, AStateOfEachVersionStillOpensAndIsKnownForItsGraph) {
  State other(Stream(Graph::Load(SourcePath("tests/api/data/every_state.json")), "columns"));
  for (const std::string version : {"1", "2"}) {
    const std::string saved =
        ReadBytes(SourcePath("tests/api/data/every_state.v" + version + ".state"));
    State state(stream());
    ASSERT_TRUE(IsOk(state.Restore(saved)));
    ASSERT_TRUE(IsOk(Feed(state, {4, 3})));
    ExpectResultsOf1To4(state);
    EXPECT_TRUE(Fails(other.Restore(saved), SMELT_INVALID_ARGUMENT, "another dimension"));
  }
}

TEST_F(Streams, AStateOfVersion1OpensThoughItsSizesAreNowWrittenShorter) {
  State state(Stream(Graph::Load(SourcePath("tests/api/data/rolled.json")), "rows"));
  EXPECT_FALSE(state.Restore(ReadBytes(SourcePath("tests/api/data/every_state.v1.state"))).ok());
  ASSERT_TRUE(IsOk(state.Restore(ReadBytes(SourcePath("tests/api/data/rolled.v1.state")))));
  const std::array<double, 4> x = {5, 30, 7, 40};
  std::array<double, 2> variance = {};
  ASSERT_TRUE(IsOk(state.Feed({{x.data(), {2, 2}}}, {})));
  ASSERT_TRUE(IsOk(state.Finish({}, {{variance.data(), {2}}})));
  EXPECT_EQ(variance, (std::array<double, 2>{125, 5}));
}

TEST_F(Streams, ADamagedOrForeignStateIsRefusedAndChangesNothing) {
  State state(stream());
  ASSERT_TRUE(IsOk(Feed(state, {1, 2, 4, 3})));
  std::string saved;
  ASSERT_TRUE(IsOk(state.Save(saved)));
  for (size_t i = 0; i < saved.size(); ++i) {
    std::string damaged = saved;
    damaged[i] ^= 2;
    EXPECT_FALSE(state.Restore(damaged).ok()) << i;
    EXPECT_FALSE(state.Restore(saved.substr(0, i)).ok()) << i;
  }
  State other(Stream(Graph::Load(SourcePath("tests/api/data/every_state.json")), "columns"));
  EXPECT_TRUE(Fails(other.Restore(saved), SMELT_INVALID_ARGUMENT, "another dimension"));
  EXPECT_TRUE(Fails(state.Merge(other), SMELT_INVALID_ARGUMENT, "different dimensions"));
  ExpectResultsOf1To4(state);
}

}  // namespace
}  // namespace smelt
