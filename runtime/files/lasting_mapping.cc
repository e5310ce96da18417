#include "runtime/files/lasting_mapping.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/threads/start_thread.h"

namespace smelt {
namespace {

// It goes to the watching thread alone, and does nothing by default.
constexpr int kLeaseSignal = SIGURG;

class LeasedPages {
 public:
  LeasedPages(void* pages, size_t size) : pages_(pages), size_(size) {
    sem_init(&has_asked_, 0, 0);
  }
  LeasedPages(const LeasedPages&) = delete;
  LeasedPages& operator=(const LeasedPages&) = delete;
  ~LeasedPages() {
    {
      const std::scoped_lock lock(All().mutex);
      std::erase(All().leased, this);
    }
    is_ending_ = true;
    if (watcher_) {
      pthread_kill(*watcher_, kLeaseSignal);
      pthread_join(*watcher_, nullptr);
    }
    if (lease_ >= 0) close(lease_);
    munmap(pages_, size_);
  }

  // 0, or why there is no lease.
  int Protect(int descriptor) {
    const std::scoped_lock lock(All().mutex);
    All().leased.reserve(All().leased.size() + 1);
    const int error = TakeLease(descriptor);
    if (error == 0) All().leased.push_back(this);
    return error;
  }

 private:
  struct Registry {
    // A fork waits for it, and so never sees half a copy.
    std::mutex mutex;
    std::vector<LeasedPages*> leased;
  };

  // It is never destroyed, because a host may free a program at exit.
  static Registry& All() {
    static Registry* const kAll = [] {
      auto* const all = new Registry();
      pthread_atfork([] { All().mutex.lock(); }, [] { All().mutex.unlock(); },
                     [] {
                       for (LeasedPages* own : All().leased) own->RenewInChild();
                       All().mutex.unlock();
                     });
      return all;
    }();
    return *kAll;
  }

  // A lease belongs to one opening of the file. The mapping's would outlive this process in a
  // child.
  int TakeLease(int descriptor) {
    std::array<char, 32> path = {};
    std::snprintf(path.data(), path.size(), "/proc/self/fd/%d", descriptor);
    lease_ = open(path.data(), O_RDONLY | O_CLOEXEC);
    if (lease_ < 0) return errno;
    watcher_ = StartThread([](void* own) { return static_cast<LeasedPages*>(own)->Watch(); }, this);
    if (!watcher_) return ENOMEM;
    while (sem_wait(&has_asked_) != 0) {
    }
    return refusal_;
  }

  // The parent's thread would copy only the parent's pages.
  void RenewInChild() {
    watcher_.reset();
    if (is_copied_) return;
    const int parents = lease_;
    if (TakeLease(parents) != 0) Copy();
    close(parents);
  }

  void* Watch() {
    pthread_setname_np(pthread_self(), "smelt-file");
    const f_owner_ex owner = {F_OWNER_TID, static_cast<pid_t>(syscall(SYS_gettid))};
    const bool has_lease = fcntl(lease_, F_SETOWN_EX, &owner) == 0 &&
                           fcntl(lease_, F_SETSIG, kLeaseSignal) == 0 &&
                           fcntl(lease_, F_SETLEASE, F_RDLCK) == 0;
    refusal_ = has_lease ? 0 : errno;
    sem_post(&has_asked_);
    if (!has_lease) return nullptr;

    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, kLeaseSignal);
    while (!is_ending_ && fcntl(lease_, F_GETLEASE) == F_RDLCK) sigwaitinfo(&awaited, nullptr);
    while (!is_ending_) {
      if (const std::scoped_lock lock(All().mutex); Copy()) break;
      // The writer waits while memory is short.
      sleep(1);
    }
    fcntl(lease_, F_SETLEASE, F_UNLCK);
    return nullptr;
  }

  // Other threads may read on meanwhile. The copy is shared memory so that, like a file, it loses
  // nothing to InputFile::Release.
  bool Copy() {
    void* const copy =
        mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) return false;
    std::memcpy(copy, pages_, size_);
    is_copied_ = mremap(copy, size_, size_, MREMAP_MAYMOVE | MREMAP_FIXED, pages_) != MAP_FAILED;
    if (!is_copied_) munmap(copy, size_);
    return is_copied_;
  }

  void* pages_;
  size_t size_;
  int lease_ = -1;
  std::optional<pthread_t> watcher_;
  sem_t has_asked_{};
  int refusal_ = 0;
  bool is_copied_ = false;
  std::atomic<bool> is_ending_ = false;
};

}  // namespace

std::shared_ptr<void> MapLastingly(int descriptor, size_t size) {
  void* const pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (pages == MAP_FAILED) return nullptr;
  const auto leased = std::make_shared<LeasedPages>(pages, size);
  const int refusal = leased->Protect(descriptor);
  // Only now is the size sure to stay.
  struct stat info = {};
  if (fstat(descriptor, &info) != 0 || std::cmp_not_equal(info.st_size, size)) return nullptr;
  const bool is_being_written = refusal == EAGAIN;
  const bool is_read_only = (info.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0;
  if (refusal != 0 && (is_being_written || !is_read_only)) return nullptr;
  return {leased, pages};
}

}  // namespace smelt
