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
#include <optional>
#include <utility>
#include <vector>

#include "runtime/threads/start_thread.h"

namespace smelt {
namespace {

// It goes to the watching thread alone, and does nothing by default.
constexpr int kLeaseSignal = SIGURG;

// Its device and its inode.
std::optional<std::pair<dev_t, ino_t>> FileOf(int descriptor) {
  struct stat info = {};
  if (fstat(descriptor, &info) != 0) return std::nullopt;
  return std::pair(info.st_dev, info.st_ino);
}

class LeasedPages {
 public:
  LeasedPages(void* pages, size_t size, int descriptor)
      : pages_(pages),
        size_(size),
        descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)),
        file_(FileOf(descriptor)) {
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
    if (HasDescriptor()) close(descriptor_);
    munmap(pages_, size_);
  }

  // 0, or why there is no lease.
  int Protect() {
    const std::scoped_lock lock(All().mutex);
    All().leased.reserve(All().leased.size() + 1);
    const int error = TakeLease();
    if (error == 0) All().leased.push_back(this);
    return error;
  }

 private:
  struct Registry {
    // A fork waits for it, and so never sees half a copy.
    std::mutex mutex;
    std::vector<LeasedPages*> leased;
    // A pipe, which a new child closes once it has leases of its own.
    std::array<int, 2> renewed = {-1, -1};
  };

  static void BeforeFork() {
    All().mutex.lock();
    if (All().leased.empty() || pipe2(All().renewed.data(), O_CLOEXEC) != 0)
      All().renewed = {-1, -1};
  }

  // Until the child has its own, the parent's leases must keep writers away.
  static void InParent() {
    const int of_fork = errno;
    if (const auto [reading, writing] = All().renewed; reading >= 0) {
      close(writing);
      char none = 0;
      while (read(reading, &none, 1) < 0 && errno == EINTR) {
      }
      close(reading);
    }
    All().mutex.unlock();
    errno = of_fork;
  }

  static void InChild() {
    for (LeasedPages* own : All().leased) own->RenewInChild();
    for (const int end : All().renewed) {
      if (end >= 0) close(end);
    }
    All().mutex.unlock();
  }

  // It is never destroyed, because a host may free a program at exit.
  static Registry& All() {
    static Registry* const kAll = [] {
      auto* const all = new Registry();
      pthread_atfork(BeforeFork, InParent, InChild);
      return all;
    }();
    return *kAll;
  }

  // A daemon closes every descriptor that it does not know, and may then reuse the number.
  bool HasDescriptor() const { return file_ && FileOf(descriptor_) == file_; }

  // A lease belongs to one opening of the file. The mapping's would outlive this process in a
  // child.
  int TakeLease() {
    if (!HasDescriptor()) return EBADF;
    std::array<char, 32> path = {};
    std::snprintf(path.data(), path.size(), "/proc/self/fd/%d", descriptor_);
    opening_ = open(path.data(), O_RDONLY | O_CLOEXEC);
    if (opening_ < 0) return errno;
    refusal_ = ENOMEM;
    watcher_ = StartThread([](void* own) { return static_cast<LeasedPages*>(own)->Watch(); }, this);
    while (watcher_ && sem_wait(&has_asked_) != 0) {
    }
    close(opening_);
    return refusal_;
  }

  // The parent's thread would copy only the parent's pages.
  void RenewInChild() {
    watcher_.reset();
    if (!is_copied_ && TakeLease() != 0) Copy();
  }

  void* Watch() {
    pthread_setname_np(pthread_self(), "smelt-file");
    // This mapping keeps the opening alive, and so the lease, with no descriptor.
    void* const holder = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, opening_, 0);
    const f_owner_ex owner = {F_OWNER_TID, static_cast<pid_t>(syscall(SYS_gettid))};
    const bool has_lease = holder != MAP_FAILED && madvise(holder, 1, MADV_DONTFORK) == 0 &&
                           fcntl(opening_, F_SETOWN_EX, &owner) == 0 &&
                           fcntl(opening_, F_SETSIG, kLeaseSignal) == 0 &&
                           fcntl(opening_, F_SETLEASE, F_RDLCK) == 0;
    refusal_ = has_lease ? 0 : errno;
    sem_post(&has_asked_);
    if (has_lease) CopyForWriter();
    if (holder != MAP_FAILED) munmap(holder, 1);
    return nullptr;
  }

  // Sleeps until one comes, or until the pages are no longer needed.
  void CopyForWriter() {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, kLeaseSignal);
    siginfo_t cause = {};
    while (!is_ending_ && cause.si_code != POLL_MSG) sigwaitinfo(&awaited, &cause);
    while (!is_ending_) {
      if (const std::scoped_lock lock(All().mutex); Copy()) break;
      // The writer waits while memory is short.
      sleep(1);
    }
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
  // For a child to open the file again.
  int descriptor_;
  std::optional<std::pair<dev_t, ino_t>> file_;
  // Only while a lease is being taken.
  int opening_ = -1;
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
  const auto leased = std::make_shared<LeasedPages>(pages, size, descriptor);
  const int refusal = leased->Protect();
  // Only now is the size sure to stay.
  struct stat info = {};
  if (fstat(descriptor, &info) != 0 || std::cmp_not_equal(info.st_size, size)) return nullptr;
  const bool is_being_written = refusal == EAGAIN;
  const bool is_read_only = (info.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0;
  if (refusal != 0 && (is_being_written || !is_read_only)) return nullptr;
  return {leased, pages};
}

}  // namespace smelt
