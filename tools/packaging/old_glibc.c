/* Debian's static libraries and smelt's own objects are compiled with a new glibc's headers. These
 * are the few names in them that glibc 2.28 lacks. */

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
 */

/* 0 is always a safe answer. */
char __libc_single_threaded = 0;

/* Only LLVM's timers ask, and smelt has them off. */
struct mallinfo2 mallinfo2(void) { return (struct mallinfo2){0}; }

void arc4random_buf(void* bytes, size_t size) {
  for (size_t filled = 0; filled < size;) {
    const ssize_t count = getrandom((char*)bytes + filled, size - filled, 0);
    if (count > 0) filled += count;
    if (count < 0 && errno != EINTR) abort();
  }
}

uint32_t arc4random(void) {
  uint32_t number = 0;
  arc4random_buf(&number, sizeof(number));
  return number;
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const struct timespec* end) {
  const int64_t second = 1000000000;
  struct timespec own;
  struct timespec real;
  clock_gettime(clock, &own);
  clock_gettime(CLOCK_REALTIME, &real);
  const int64_t nanoseconds = second + real.tv_nsec + end->tv_nsec - own.tv_nsec;
  real.tv_sec += end->tv_sec - own.tv_sec - 1 + (nanoseconds / second);
  real.tv_nsec = nanoseconds % second;
  return pthread_cond_timedwait(condition, mutex, &real);
}

/* NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
 */
