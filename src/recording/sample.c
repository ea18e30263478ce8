#include "recording/sample.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Defines load_NAME and store_NAME. `narrowed` makes a `type` of the double `value`. */
#define DEFINE_LOOPS(name, type, narrowed)                                                         \
    static void load_##name(const unsigned char *restrict stored, double *restrict values,         \
                            size_t count) {                                                        \
        for (size_t i = 0; i < count; i++) {                                                       \
            type sample;                                                                           \
            memcpy(&sample, stored + i * sizeof sample, sizeof sample);                            \
            values[i] = (double)sample;                                                            \
        }                                                                                          \
    }                                                                                              \
    static void store_##name(unsigned char *restrict stored, const double *restrict values,        \
                             size_t count) {                                                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            double value = values[i];                                                              \
            type sample = (narrowed);                                                              \
            memcpy(stored + i * sizeof sample, &sample, sizeof sample);                            \
        }                                                                                          \
    }

DEFINE_LOOPS(int8, int8_t, (int8_t)value)
DEFINE_LOOPS(uint8, uint8_t, (uint8_t)value)
DEFINE_LOOPS(int16, int16_t, (int16_t)value)
DEFINE_LOOPS(uint16, uint16_t, (uint16_t)value)
DEFINE_LOOPS(int32, int32_t, (int32_t)value)
DEFINE_LOOPS(uint32, uint32_t, (uint32_t)value)
/* The nearest double to the largest 64-bit integer is one beyond it. */
DEFINE_LOOPS(int64, int64_t, value < 0x1p63 ? (int64_t)value : INT64_MAX)
DEFINE_LOOPS(uint64, uint64_t, value < 0x1p64 ? (uint64_t)value : UINT64_MAX)
DEFINE_LOOPS(float32, float, (float)value)
DEFINE_LOOPS(float64, double, value)

static void load_int24(const unsigned char *restrict stored, double *restrict values,
                       size_t count) {
    for (size_t i = 0; i < count; i++, stored += 3)
        values[i] = ((stored[0] | stored[1] << 8 | stored[2] << 16) ^ 0x800000) - 0x800000;
}

static void store_int24(unsigned char *restrict stored, const double *restrict values,
                        size_t count) {
    for (size_t i = 0; i < count; i++) {
        int32_t sample = (int32_t)values[i];
        memcpy(stored + 3 * i, &sample, 3);
    }
}

static const struct {
    void (*load)(const unsigned char *restrict stored, double *restrict values, size_t count);
    void (*store)(unsigned char *restrict stored, const double *restrict values, size_t count);
    double least, most;
} types[] = {
    [PLAIT_INT8] = {load_int8, store_int8, INT8_MIN, INT8_MAX},
    [PLAIT_UINT8] = {load_uint8, store_uint8, 0, UINT8_MAX},
    [PLAIT_INT16] = {load_int16, store_int16, INT16_MIN, INT16_MAX},
    [PLAIT_UINT16] = {load_uint16, store_uint16, 0, UINT16_MAX},
    [PLAIT_INT24] = {load_int24, store_int24, -0x800000, 0x7FFFFF},
    [PLAIT_INT32] = {load_int32, store_int32, INT32_MIN, INT32_MAX},
    [PLAIT_UINT32] = {load_uint32, store_uint32, 0, UINT32_MAX},
    [PLAIT_INT64] = {load_int64, store_int64, -0x1p63, 0x1p63},
    [PLAIT_UINT64] = {load_uint64, store_uint64, 0, 0x1p64},
    [PLAIT_FLOAT32] = {load_float32, store_float32, -FLT_MAX, FLT_MAX},
    [PLAIT_FLOAT64] = {load_float64, store_float64, -DBL_MAX, DBL_MAX},
};

void plait_samples_load(plait_dtype dtype, const void *stored, double *values, size_t count) {
    types[dtype].load(stored, values, count);
}

void plait_samples_store(plait_dtype dtype, void *stored, const double *values, size_t count) {
    types[dtype].store(stored, values, count);
}

/* Like rint, but it vectorises on the baseline instruction set. From 2^52 up, every double is an
 * integer. */
static double round_to_even(double value) {
    double magic = copysign(fabs(value) < 0x1p52 ? 0x1p52 : 0, value);
    return value + magic - magic;
}

/* A fast check that nothing needs clamping, which is the usual case. */
static bool are_within(const double *values, size_t count, double least, double most) {
    typedef double pair __attribute__((vector_size(2 * sizeof(double))));
    typedef int32_t mask __attribute__((vector_size(sizeof(pair))));
    mask outside = {0};
    for (size_t i = 0; i + 1 < count; i += 2) {
        pair two = {values[i], values[i + 1]};
        outside |= (mask)(two < least) | (mask)(two > most);
    }
    bool last = count % 2 == 0 || (values[count - 1] >= least && values[count - 1] <= most);
    return last && !(outside[0] | outside[2]);
}

int64_t plait_samples_fit(plait_dtype dtype, double *values, size_t count) {
    bool whole = !plait_dtype_is_float(dtype);
    for (size_t i = 0; whole && i < count; i++)
        values[i] = round_to_even(values[i]);
    double least = types[dtype].least, most = types[dtype].most;
    double beyond = whole ? most + 1 : nextafter(most, INFINITY);
    if (are_within(values, count, least, nextafter(beyond, 0)))
        return 0;
    int64_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] < least || values[i] >= beyond) {
            values[i] = values[i] < least ? least : most;
            clipped++;
        }
    }
    return clipped;
}
