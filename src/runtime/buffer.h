/* Buffers, as the rest of the runtime sees them. */
#ifndef PLAIT_RUNTIME_BUFFER_H
#define PLAIT_RUNTIME_BUFFER_H

#include "runtime/device.h"

/* One allocation, or several where the device's limit on one is lower than the buffer's size. */
struct plait_buffer {
    plait_device *device;
    plait_dtype dtype;
    int64_t count;
    size_t piece_bytes; /* of each but the last; no value straddles two */
    size_t piece_count;
    plait_memory pieces[];
};

/* Checks that a span lies within a buffer of `device`. `role` names it in the message. */
plait_status plait_span_check(plait_span span, const plait_device *device, const char *role);

size_t plait_span_bytes(plait_span span);
bool plait_spans_overlap(plait_span a, plait_span b);

/* The part of a span that starts `skip` bytes into it, and ends where the span or its piece does.
 */
plait_region plait_span_region(plait_span span, size_t skip);

#endif
