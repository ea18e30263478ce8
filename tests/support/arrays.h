/* What the tests of arrays share. */
#ifndef PLAIT_TESTS_ARRAYS_H
#define PLAIT_TESTS_ARRAYS_H

#include "support/devices.h"

#include <plait/plait.h>

/* An array of int32 that holds 0, 1, 2 and so on. */
plait_array *make_ramp(plait_device *device, plait_shape shape);

/* Whether an array of int32 holds `first`, and then each next number. */
bool holds_ramp(const plait_array *array, int32_t first);

/* Queues x = 3 * x + amount, wrapping, for each 32-bit word in a span. */
plait_status stir(plait_stream *stream, plait_span span, int32_t amount);

/* Of the device in a test's state. */
plait_target target_of(void **state);

#endif
