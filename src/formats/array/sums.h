/* Delta coding, which makes samples compress better, and its inverse. */
#ifndef PLAIT_FORMATS_ARRAY_SUMS_H
#define PLAIT_FORMATS_ARRAY_SUMS_H

#include <plait/dtype.h>

/* Sums in place, `along` each row or else down each column. The type is not int24, and `length` is
 * not 0. */
void plait_running_sums(plait_dtype dtype, void *data, int64_t rows, int64_t length, bool along);

/* Replaces each value but the first of its row by its difference from the one before, which wraps.
 * The type is an integer other than int24. */
void plait_take_differences(plait_dtype dtype, void *data, int64_t rows, int64_t length);

#endif
