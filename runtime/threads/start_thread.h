#ifndef SMELT_RUNTIME_THREADS_START_THREAD_H_
#define SMELT_RUNTIME_THREADS_START_THREAD_H_

#include <pthread.h>

#include <optional>

namespace smelt {

// Starts a thread that takes none of the host's asynchronous signals. Nothing if the system
// refuses.
std::optional<pthread_t> StartThread(void* (*function)(void*), void* argument);

}  // namespace smelt

#endif  // SMELT_RUNTIME_THREADS_START_THREAD_H_
