#include "tests/api/centre.h"

namespace smelt {
namespace {

TEST(CompiledFile, Version1RunsFromAFileAndFromMemory) {
  EXPECT_TRUE(RunsRight(Program::Load(CentreFile()), kManyRows));
  EXPECT_TRUE(RunsRight(Program::FromMemory(ReadBytes(CentreFile()))));
}

TEST(CompiledFile, Version3CallsTheSortOfThisRuntime) {
  Context context(Program::Load(SourcePath("tests/api/data/order.v3.smelt")));
  std::array<float, 4> x = {2, -1, 7, 2};
  std::array<float, 4> rising = {};
  std::array<int64_t, 4> falling = {};
  ASSERT_TRUE(IsOk(context.Run({{x.data(), {4}}}, {{rising.data(), {4}}, {falling.data(), {4}}})));
  EXPECT_EQ(rising, (std::array<float, 4>{-1, 2, 2, 7}));
  EXPECT_EQ(falling, (std::array<int64_t, 4>{2, 0, 3, 1}));
}

TEST(CompiledFile, Version4RunsOnItsPackedWeights) {
  EXPECT_TRUE(RunsAsLayer(Program::Load(LayerFile())));
  EXPECT_TRUE(RunsAsLayer(Program::FromMemory(ReadBytes(LayerFile()))));
}

TEST(CompiledFile, Version5ReadsASliceWithNoRoomForACopy) {
  Context context(Program::Load(SourcePath("tests/api/data/row_sums.v5.smelt")),
                  {.threads = 1, .workspace_limit = 4000});
  std::vector<float> x(3000, 1);
  std::fill(x.begin() + 2000, x.end(), 2);
  std::array<float, 2> y = {};
  ASSERT_TRUE(IsOk(context.Run({{x.data(), {2, 1000}, {8000, 4}}}, {{y.data(), {2}}})));
  EXPECT_EQ(y, (std::array<float, 2>{1000, 2000}));
}

TEST(CompiledFile, IsSavedAgainAsItWas) {
  const ScratchFolder folder;
  for (const std::string& path : {CentreFile(), LayerFile()}) {
    ASSERT_TRUE(IsOk(Program::Load(path).Save(folder.Path("a.smelt"))));
    ASSERT_TRUE(
        IsOk(Program::FromMemory(ReadBytes(folder.Path("a.smelt"))).Save(folder.Path("b.smelt"))));
    EXPECT_EQ(ReadBytes(folder.Path("b.smelt")), ReadBytes(path));
  }
}

TEST(Handles, SayThatTheyWereMovedFrom) {
  Program first = Program::Load(CentreFile());
  Program second = std::move(first);
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_TRUE(Fails(Context(first).status(), SMELT_INVALID_ARGUMENT, "moved from"));
  first = std::move(second);
  EXPECT_FALSE(second.ok());
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_TRUE(RunsRight(first));
}

TEST(Tensors, TakeANamedArrayOfInt64) {
  int64_t ids[] = {7, 8};  // NOLINT(modernize-avoid-c-arrays)
  const Tensor named = {"ids", ids, {1, 2}};
  EXPECT_STREQ(named.c_tensor().name, "ids");
  EXPECT_EQ(named.c_tensor().data, ids);
  EXPECT_EQ(named.c_tensor().dtype, SMELT_I64);
  EXPECT_EQ(named.c_tensor().shape[1], 2);
}

TEST(CompiledFile, IsNotNeededOnceLoaded) {
  const ScratchFolder folder;
  Context context(Program::Load(folder.Write("a.smelt", ReadBytes(CentreFile()))));
  folder.Write("a.smelt", "");
  EXPECT_TRUE(RunsRight(context));
}

TEST(CompiledFile, EveryChangedByteAndEveryCutIsRefused) {
  const std::string whole = ReadBytes(CentreFile());
  constexpr size_t kMagicAndVersion = 12;
  for (size_t position = 0; position < whole.size(); ++position) {
    std::string changed = whole;
    changed[position] = static_cast<char>(changed[position] ^ (1 << position % 8));
    const Status status = Program::FromMemory(changed).status();
    ASSERT_FALSE(status.ok()) << position;
    if (position >= kMagicAndVersion) {
      ASSERT_TRUE(Fails(status, SMELT_DAMAGED_FILE, "damaged")) << position;
    }
    ASSERT_TRUE(Fails(Program::FromMemory(whole.substr(0, position)).status(), SMELT_DAMAGED_FILE,
                      "it ends after"));
  }
  EXPECT_TRUE(Fails(Program::FromMemory(whole + "\n").status(), SMELT_DAMAGED_FILE, "checksum"));
}

TEST(CompiledFile, OtherFilesAreNamedForWhatTheyAre) {
  std::string newer = ReadBytes(CentreFile());
  newer[8] = 9;
  EXPECT_TRUE(Fails(Program::FromMemory(newer).status(), SMELT_UNSUPPORTED, "version 9"));
  EXPECT_TRUE(Fails(Program::Load(CentreGraph()).status(), SMELT_INVALID_ARGUMENT,
                    "centre.json: this is not a compiled file"));
  EXPECT_TRUE(Fails(Program::Load("missing.smelt").status(), SMELT_FILE_ERROR,
                    "missing.smelt: cannot read"));
}

}  // namespace
}  // namespace smelt
