/* Arrays, as the rest of the runtime sees them. */
#ifndef PLAIT_RUNTIME_ARRAY_ARRAY_H
#define PLAIT_RUNTIME_ARRAY_ARRAY_H

#include <plait/array.h>

#include "runtime/buffer.h"

struct plait_array {
    atomic_int references;
    bool embedded;   /* in the caller's storage */
    plait_span span; /* with a reference to its buffer */
    plait_shape shape;
};

/* Checks that values of a type can lie in a shape, and counts them. */
plait_status plait_shape_check(plait_shape shape, plait_dtype dtype, int64_t *count);

/* Whether the CPU can use values of a type at an address. C aligns a complex one as its parts. */
bool plait_is_aligned_on_cpu(const void *values, plait_dtype dtype);

/* Gives a reference to `given`, or to the CPU's default device if that is NULL. */
plait_status plait_device_or_cpu(plait_device *given, plait_device **device);

/* Makes an array of lent memory, which it starts `first` values into. On failure the loan is not
 * ended. */
plait_status plait_array_borrow(plait_device *device, plait_dtype dtype, plait_shape shape,
                                plait_loan loan, int64_t first, plait_array **array);

/* Returns `status`. If that is a failure, it first releases `*array` and sets it to NULL. */
plait_status plait_array_keep_if_ok(plait_status status, plait_array **array);

#endif
