/* The internal definition of plait_array. */
#ifndef PLAIT_RUNTIME_ARRAY_ARRAY_H
#define PLAIT_RUNTIME_ARRAY_ARRAY_H

#include <plait/array.h>

#include "runtime/buffer.h"

struct plait_array {
    atomic_int references;
    bool embedded;   /* lies in the caller's storage, so is never freed */
    plait_span span; /* holds a reference to its buffer */
    plait_shape shape;
};

/* Checks that a shape is valid and that its size in bytes fits int64_t, and counts its values. */
plait_status plait_shape_check(plait_shape shape, plait_dtype dtype, int64_t *count);

/* Whether an address is aligned for the type on the CPU. C aligns a complex type as its parts. */
bool plait_is_aligned_on_cpu(const void *values, plait_dtype dtype);

/* Gives a reference to `given`, or to the CPU's default device if that is NULL. */
plait_status plait_device_or_cpu(plait_device *given, plait_device **device);

/* Makes an array over borrowed memory, starting `first` values into it. On failure the loan's `end`
 * is not called. */
plait_status plait_array_borrow(plait_device *device, plait_dtype dtype, plait_shape shape,
                                plait_loan loan, int64_t first, plait_array **array);

/* Returns `status`. If that is a failure, it first releases `*array` and sets it to NULL. */
plait_status plait_array_keep_if_ok(plait_status status, plait_array **array);

#endif
