/* What the tests of operations share. */
#ifndef PLAIT_TESTS_ARRAYS_H
#define PLAIT_TESTS_ARRAYS_H

#include "support/devices.h"

#include "base/integer.h"

#include <plait/operations.h>

#include <complex.h>

/* Holds any value of any type exactly, wherever long double has 64 bits of fraction or more. */
typedef long double complex number;

/* Each kernel takes a GPU's compiler a while, so only the CPU runs every case, unless
 * PLAIT_TEST_THOROUGH is set. The others run those that are marked as usual, but for PoCL, whose
 * compiler is the slowest by far. */
bool runs(const test_device *on, bool usual);

/* Skips the test if the device does not run such cases. */
void need(const test_device *on, bool usual);

/* False for a type with parts of 64 bits on WebGPU. */
bool computes_in(const test_device *on, plait_dtype dtype);

/* The values are converted as C does, and must be in range. */
plait_array *make_array(plait_device *device, plait_dtype dtype, plait_shape shape,
                        const number *values);

/* Values of any size and sign that the type has, but at most `limit`, and whole if `whole`. */
plait_array *make_random(plait_device *device, plait_dtype dtype, plait_shape shape, double limit,
                         bool whole, uint64_t seed);

/* Every byte is 0x55. */
plait_array *make_poisoned(plait_device *device, plait_dtype dtype, plait_shape shape);

/* The same array on the CPU. */
plait_array *on_cpu(const plait_array *array);

/* The caller frees them. */
number *read_numbers(const plait_array *array);

/* `value`, rounded to the type. */
number nearest(plait_dtype dtype, number value);

/* Compares each part exactly, and takes any NaN for any other. */
void assert_number(number got, number expected, const char *label, int64_t index);
void assert_same_bytes(const plait_array *a, const plait_array *b);

#define release_arrays(...)                                                                        \
    release_each((plait_array *[]){__VA_ARGS__}, PLAIT_COUNT(((plait_array *[]){__VA_ARGS__})))
void release_each(plait_array *const *arrays, size_t count);

#endif
