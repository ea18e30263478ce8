/* Stored numbers of any type, to and from doubles. They need no alignment. */
#ifndef PLAIT_RECORDING_SAMPLE_H
#define PLAIT_RECORDING_SAMPLE_H

#include <plait/dtype.h>

/* Exact, but for 64-bit integers beyond 2^53. */
void plait_samples_load(plait_dtype dtype, const void *stored, double *values, size_t count);

/* Rounds `values` half to even and clamps them to the type's range, in place. None may be NaN.
 * Returns how many were clamped. */
int64_t plait_samples_fit(plait_dtype dtype, double *values, size_t count);

/* Values for an integer type must have passed through plait_samples_fit. */
void plait_samples_store(plait_dtype dtype, void *stored, const double *values, size_t count);

#endif
