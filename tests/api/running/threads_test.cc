// Callers on many threads, the host's threads, and stopping.

#include <condition_variable>
#include <mutex>
#include <thread>

#include "docs/examples/tbb_executor.h"
#include "tests/api/centre.h"

namespace smelt {
namespace {

class Threads : public testing::Test {
 protected:
  // Runs with a callback, which every thread calls before each of its tasks.
  static Status RunAsking(Context& context, Centre& centre, std::function<bool()> is_cancelled) {
    const auto ask = [](void* state) {
      return (*static_cast<std::function<bool()>*>(state))() ? 1 : 0;
    };
    const smelt_run_options options = {
        .struct_size = sizeof(options), .is_cancelled = ask, .cancel_state = &is_cancelled};
    const std::array<Tensor, 3> views = {
        centre.Input(), {centre.y.data(), {centre.rows, 4}}, {centre.mean.data(), {4}}};
    const std::array all = {views[0].c_tensor(), views[1].c_tensor(), views[2].c_tensor()};
    return Status(smelt_context_run(context.get(), all.data(), 1, &all[1], 2, &options));
  }

  const Program program = Program::Load(CentreFile());
};

TEST_F(Threads, ManyRunOneProgramAtOnce) {
  std::vector<std::jthread> callers;
  for (int caller = 0; caller < 6; ++caller) {
    callers.emplace_back([this, caller] {
      Context context(program, {.threads = 1 + (caller % 3)});
      Centre centre(int64_t{2048} << caller, static_cast<float>(caller));
      for (int run = 0; run < 10; ++run) EXPECT_TRUE(centre.Run(context).ok() && centre.IsRight());
    });
  }
}

TEST_F(Threads, AContextInUseRefusesASecondCaller) {
  Context context(program, {.threads = 1});
  Centre centre(2);
  Status second;
  EXPECT_TRUE(IsOk(RunAsking(context, centre, [&] {
    std::jthread([&] { second = Centre(2).Run(context); }).join();
    return false;
  })));
  EXPECT_TRUE(Fails(second, SMELT_INVALID_ARGUMENT, "in use"));
  EXPECT_TRUE(centre.IsRight());
}

TEST_F(Threads, ARefusedCallerLeavesTheOthersRunAlone) {
  Context context(program, {.threads = 1});
  const auto call = [&](int64_t rows) {
    for (int turn = 0; turn < 20'000; ++turn) {
      Centre centre(rows);
      ASSERT_TRUE(!centre.Run(context).ok() || centre.IsRight());
    }
  };
  const std::jthread other(call, 4);
  call(2);
}

TEST_F(Threads, ACancelStopsInsideAKernelAndTheContextRunsAgain) {
  for (const int threads : {1, 3}) {
    Context context(program, {.threads = threads});
    Centre centre(4 * kManyRows);
    // The last kernel writes y, in many tasks.
    const auto is_written = [](float value) { return value != 0; };
    std::atomic<int> asked = 0;
    ASSERT_TRUE(IsOk(RunAsking(context, centre, [&] { return ++asked < 0; })));
    ASSERT_TRUE(centre.IsRight());
    const int tasks = asked.exchange(0);
    EXPECT_TRUE(Fails(RunAsking(context, centre, [&] { return ++asked >= tasks - 1; }),
                      SMELT_CANCELLED, "cancelled"));
    EXPECT_TRUE(std::ranges::any_of(centre.y, is_written));
    EXPECT_FALSE(std::ranges::all_of(centre.y, is_written));
    EXPECT_TRUE(centre.Run(context).ok() && centre.IsRight());
  }
}

TEST_F(Threads, AFlagOrADeadlineStopsARun) {
  using Clock = std::chrono::steady_clock;
  for (const int threads : {1, 3}) {
    Context context(program, {.threads = threads});
    Centre centre(kManyRows);
    std::atomic<bool> cancel = true;
    EXPECT_TRUE(Fails(centre.Run(context, {.cancel = &cancel}), SMELT_CANCELLED, "cancelled"));
    EXPECT_TRUE(Fails(centre.Run(context, {.deadline = Clock::now()}), SMELT_DEADLINE_EXCEEDED,
                      "deadline"));
    EXPECT_EQ(std::ranges::count(centre.y, 0), centre.y.size());
    cancel = false;
    EXPECT_TRUE(IsOk(centre.Run(
        context, {.deadline = Clock::now() + std::chrono::hours(1), .cancel = &cancel})));
    EXPECT_TRUE(centre.IsRight());
  }
}

struct Queue : Executor {
  bool Schedule(void (*task)(void*), void* argument) noexcept override {
    tasks.emplace_back([=] { task(argument); });
    return true;
  }
  std::vector<std::function<void()>> tasks;
};

TEST_F(Threads, ABusyHostHoldsNoRunUpAndItsTasksMayOutliveTheContext) {
  Queue queue;
  {
    Context context(program, {.threads = 4, .executor = &queue});
    for (int run = 0; run < 3; ++run) EXPECT_TRUE(RunsRight(context, kManyRows));
  }
  EXPECT_EQ(queue.tasks.size(), 3);
  for (const std::function<void()>& task : queue.tasks) task();
}

struct Erratic : Executor {
  bool Schedule(void (*task)(void*), void* argument) noexcept override {
    const int turn = turns++ % 3;
    if (turn == 0) task(argument);
    if (turn == 1) std::thread(task, argument).detach();
    return turn != 2;
  }
  std::atomic<int> turns = 0;
};

TEST_F(Threads, AHostMayRunATaskAtOnceOrElsewhereOrRefuseIt) {
  Erratic host;
  Context context(program, {.threads = 3, .executor = &host});
  Centre centre(kManyRows / 16);
  for (int run = 0; run < 30; ++run) ASSERT_TRUE(centre.Run(context).ok() && centre.IsRight());
  EXPECT_GE(host.turns, 30);
}

TEST_F(Threads, OneTbbLendsItsWorkers) {
  tbb::task_arena arena(2, 0);
  TbbExecutor executor(arena);
  Context context(program, {.threads = 2, .executor = &executor});
  Centre centre(kManyRows);
  std::mutex mutex;
  std::condition_variable helper_came;
  bool has_helped = false;
  const std::thread::id caller = std::this_thread::get_id();
  EXPECT_TRUE(IsOk(RunAsking(context, centre, [&] {
    std::unique_lock lock(mutex);
    if (std::this_thread::get_id() != caller) {
      EXPECT_GE(tbb::this_task_arena::current_thread_index(), 0);
      has_helped = true;
      helper_came.notify_all();
    }
    // The limit only turns a hang into a failure.
    return !helper_came.wait_for(lock, std::chrono::seconds(30), [&] { return has_helped; });
  })));
  EXPECT_TRUE(centre.IsRight());
}

}  // namespace
}  // namespace smelt
