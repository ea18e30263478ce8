/* What the benchmarks in C share. */
#ifndef PLAIT_BENCH_TIMING_H
#define PLAIT_BENCH_TIMING_H

#include <plait/status.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    LEAST_ROUNDS = 3,
    MOST_ROUNDS = 15
};

typedef struct rounds {
    double seconds[MOST_ROUNDS], total;
    int count;
} rounds;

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

/* Ends a round, and says whether to run another: they go on for 0.4 s, within the bounds. */
static inline bool rounds_add(rounds *self, double started) {
    double seconds = now() - started;
    self->seconds[self->count++] = seconds;
    self->total += seconds;
    return self->count < (self->total < 0.4 ? MOST_ROUNDS : LEAST_ROUNDS);
}

static inline double rounds_median(rounds *self) {
    qsort(self->seconds, (size_t)self->count, sizeof *self->seconds, compare);
    return (self->seconds[(self->count - 1) / 2] + self->seconds[self->count / 2]) / 2;
}

#endif
