// Shared weights, files for several CPUs, the compile cache, and stopping a compilation.

#include <sys/stat.h>

#include <filesystem>
#include <numeric>
#include <thread>

#include "tests/api/centre.h"

namespace smelt {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kWidth = 1536;
constexpr int64_t kWeightBytes = kWidth * kWidth * sizeof(float);

// Its first row of weights counts up from `first`.
Graph WideLayer(float first) {
  std::vector<float> weights(kWidth * kWidth);
  std::iota(weights.begin(), weights.end(), first);
  Graph graph;
  graph.AddInput("x", SMELT_F32, {1, kWidth})
      .AddConstant({"w", weights.data(), {kWidth, kWidth}})
      .AddNode("y", "matmul", {"x", "w"})
      .AddOutput("y");
  return graph;
}

bool GivesFirstRow(const Program& program, float first) {
  std::vector<float> x(kWidth);
  x[0] = 1;
  std::vector<float> y(kWidth);
  std::vector<float> expected(kWidth);
  std::iota(expected.begin(), expected.end(), first);
  return Context(program, {.threads = 1})
             .Run({{x.data(), {1, kWidth}}}, {{y.data(), {1, kWidth}}})
             .ok() &&
         y == expected;
}

bool IsMapped(const std::string& path) {
  return ReadBytes("/proc/self/maps").find(path) != std::string::npos;
}

int64_t PrivateBytes() {
  const std::string status = ReadBytes("/proc/self/status");
  return std::stoll(status.substr(status.find("RssAnon:") + 8)) << 10;
}

class SharedWeights : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(IsOk(Program::Compile(WideLayer(1)).Save(path()))); }
  std::string path() const { return folder_.Path("a.smelt"); }
  // In place, as cp does.
  void Overwrite(const std::string& bytes) const { folder_.Write("a.smelt", bytes); }

 private:
  ScratchFolder folder_;
};

TEST_F(SharedWeights, StayInTheFileForAsLongAsTheProgramLives) {
  EXPECT_LT(fs::file_size(path()), kWeightBytes * 21 / 20);
  const int64_t threads = ThreadsInProcess();
  {
    const int64_t before = PrivateBytes();
    const Program program = Program::Load(path());
    EXPECT_TRUE(GivesFirstRow(program, 1));
    EXPECT_TRUE(IsMapped(path()));
    EXPECT_LT(PrivateBytes() - before, kWeightBytes / 4);
  }
  EXPECT_FALSE(IsMapped(path()));
  // A thread that has been joined is listed for a moment longer.
  for (int wait = 0; wait < 1000 && ThreadsInProcess() > threads; ++wait) usleep(1000);
  EXPECT_LE(ThreadsInProcess(), threads);
}

TEST_F(SharedWeights, SurviveARenameOverTheFile) {
  const Program old = Program::Load(path());
  ASSERT_TRUE(IsOk(Program::Compile(WideLayer(5)).Save(path())));
  EXPECT_TRUE(GivesFirstRow(old, 1));
  EXPECT_TRUE(GivesFirstRow(Program::Load(path()), 5));
}

TEST_F(SharedWeights, SurviveAWriteToTheFileDuringRuns) {
  const Program program = Program::Load(path());
  const Graph graph = Graph::Load(path());
  std::atomic<bool> is_written = false;
  std::thread service([&] {
    while (!is_written) EXPECT_TRUE(GivesFirstRow(program, 1));
  });
  Overwrite("short");
  is_written = true;
  service.join();
  EXPECT_TRUE(GivesFirstRow(program, 1));
  EXPECT_TRUE(GivesFirstRow(Program::Compile(graph), 1));
  ASSERT_TRUE(IsOk(program.Save(path())));
  EXPECT_TRUE(GivesFirstRow(Program::Load(path()), 1));
}

TEST_F(SharedWeights, SurviveItInAForkedChildToo) {
  const Program program = Program::Load(path());
  EXPECT_EQ(InChild([&] {
              const bool was_mapped = IsMapped(path());
              Overwrite(std::string(kWeightBytes, 'x'));
              return was_mapped && GivesFirstRow(program, 1);
            }),
            0);
  EXPECT_TRUE(GivesFirstRow(program, 1));
}

TEST_F(SharedWeights, SurviveInAChildAWriteRightAfterTheFork) {
  const std::string bytes = ReadBytes(path());
  for (int round = 0; round < 20; ++round) {
    Overwrite(bytes);
    const Program program = Program::Load(path());
    const pid_t child = fork();
    if (child == 0) {
      usleep(20'000);
      _exit(GivesFirstRow(program, 1) ? 0 : 1);
    }
    Overwrite("short");
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0) << "round " << round;
  }
}

TEST_F(SharedWeights, SurviveADaemonsClosingOfItsDescriptors) {
  EXPECT_EQ(InChild([&] {
              std::optional<Program> program = Program::Load(path());
              for (int descriptor = 3; descriptor < 256; ++descriptor) close(descriptor);
              Overwrite(std::string(kWeightBytes, 'x'));
              const bool is_right = GivesFirstRow(*program, 1);
              for (int descriptor = 3; descriptor < 256; ++descriptor) dup2(1, descriptor);
              program.reset();
              bool are_open = true;
              for (int descriptor = 3; descriptor < 256; ++descriptor)
                are_open = close(descriptor) == 0 && are_open;
              return is_right && are_open;
            }),
            0);
}

TEST_F(SharedWeights, AreCopiedFromAFileThatIsOpenForWriting) {
  std::fstream writer(path(), std::ios::in | std::ios::out);
  const Program program = Program::Load(path());
  EXPECT_FALSE(IsMapped(path()));
  writer << std::string(kWeightBytes, 'x') << std::flush;
  EXPECT_TRUE(GivesFirstRow(program, 1));
}

TEST(SeveralCpus, ShareTheirWeightsAndTheirGraph) {
  const ScratchFolder folder;
  const Program program =
      Program::Compile(WideLayer(1), {.cpu = "armv8-a,x86-64-v4, x86-64-v2,x86-64-v3"});
  EXPECT_TRUE(GivesFirstRow(program, 1));
  ASSERT_TRUE(IsOk(program.Save(folder.Path("a.smelt"))));
  EXPECT_LT(fs::file_size(folder.Path("a.smelt")), kWeightBytes * 21 / 20);
  EXPECT_TRUE(GivesFirstRow(Program::Load(folder.Path("a.smelt")), 1));
  EXPECT_TRUE(RunsAsLayer(Program::Compile(Graph::Load(LayerFile()))));
}

TEST(SeveralCpus, AreNamedWhenNoneWillDo) {
  const Graph graph = Graph::Load(CentreGraph());
  EXPECT_TRUE(Fails(Context(Program::Compile(graph, {.cpu = "neoverse-n1"})).status(),
                    SMELT_UNSUPPORTED, "neon"));
  EXPECT_TRUE(Fails(Program::Compile(graph, {.cpu = "x86-64-v3,"}).status(), SMELT_INVALID_ARGUMENT,
                    "empty name"));
  EXPECT_TRUE(Fails(Program::Compile(graph, {.cpu = "x86-64-v3,armv8"}).status(),
                    SMELT_INVALID_ARGUMENT, "armv8-a"));
}

class CompileCache : public testing::Test {
 protected:
  std::string own_folder() const {
    return folder_.Path("cache/smelt-" + std::to_string(geteuid()));
  }
  Program Compile(const Graph& graph, CompileOptions options = {}, List<Dim> sizes = {}) const {
    options.cache = folder_.Path("cache");
    return Program::Compile(graph, options, sizes);
  }
  std::vector<fs::path> Entries() const { return {fs::directory_iterator(own_folder()), {}}; }

 private:
  ScratchFolder folder_;
};

TEST_F(CompileCache, ServesTheSameGraphAndOnlyThat) {
  EXPECT_TRUE(GivesFirstRow(Compile(WideLayer(1)), 1));
  ASSERT_EQ(Entries().size(), 1);
  const Program again = Compile(WideLayer(1));
  EXPECT_TRUE(IsMapped(Entries().front()));
  EXPECT_TRUE(GivesFirstRow(again, 1));
  EXPECT_TRUE(GivesFirstRow(Compile(WideLayer(2)), 2));

  const Graph centre = Graph::Load(CentreGraph());
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(RunsRight(Compile(centre, {.threads = 1 + round}), 4));
    EXPECT_TRUE(RunsRight(Compile(centre, {.checked = true})));
    EXPECT_TRUE(RunsRight(Compile(centre, {.cpu = "x86-64-v2"})));
    EXPECT_TRUE(RunsRight(Compile(centre, {}, {{"rows", 2}})));
    EXPECT_EQ(Entries().size(), 6);
  }
}

TEST_F(CompileCache, MendsAnEntryThatIsDamagedOrMisnamed) {
  const Graph centre = Graph::Load(CentreGraph());
  ASSERT_TRUE(Compile(centre).ok());
  const fs::path entry = Entries().front();
  const std::string whole = ReadBytes(entry);
  fs::remove(entry);
  ASSERT_TRUE(Compile(Graph::Load(LayerFile())).ok());
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  for (const std::string& bytes :
       {std::string(), whole.substr(0, 100), flipped, ReadBytes(Entries().front())}) {
    std::ofstream(entry, std::ios::binary) << bytes;
    EXPECT_TRUE(RunsRight(Compile(centre)));
    EXPECT_EQ(ReadBytes(entry), whole);
  }
}

TEST_F(CompileCache, DropsWhatWasUsedLongestAgo) {
  const CompileOptions room_for_two = {.cache_bytes = kWeightBytes * 5 / 2};
  ASSERT_TRUE(Compile(WideLayer(1), room_for_two).ok());
  const fs::path first = Entries().front();
  for (const float other : {2.0F, 1.0F, 3.0F}) {
    for (const fs::path& entry : Entries())
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::minutes(1));
    ASSERT_TRUE(Compile(WideLayer(other), room_for_two).ok());
  }
  EXPECT_EQ(Entries().size(), 2);
  EXPECT_TRUE(fs::exists(first));
}

TEST_F(CompileCache, IsPrivate) {
  const Graph centre = Graph::Load(CentreGraph());
  ASSERT_TRUE(Compile(centre).ok());
  EXPECT_EQ(fs::status(own_folder()).permissions(), fs::perms::owner_all);
  fs::permissions(own_folder(), fs::perms::all);
  EXPECT_TRUE(Fails(Compile(centre).status(), SMELT_INVALID_ARGUMENT, "nobody else can write"));
}

TEST(Compiling, StopsAtADeadlineOrAFlag) {
  const Graph graph = Graph::Load(CentreGraph());
  const auto now = std::chrono::steady_clock::now();
  EXPECT_TRUE(Fails(Program::Compile(graph, {.deadline = now}).status(), SMELT_DEADLINE_EXCEEDED,
                    "deadline"));
  const std::atomic<bool> cancel = true;
  EXPECT_TRUE(
      Fails(Program::Compile(graph, {.cancel = &cancel}).status(), SMELT_CANCELLED, "cancelled"));
  EXPECT_TRUE(RunsRight(Program::Compile(graph, {.deadline = now + std::chrono::hours(1)})));
}

TEST(Compiling, StopsCleanlyWheneverItIsAskedOnce) {
  const Graph graph = Graph::Load(CentreGraph());
  int stops = 0;
  for (;; ++stops) {
    int left = stops;
    smelt_compile_options options = {.struct_size = sizeof(options), .threads = 1};
    options.is_cancelled = [](void* own) { return (*static_cast<int*>(own))-- == 0 ? 1 : 0; };
    options.cancel_state = &left;
    smelt_program* program = nullptr;
    const Status status(smelt_compile(graph.get(), &options, &program));
    smelt_program_free(program);
    if (left >= 0) break;
    ASSERT_TRUE(Fails(status, SMELT_CANCELLED, "cancelled")) << stops;
  }
  EXPECT_GT(stops, 10);
}

}  // namespace
}  // namespace smelt
