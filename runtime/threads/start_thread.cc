#include "runtime/threads/start_thread.h"

#include <csignal>

namespace smelt {

std::optional<pthread_t> StartThread(void* (*function)(void*), void* argument) {
  // A new thread inherits this mask. Faults stay open, for the host's crash handlers.
  sigset_t blocked;
  sigset_t saved;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &saved);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, function, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &saved, nullptr);
  return started ? std::optional(thread) : std::nullopt;
}

}  // namespace smelt
