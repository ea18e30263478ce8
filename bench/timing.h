/* What the benchmarks in C share. */
#ifndef PLAIT_BENCH_TIMING_H
#define PLAIT_BENCH_TIMING_H

#include <plait/status.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    REPEATS = 15
};

static inline _Noreturn void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static inline void check(plait_status status) {
    if (status != PLAIT_OK)
        fail(plait_last_error());
}

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of REPEATS times, which it sorts. */
static inline double median(double *seconds) {
    qsort(seconds, REPEATS, sizeof *seconds, compare);
    return seconds[REPEATS / 2];
}

#endif
