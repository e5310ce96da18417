/* Debian's static libraries and smelt's own objects are compiled with a new glibc's headers. These
 * are the few names in them that glibc 2.28 lacks. */

#pragma GCC visibility push(hidden)

/* NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming) */
char __libc_single_threaded = 0;
