#include "runtime/threads/thread_mover.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <chrono>
#include <latch>
#include <thread>

namespace smelt {
namespace {

int AllowedCores(pthread_t thread) {
  cpu_set_t mask{};
  pthread_getaffinity_np(thread, sizeof(mask), &mask);
  return CPU_COUNT(&mask);
}

bool IsAllowedHere(pthread_t thread) {
  cpu_set_t mask{};
  pthread_getaffinity_np(thread, sizeof(mask), &mask);
  return CPU_ISSET(sched_getcpu(), &mask);
}

void PinHere(pthread_t thread) {
  cpu_set_t mask{};
  CPU_SET(sched_getcpu(), &mask);
  ASSERT_EQ(pthread_setaffinity_np(thread, sizeof(mask), &mask), 0);
}

// A sleeping thread that may run anywhere, beside a test that stays on one core.
class ThreadMoverTest : public testing::Test {
 protected:
  void SetUp() override {
    pthread_getaffinity_np(pthread_self(), sizeof(saved_), &saved_);
    if (cores() < 2) GTEST_SKIP() << "it needs two cores";
    PinHere(pthread_self());
  }

  void TearDown() override {
    pthread_setaffinity_np(pthread_self(), sizeof(saved_), &saved_);
    done_.count_down();
  }

  int cores() const { return CPU_COUNT(&saved_); }
  pthread_t sleeper() { return sleeper_.native_handle(); }

  bool Moves(ThreadMover& mover) {
    int wakes = 0;
    bool is_moved = false;
    mover.WakeElsewhere(sleeper(), [&] {
      ++wakes;
      is_moved = !IsAllowedHere(sleeper());
    });
    EXPECT_EQ(wakes, 1);
    return is_moved;
  }

 private:
  cpu_set_t saved_{};
  std::latch done_{1};
  std::jthread sleeper_{[this] { done_.wait(); }};
};

TEST_F(ThreadMoverTest, ExcludesThisCoreOnlyWhileItWakes) {
  ThreadMover mover(std::chrono::seconds(0));
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(Moves(mover));
    EXPECT_EQ(AllowedCores(sleeper()), cores());
  }
}

TEST_F(ThreadMoverTest, PausesAfterAMove) {
  ThreadMover mover(std::chrono::hours(1));
  EXPECT_TRUE(Moves(mover));
  EXPECT_FALSE(Moves(mover));
}

TEST_F(ThreadMoverTest, LeavesAThreadThatTheHostPinnedHere) {
  PinHere(sleeper());
  ThreadMover mover(std::chrono::seconds(0));
  EXPECT_FALSE(Moves(mover));
  EXPECT_EQ(AllowedCores(sleeper()), 1);
}

TEST_F(ThreadMoverTest, KeepsAMaskThatTheHostSetsDuringAMove) {
  ThreadMover mover(std::chrono::seconds(0));
  mover.WakeElsewhere(sleeper(), [&] { PinHere(sleeper()); });
  EXPECT_EQ(AllowedCores(sleeper()), 1);
  EXPECT_TRUE(IsAllowedHere(sleeper()));
}

TEST_F(ThreadMoverTest, MakesOneMoveAtATime) {
  ThreadMover mover(std::chrono::seconds(0));
  bool is_moved_twice = true;
  std::latch done(1);
  std::jthread first([&] { done.wait(); });
  mover.WakeElsewhere(first.native_handle(), [&] { is_moved_twice = Moves(mover); });
  done.count_down();
  EXPECT_FALSE(is_moved_twice);
}

TEST_F(ThreadMoverTest, NeverMovesItsCaller) {
  ThreadMover mover(std::chrono::seconds(0));
  cpu_set_t all{};
  pthread_getaffinity_np(sleeper(), sizeof(all), &all);
  pthread_setaffinity_np(pthread_self(), sizeof(all), &all);
  int allowed = 0;
  mover.WakeElsewhere(pthread_self(), [&] { allowed = AllowedCores(pthread_self()); });
  EXPECT_EQ(allowed, cores());
}

}  // namespace
}  // namespace smelt
