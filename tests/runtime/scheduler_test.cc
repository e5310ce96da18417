// The scheduler and the shared pool, through contexts.

#include <gtest/gtest.h>
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "runtime/code/host.h"
#include "tests/runtime/test_plan.h"

namespace smelt {
namespace {

// The limit only turns a hang into a failure.
bool Eventually(const std::function<bool()>& condition) {
  for (int attempt = 0; attempt < 30'000 && !condition(); ++attempt) usleep(1000);
  return condition();
}

// Whether `threads` threads are inside kernels at once. Each calls `visit` there.
bool ThreadsMeet(int threads, bool as_calls, const TestPlan::Kernel& visit = nullptr) {
  TestPlan plan;
  std::atomic<int> arrived = 0;
  const Phase phase =
      plan.Bind({.units = as_calls ? 1 : threads, .cycles = kHeavy, .scratch_bytes = 8},
                [&](const Task& task) {
                  if (visit) visit(task);
                  ++arrived;
                  return Eventually([&] { return arrived >= threads; }) ? 0 : 1;
                });
  for (int call = 0; call < (as_calls ? threads : 1); ++call) plan.AddCall({phase});
  return plan.NewContext(threads)->Run({}, {}).ok();
}

TestPlan::Kernel Counting(std::atomic<int>& tasks) {
  return [&tasks](const Task&) {
    ++tasks;
    return 0;
  };
}

// The state letter of each of the pool's threads.
std::string WorkerStates() {
  std::string states;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string id;
    std::string name;
    std::string state;
    std::ifstream(task.path() / "stat") >> id >> name >> state;
    if (name == "(smelt)") states += state;
  }
  return states;
}

int64_t ThreadsInProcess() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

// Random calls, whose kernels check that all they depend on is complete. The counts are plain
// integers, so ThreadSanitizer checks the ordering too.
class RandomPlan : public TestPlan {
 public:
  explicit RandomPlan(int seed) : random_(seed), outputs_(1 + (seed % 12)) {
    for (int call = 0; call < outputs_.size(); ++call) {
      std::vector<int> dependencies;
      std::vector<const Counts*> inputs;
      for (int earlier = 0; earlier < call; ++earlier) {
        if (random_() % 3 != 0) continue;
        dependencies.push_back(earlier);
        inputs.insert(inputs.end(), outputs_[earlier].begin(), outputs_[earlier].end());
      }
      std::vector<Phase> phases(random_() % 4);
      for (Phase& phase : phases) phase = RandomPhase(inputs);
      outputs_[call] = inputs;
      AddCall(phases, dependencies);
    }
  }

  bool RunsEachUnitOnce(int threads, ThreadPool* pool = nullptr) {
    const std::unique_ptr<Context> context = NewContext(threads, pool);
    for (int repeat = 0; repeat < 4; ++repeat) {
      ++run_;
      const bool ok = repeat == 2 ? context->RunTimed({}, {}).ok() : context->Run({}, {}).ok();
      if (!ok || !std::ranges::all_of(counts_, [&](const Counts& c) { return Done(c); }))
        return false;
    }
    return true;
  }

 private:
  using Counts = std::vector<int>;

  bool Done(const Counts& counts) const {
    return std::ranges::count(counts, run_) == counts.size();
  }

  // Adds its own counts to `inputs`.
  Phase RandomPhase(std::vector<const Counts*>& inputs) {
    std::ranges::sort(inputs);
    inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
    const int units = std::array{0, 1, 2, 7, 45}[random_() % 5];
    const int64_t cycles = std::array<int64_t, 4>{10, 9000, 40'000, kHeavy}[random_() % 4];
    Counts& counts = counts_.emplace_back(units);
    Phase phase =
        Bind({.units = units, .cycles = cycles}, [this, &counts, inputs](const Task& task) {
          if (task.begin % 3 == 0) sched_yield();
          for (int64_t unit = task.begin; unit < task.end; ++unit) ++counts[unit];
          const bool ready = std::ranges::all_of(inputs, [&](const Counts* c) { return Done(*c); });
          return ready && task.begin < task.end ? 0 : 1;
        });
    inputs.push_back(&counts);
    return phase;
  }

  std::mt19937 random_;
  std::list<Counts> counts_;
  std::vector<std::vector<const Counts*>> outputs_;
  int run_ = 0;
};

TEST(SchedulerTest, RunsEachUnitOnceAfterItsDependencies) {
  for (int seed = 0; seed < 48; ++seed) {
    RandomPlan plan(seed);
    for (const int threads : {1, 2, 7}) ASSERT_TRUE(plan.RunsEachUnitOnce(threads)) << seed;
  }
}

TEST(SchedulerTest, ContextsShareThePoolFromSeveralThreads) {
  std::vector<std::jthread> callers;
  for (const int threads : {2, 3, 7}) {
    callers.emplace_back([threads] {
      for (int seed = 0; seed < 24; ++seed) EXPECT_TRUE(RandomPlan(seed).RunsEachUnitOnce(threads));
    });
  }
}

TEST(SchedulerTest, TasksAndIndependentCallsRunAtOnceOnTheirOwnScratch) {
  for (const bool as_calls : {false, true}) {
    std::mutex mutex;
    std::set<std::byte*> scratch;
    EXPECT_TRUE(ThreadsMeet(7, as_calls, [&](const Task& task) {
      const std::scoped_lock lock(mutex);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(task.scratch) % kCacheLine, 0);
      scratch.insert(task.scratch);
      return 0;
    }));
    EXPECT_EQ(scratch.size(), 7);
  }
}

// A host's pool that has no thread to spare.
struct BusyPool : ThreadPool {
  void Request(Job& /*job*/, int /*helpers*/) override { ++requests; }
  void Retire(Job& /*job*/) override {}
  int requests = 0;
};

TEST(SchedulerTest, CallerWorksAloneFromLargeTasksToSmall) {
  TestPlan plan;
  std::vector<int64_t> ends;
  plan.AddCall({plan.Bind({.units = 64, .cycles = 16 * static_cast<int>(kMinTaskCycles)},
                          [&](const Task& task) {
                            ends.push_back(task.end);
                            return 0;
                          })});
  BusyPool pool;
  ASSERT_TRUE(plan.NewContext(2, &pool)->Run({}, {}).ok());
  EXPECT_EQ(ends, (std::vector<int64_t>{16, 24, 28, 32, 48, 56, 60, 64}));
  EXPECT_EQ(pool.requests, 1);
}

TEST(SchedulerTest, SmallProgramsAskForNoThread) {
  TestPlan plan;
  std::atomic<int> tasks = 0;
  const Phase phase = plan.Bind({.units = 100, .cycles = 2000}, Counting(tasks));
  plan.AddCall({phase});
  plan.AddCall({phase});
  BusyPool pool;
  ASSERT_TRUE(plan.NewContext(8, &pool)->Run({}, {}).ok());
  EXPECT_EQ(tasks, 2);
  EXPECT_EQ(pool.requests, 0);
}

TEST(SchedulerTest, RunsTenThousandCalls) {
  constexpr int kCalls = 10'000;
  TestPlan plan;
  std::atomic<int> ran = 0;
  const Phase phase = plan.Bind({.units = 1, .cycles = 5000}, Counting(ran));
  for (int call = 0; call < kCalls; ++call) {
    plan.AddCall({phase}, call < 2 ? std::vector<int>() : std::vector{call - 2});
  }
  ASSERT_TRUE(plan.NewContext(2)->Run({}, {}).ok());
  EXPECT_EQ(ran, kCalls);
}

TEST(SchedulerTest, ReportsTheFirstFailureAtAnyThreadCount) {
  TestPlan plan;
  bool fail = true;
  std::atomic<int> dependents = 0;
  const Phase phase = plan.Bind({.units = 100, .cycles = kHeavy}, [&](const Task& task) {
    sched_yield();
    if (!fail || task.end <= 40) return 0;
    return task.begin <= 40 ? 2 : 1;
  });
  plan.AddCall({phase}).failures = {"later unit", "first"};
  plan.AddCall({phase}).failures = {"later call", "later call"};
  plan.AddCall({plan.Bind({.units = 1}, Counting(dependents))}, {0});
  for (const int threads : {1, 2, 7}) {
    const std::unique_ptr<Context> context = plan.NewContext(threads);
    fail = true;
    dependents = 0;
    for (int run = 0; run < 10; ++run) {
      EXPECT_EQ(context->Run({}, {}), absl::InvalidArgumentError("first"));
    }
    fail = false;
    EXPECT_TRUE(context->Run({}, {}).ok());
    EXPECT_EQ(dependents, 1);
  }
}

TEST(SchedulerTest, KernelsSeeTheDefaultFloatModeAndTheCallerItsOwn) {
  const FloatState original = ReadFloatState();
  // It rounds up and flushes denormals, and on x86 traps all but inexact results.
  const uint64_t odd = kHostArchitecture == Architecture::kX86 ? 0xD000 : 0x1400000;
  WriteFloatState({odd, 0});
  for (const int threads : {1, 3}) {
    EXPECT_TRUE(ThreadsMeet(threads, false, [](const Task&) {
      EXPECT_EQ(ReadFloatState().mode, kDefaultFloatMode);
      WriteFloatState({kDefaultFloatMode, /*flags=*/0x8});
      return 0;
    }));
    EXPECT_EQ(ReadFloatState().mode, odd);
    EXPECT_EQ(ReadFloatState().flags, 0);
  }
  WriteFloatState(original);
}

TEST(ThreadPoolTest, WorkersBlockSignalsAndSleepWhenIdle) {
  std::atomic<int> blocked = 0;
  ASSERT_TRUE(ThreadsMeet(3, false, [&](const Task&) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    blocked += sigismember(&mask, SIGINT);
    return 0;
  }));
  EXPECT_EQ(blocked, 2);
  EXPECT_TRUE(Eventually([] {
    const std::string states = WorkerStates();
    return states.size() >= 2 && states == std::string(states.size(), 'S');
  }));
}

bool SucceedsInChild(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(ThreadPoolTest, StartsAgainAfterForkAndOnlyAsNeeded) {
  ASSERT_TRUE(ThreadsMeet(4, false));
  EXPECT_TRUE(SucceedsInChild([] {
    return ThreadsMeet(1, false) && ThreadsInProcess() == 1 && ThreadsMeet(3, false) &&
           ThreadsInProcess() == 3;
  }));
  EXPECT_TRUE(ThreadsMeet(4, false));
}

TEST(ThreadPoolTest, RunsWhenNoThreadCanStart) {
  EXPECT_TRUE(SucceedsInChild([] {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size_t{1} << 60);
    pthread_setattr_default_np(&attributes);
    return RandomPlan(11).RunsEachUnitOnce(4) && ThreadsInProcess() == 1;
  }));
}

TEST(ThreadCountTest, ObeysTheAffinityMask) {
  EXPECT_TRUE(SucceedsInChild([] {
    cpu_set_t mask{};
    CPU_SET(sched_getcpu(), &mask);
    return sched_setaffinity(0, sizeof(mask), &mask) == 0 && DefaultThreadCount() == 1;
  }));
  EXPECT_FALSE(ResolveThreadCount(-1).ok());
}

TEST(ThreadCountTest, IgnoresThePinningOfOneThread) {
  const int of_process = DefaultThreadCount();
  std::thread([&] {
    cpu_set_t mask{};
    CPU_SET(sched_getcpu(), &mask);
    ASSERT_EQ(sched_setaffinity(0, sizeof(mask), &mask), 0);
    EXPECT_EQ(DefaultThreadCount(), of_process);
  }).join();
}

TEST(ThreadCountTest, ReadsTheTightestCgroupQuota) {
  const std::filesystem::path root = testing::TempDir() + "/cgroups" + std::to_string(getpid());
  const auto write = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("proc/self/cgroup", "0::/pod/app\n");
  write("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  EXPECT_EQ(CgroupCpuLimit(root), std::nullopt);
  write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(CgroupCpuLimit(root), 3);

  write("proc/self/cgroup", "3:cpuset:/pod\n2:cpu,cpuacct:/outside/the/container\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CgroupCpuLimit(root), std::nullopt);
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(CgroupCpuLimit(root), 1);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace smelt
