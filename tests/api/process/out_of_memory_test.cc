// One allocation after another is made to fail, each in a process of its own.

#include "tests/api/centre.h"
#include "tests/api/process/heap.h"

namespace smelt {
namespace {

// Tries `most_tries` of the allocations that `work` makes, evenly spread, and each of the last
// `last_tries`. Each time it must end well or say that memory ran out, and then work again.
void FailAllocations(int64_t most_tries, const std::function<Status(Centre&)>& work,
                     int64_t last_tries = 0) {
  Centre centre(1 << 14);
  ASSERT_TRUE(IsOk(work(centre)));
  const int64_t before = allocations;
  ASSERT_TRUE(IsOk(work(centre)));
  const int64_t count = allocations - before;
  ASSERT_TRUE(centre.IsRight());
  ASSERT_GT(count, 0);

  const int64_t tries = std::min(most_tries, count);
  for (int64_t attempt = 0; attempt < tries + last_tries; ++attempt) {
    const int64_t failing =
        attempt < tries ? attempt * count / tries : count - 1 - (attempt - tries);
    EXPECT_EQ(InChild([&] {
                alarm(60);
                failing_allocation = allocations + failing;
                const Status status = work(centre);
                failing_allocation = -1;
                if (status.ok() ? !centre.IsRight() : status.code() != SMELT_OUT_OF_MEMORY) {
                  std::cerr << "it gave <" << status.message() << ">\n";
                  return false;
                }
                return work(centre).ok() && centre.IsRight();
              }),
              0)
        << "allocation " << failing << " of " << count;
  }
}

TEST(OutOfMemory, InLoadingAndRunningIsAStatus) {
  const std::string path = CentreFile();
  FailAllocations(100'000, [&](Centre& centre) {
    Context context(Program::Load(path), {.threads = 2});
    return centre.Run(context);
  });
}

TEST(OutOfMemory, InReadingAndSavingAGraphIsAStatus) {
  const ScratchFolder folder;
  const std::string path = CentreGraph();
  const std::string saved = folder.Path("saved");
  const Program program = Program::Compile(Graph::Load(path));
  Context context(program, {.threads = 1});
  FailAllocations(100'000, [&](Centre& centre) {
    if (Status status = Graph::Load(path).Save(saved); !status.ok()) return status;
    if (Status status = Graph::Load(saved).status(); !status.ok()) return status;
    if (Status status = program.Save(saved); !status.ok()) return status;
    if (Status status = Graph::Load(saved).status(); !status.ok()) return status;
    return centre.Run(context);
  });
}

TEST(OutOfMemory, InImportingOnnxIsAStatus) {
  // y = Neg(x), of one float, at opset 18.
  constexpr auto kModel = std::to_array(
      "\x08\x08\x3a\x23\x0a\x0b\x0a\x01x\x12\x01y\x22\x03Neg"
      "\x5a\x0f\x0a\x01x\x12\x0a\x0a\x08\x08\x01\x12\x04\x0a\x02\x08\x01\x62\x03\x0a\x01y\x42\x02"
      "\x10\x12");
  Context context(Program::Load(CentreFile()), {.threads = 1});
  FailAllocations(100'000, [&](Centre& centre) {
    const Graph graph = Graph::FromMemory({kModel.data(), kModel.size() - 1});
    return graph.ok() ? centre.Run(context) : graph.status();
  });
}

TEST(OutOfMemory, InCompilingIsAStatus) {
  // A sample of all allocations would mostly miss those of the linker, which come last.
  constexpr int64_t kAllocationsFromLinking = 600;
  const char* tries = std::getenv("SMELT_FAILED_ALLOCATIONS");
  const Graph graph = Graph::Load(CentreGraph());
  FailAllocations(
      tries != nullptr ? std::stoi(tries) : 150,
      [&](Centre& centre) {
        Context context(Program::Compile(graph, {.threads = 1}), {.threads = 1});
        return centre.Run(context);
      },
      kAllocationsFromLinking);
}

TEST(OutOfMemory, ATemporaryThatCannotExistIsAStatus) {
  Context context(Program::Load(CentreFile()));
  Centre centre(2);
  // Zero strides make an input of any size, which must be copied to its declared layout.
  constexpr int64_t kRows = int64_t{1} << 50;
  auto* const far_away =
      reinterpret_cast<float*>(int64_t{1} << 56);  // NOLINT(performance-no-int-to-ptr)
  EXPECT_TRUE(Fails(context.Run({{centre.x.data(), {kRows, 4}, {0, 4}}},
                                {{far_away, {kRows, 4}}, {centre.mean.data(), {4}}}),
                    SMELT_OUT_OF_MEMORY, "cannot allocate"));
  EXPECT_TRUE(RunsRight(context));
}

}  // namespace
}  // namespace smelt
