/* cmocka, and assertions about statuses. */
#ifndef PLAIT_TESTS_CHECK_H
#define PLAIT_TESTS_CHECK_H

#include <plait/status.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The call succeeds. */
#define assert_ok(call) check_status(call, PLAIT_OK, "", __FILE__, __LINE__)

/* The call fails with `status`, and its message contains `words`. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

void check_status(plait_status got, plait_status expected, const char *words, const char *file,
                  int line);

/* A repeatable stream of random numbers. `state` starts as the seed. */
uint64_t random_bits(uint64_t *state);

/* Uniform in [-1, 1). */
float random_float(uint64_t *state);

#endif
