/* Arithmetic on sizes and positions. */
#ifndef PLAIT_BASE_INTEGER_H
#define PLAIT_BASE_INTEGER_H

#include <stdbool.h>
#include <stdint.h>

#define PLAIT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t plait_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t plait_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t plait_clamp(int64_t value, int64_t low, int64_t high) {
    return plait_min(plait_max(value, low), high);
}

/* These three take a value that is not negative and a positive step. */
static inline int64_t plait_divide_up(int64_t value, int64_t step) {
    return value / step + (value % step != 0);
}

static inline int64_t plait_round_up(int64_t value, int64_t step) {
    return plait_divide_up(value, step) * step;
}

static inline int64_t plait_round_down(int64_t value, int64_t step) {
    return value - value % step;
}

/* These two return false on overflow. */
static inline bool plait_checked_add(int64_t a, int64_t b, int64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool plait_checked_multiply(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

#endif
