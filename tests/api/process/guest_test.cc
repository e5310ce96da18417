// What smelt does to the process that it is a guest in.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <ctime>
#include <thread>

#include "tests/api/centre.h"
#include "tests/api/process/heap.h"

namespace smelt {
namespace {

// From here on, any system call but exit kills the process.
bool ForbidSystemCalls() {
  std::array<sock_filter, 4> filter = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
  }};
  const sock_fprog program = {filter.size(), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

int64_t CpuMicrosecondsOfOtherThreads() {
  timespec process;
  timespec own;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &process);
  return ((process.tv_sec - own.tv_sec) * 1'000'000) + ((process.tv_nsec - own.tv_nsec) / 1000);
}

struct Footprint {
  size_t heap_bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
  int64_t mappings = std::ranges::count(ReadBytes("/proc/self/maps"), '\n');
  // Anonymous mappings side by side count as one, so their size must be watched too.
  int64_t pages = std::stoll(ReadBytes("/proc/self/statm"));
};

void ExpectFlat(int cycles, const std::function<bool()>& cycle) {
  // malloc counts the freed blocks that a thread keeps for itself as used, until that thread ends.
  const auto repeat = [&](int count) {
    std::thread([&] {
      for (int turn = 0; turn < count; ++turn) ASSERT_TRUE(cycle());
    }).join();
  };
  repeat(20);
  const Footprint before;
  repeat(cycles);
  const Footprint after;
  // The smallest block of malloc's has 32 bytes.
  EXPECT_LT(after.heap_bytes, before.heap_bytes + std::max(cycles * 16, 16 << 10));
  EXPECT_LE(after.mappings, before.mappings);
  EXPECT_LT(after.pages, before.pages + (cycles / 2));
}

TEST(Guest, AWarmRunAllocatesNothing) {
  for (const int threads : {1, 3}) {
    Context context(Program::Load(CentreFile()), {.threads = threads});
    std::array all = {Centre(kManyRows), Centre(2), Centre(4096), Centre(kManyRows)};
    const int64_t cold = allocations;
    ASSERT_TRUE(IsOk(all[0].Run(context)));
    const int64_t warm = allocations;
    bool is_right = true;
    for (Centre& centre : all) is_right &= centre.Run(context).ok() && centre.IsRight();
    EXPECT_EQ(allocations, warm);
    EXPECT_GT(warm, cold);
    EXPECT_TRUE(is_right);
  }
}

TEST(Guest, AWarmInlineRunMakesNoSystemCall) {
  for (const auto& [threads, rows] : {std::pair<int, int64_t>(1, kManyRows), {8, 2}}) {
    Context context(Program::Load(CentreFile()), {.threads = threads});
    Centre first(rows);
    Centre second(2);
    ASSERT_TRUE(IsOk(first.Run(context)));
    EXPECT_EQ(InChild([&] {
                return ForbidSystemCalls() && first.Run(context).ok() && second.Run(context).ok() &&
                       second.IsRight();
              }),
              0);
  }
  EXPECT_EQ(WTERMSIG(InChild([] { return ForbidSystemCalls() && getppid() > 0; })), SIGSYS);
}

TEST(Guest, OneThreadMeansNoOtherAndProgramsShareOnePool) {
  EXPECT_EQ(InChild([] {
              Context alone(Program::Compile(Graph::Load(CentreGraph()), {.threads = 1}),
                            {.threads = 1});
              if (!RunsRight(alone, kManyRows) || ThreadsInProcess() != 1) return false;
              Context first(Program::Load(CentreFile()), {.threads = 3});
              Context second(Program::Load(CentreFile()), {.threads = 3});
              return RunsRight(first, kManyRows) && RunsRight(second, kManyRows) &&
                     ThreadsInProcess() == 3;
            }),
            0);
}

// It counts the worker's CPU time, which a busy machine does not lengthen.
TEST(Guest, CompilesAndRunsWhenNoThreadCanStart) {
  EXPECT_EQ(InChild([] {
              // No address space has room for such a stack.
              pthread_attr_t attributes;
              pthread_attr_init(&attributes);
              pthread_attr_setstacksize(&attributes, size_t{1} << 60);
              pthread_setattr_default_np(&attributes);
              Context context(Program::Compile(Graph::Load(CentreGraph()), {.threads = 4}),
                              {.threads = 4});
              return RunsRight(context, kManyRows) && ThreadsInProcess() == 1;
            }),
            0);
}

TEST(Guest, AnIdleWorkerSpinsForLessThanAMillisecond) {
  EXPECT_EQ(InChild([] {
              Context context(Program::Load(CentreFile()), {.threads = 2});
              Centre centre(kManyRows);
              int64_t least = std::numeric_limits<int64_t>::max();
              // The kernel adds a running thread's time up late, so a try may be charged for the
              // run too.
              for (int attempt = 0; attempt < 20 && least >= 1000; ++attempt) {
                if (!centre.Run(context).ok()) return false;
                const int64_t before = CpuMicrosecondsOfOtherThreads();
                usleep(50'000);
                least = std::min(least, CpuMicrosecondsOfOtherThreads() - before);
              }
              return ThreadsInProcess() == 2 && least < 1000;
            }),
            0);
}

TEST(Guest, AChildOfForkGoesOnWithTheSameContextAndCanCompile) {
  Context context(Program::Load(CentreFile()), {.threads = 3});
  ASSERT_TRUE(RunsRight(context, kManyRows));
  EXPECT_EQ(InChild([&] {
              return RunsRight(context, kManyRows) && ThreadsInProcess() == 3 &&
                     RunsRight(Program::Compile(Graph::Load(CentreGraph())));
            }),
            0);
  EXPECT_TRUE(RunsRight(context, kManyRows));
}

TEST(Guest, LoadingAndFreeingLeavesNothingBehind) {
  ExpectFlat(10'000, [] { return static_cast<bool>(RunsRight(Program::Load(CentreFile()))); });
}

TEST(Guest, CompilingAndFreeingLeavesNothingBehind) {
  const char* cycles = std::getenv("SMELT_COMPILE_CYCLES");
  int version = 0;
  ExpectFlat(cycles != nullptr ? std::stoi(cycles) : 1000, [&] {
    Graph graph;
    graph.AddInput("x", SMELT_I32, {}).AddNode("y", "add", {"x", ++version}).AddOutput("y");
    const int32_t x = 1;
    int32_t y = 0;
    return Context(Program::Compile(graph)).Run({{&x, {}}}, {{&y, {}}}).ok() && y == version + 1;
  });
}

}  // namespace
}  // namespace smelt
