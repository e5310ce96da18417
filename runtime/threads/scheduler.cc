#include "runtime/threads/scheduler.h"

#include <algorithm>

#include "ir/types/status.h"
#include "runtime/run/run_errors.h"
#include "runtime/threads/float_mode.h"

namespace smelt {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kRunning = absl::StatusCode::kOk;

// Atomics cannot move, so their vectors cannot be resized.
template <typename T>
void GrowTo(size_t size, std::vector<T>& elements) {
  if (elements.size() < size) elements = std::vector<T>(size);
}

}  // namespace

Scheduler::Scheduler(const SizedPlan& plan, ThreadPool& pool)
    : plan_(plan),
      pool_(pool),
      dependents_(plan.plan().calls.size()),
      dependencies_left_(plan.plan().calls.size()) {
  for (int call = 0; call < dependents_.size(); ++call) {
    for (const int earlier : plan.plan().calls[call].dependencies) {
      dependents_[earlier].push_back(call);
    }
  }
}

void Scheduler::Prepare() {
  if (plan_.threads() == 1) return;
  size_t ranges = 0;
  for (const Step& step : plan_.steps()) ranges += step.width > 1 ? step.width : 0;
  GrowTo(ranges, ranges_);
  GrowTo(plan_.threads(), seats_);
  GrowTo(plan_.max_steps(), progress_);
  GrowTo(plan_.max_steps() + 1, ready_);

  Range* shares = ranges_.data();
  for (int step = 0; step < plan_.steps().size(); ++step) {
    progress_[step].shares = shares;
    if (plan_.steps()[step].width > 1) shares += plan_.steps()[step].width;
  }
}

absl::Status Scheduler::Run(int begin, int end, const Interruption& interruption,
                            TaskObserver* observer) {
  observer_ = observer;
  interruption_ = interruption.is_possible() ? &interruption : nullptr;
  return plan_.threads() == 1 || begin == end ? RunInline(begin, end) : RunInParallel(begin, end);
}

inline int32_t Scheduler::Execute(const Step& step, int64_t begin, int64_t end, int seat) const {
  if (observer_ == nullptr) return plan_.Execute(step, begin, end, seat);
  observer_->Begin(seat);
  const int32_t status = plan_.Execute(step, begin, end, seat);
  observer_->End(seat, step.call, end - begin);
  return status;
}

absl::Status Scheduler::RunInline(int begin, int end) const {
  for (int index = plan_.first_step(begin); index < plan_.first_step(end); ++index) {
    const Step& step = plan_.steps()[index];
    const int64_t most = interruption_ != nullptr ? step.task_size.most : step.units;
    for (int64_t unit = 0; unit < step.units;) {
      const absl::StatusCode reason = interruption_ != nullptr ? interruption_->Poll() : kRunning;
      if (reason != kRunning) return Interrupted(plan_.plan().signature, reason);
      const int64_t next = unit + std::min(most, step.units - unit);
      if (const int32_t status = Execute(step, unit, next, 0))
        return KernelFailure(plan_.plan(), step.call, status, BadIndexIn(plan_.scratch(0)));
      unit = next;
    }
  }
  return absl::OkStatus();
}

absl::Status Scheduler::RunInParallel(int begin, int end) {
  end_call_ = end;
  failed_.store(false, kRelaxed);
  stopped_.store(kRunning, kRelaxed);
  head_.store(0, kRelaxed);
  tail_.store(0, kRelaxed);
  const int steps = plan_.first_step(end) - plan_.first_step(begin);
  for (int position = 0; position <= steps; ++position) ready_[position].store(kNoStep, kRelaxed);
  for (int call = begin; call < end; ++call) {
    const auto count = std::ranges::count_if(plan_.plan().calls[call].dependencies,
                                             [begin](int earlier) { return earlier >= begin; });
    dependencies_left_[call].store(static_cast<int>(count), kRelaxed);
    if (count == 0) Open(plan_.first_step(call), nullptr);
  }

  CallForHelp(demand_);
  while (demand_ > 0) {
    Work(0);
    caller_bell_.WaitUntil([this] { return demand_ == 0 || ReadyStep(head_) != kNoStep; });
  }
  pool_.Retire(*this);

  if (const absl::StatusCode reason = stopped_.load(kRelaxed); reason != kRunning)
    return Interrupted(plan_.plan().signature, reason);
  if (!failed_.load(kRelaxed)) return absl::OkStatus();
  return KernelFailure(plan_.plan(), plan_.steps()[failure_.position.first].call, failure_.status,
                       failure_.index);
}

void Scheduler::Help(int worker) {
  const int helpers = helper_limit();
  for (int attempt = 0; attempt < helpers; ++attempt) {
    const int seat = 1 + (((worker % helpers) + attempt) % helpers);
    if (seats_[seat].taken.exchange(true, std::memory_order_acquire)) continue;
    const DefaultFloatMode float_mode;
    Work(seat);
    seats_[seat].taken.store(false, std::memory_order_release);
    return;
  }
}

void Scheduler::Work(int seat) {
  while (true) {
    int position = head_;
    const int index = ReadyStep(position);
    if (index == kNoStep) return;
    const Step& step = plan_.steps()[index];
    if (step.width == 1) {
      // Whoever takes a narrow step from the queue runs all of it.
      if (!head_.compare_exchange_strong(position, position + 1)) continue;
      RunTask(index, 0, step.units, seat);
      Advance(index, seat);
    } else {
      // A wide one stays in the queue until all of it is claimed.
      const int64_t units = RunTasks(index, seat);
      head_.compare_exchange_strong(position, position + 1);
      if (units > 0 && progress_[index].units_left.fetch_sub(units) == units) Advance(index, seat);
    }
  }
}

int64_t Scheduler::RunTasks(int step, int seat) {
  const int width = plan_.steps()[step].width;
  const TaskSize task_size = plan_.steps()[step].task_size;
  Range* const shares = progress_[step].shares;
  int64_t units = 0;
  for (int distance = 0; distance < width; ++distance) {
    Range& range = shares[(seat + distance) % width];
    int64_t begin = range.next.load(kRelaxed);
    while (begin < range.end) {
      const int64_t end = begin + task_size.Next(range.end - begin);
      if (!range.next.compare_exchange_weak(begin, end, kRelaxed)) continue;
      RunTask(step, begin, end, seat);
      units += end - begin;
      begin = range.next.load(kRelaxed);
    }
  }
  return units;
}

// After a failure only the tasks that come before it still run, since they may fail too. The others
// end at once, so a failed or stopped run drains like any other.
void Scheduler::RunTask(int step, int64_t begin, int64_t end, int seat) {
  if (begin == end) return;
  if (interruption_ != nullptr) {
    if (stopped_.load(kRelaxed) != kRunning) return;
    if (const absl::StatusCode reason = interruption_->Poll(); reason != kRunning) {
      stopped_.store(reason, kRelaxed);
      return;
    }
  }
  const Position position = {step, begin};
  if (failed_.load(kRelaxed)) {
    const std::scoped_lock lock(failure_mutex_);
    if (position > failure_.position) return;
  }
  if (const int32_t status = Execute(plan_.steps()[step], begin, end, seat)) {
    const std::scoped_lock lock(failure_mutex_);
    if (!failed_.exchange(true) || position < failure_.position)
      failure_ = {position, status, BadIndexIn(plan_.scratch(seat))};
  }
}

void Scheduler::Advance(int step, int seat) {
  while (true) {
    const int width = plan_.steps()[step].width;
    const int tail = tail_;
    step = OpenSuccessors(step);
    // The step still counts in the demand, so the run cannot end while this asks for help.
    if (tail_ != tail) CallForHelp(demand_ - width);
    if (demand_.fetch_sub(width) == width) caller_bell_.Ring();
    if (step == kNoStep) return;
    RunTask(step, 0, plan_.steps()[step].units, seat);
  }
}

int Scheduler::OpenSuccessors(int step) {
  int kept = kNoStep;
  const int call = plan_.steps()[step].call;
  if (step + 1 < plan_.first_step(call + 1)) {
    Open(step + 1, &kept);
    return kept;
  }
  for (const int later : dependents_[call]) {
    if (later >= end_call_) break;
    if (dependencies_left_[later].fetch_sub(1) == 1) Open(plan_.first_step(later), &kept);
  }
  return kept;
}

void Scheduler::Open(int step, int* kept) {
  const int width = plan_.steps()[step].width;
  demand_ += width;
  if (width == 1 && kept != nullptr && *kept == kNoStep) {
    *kept = step;
    return;
  }
  if (width > 1) {
    const int64_t units = plan_.steps()[step].units;
    progress_[step].units_left.store(units, kRelaxed);
    int64_t begin = 0;
    for (int share = 0; share < width; ++share) {
      Range& range = progress_[step].shares[share];
      range.next.store(begin, kRelaxed);
      begin += (units / width) + (share < units % width ? 1 : 0);
      range.end = begin;
    }
  }
  ready_[tail_++] = step;
}

void Scheduler::CallForHelp(int threads) {
  if (threads > 1) pool_.Request(*this, std::min(threads - 1, helper_limit()));
  caller_bell_.Ring();
}

}  // namespace smelt
