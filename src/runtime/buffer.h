/* The internal definition of plait_buffer, and helpers for spans. */
#ifndef PLAIT_RUNTIME_BUFFER_H
#define PLAIT_RUNTIME_BUFFER_H

#include <plait/native.h>

#include "runtime/device.h"

/* Memory borrowed from another owner. `end` tells the owner that Plait has finished with it. */
typedef struct plait_loan {
    plait_memory memory;
    bool read_only;
    void (*end)(void *context); /* may be NULL */
    void *context;
    plait_hazards hazards;
} plait_loan;

/* A buffer's memory is `allocation`, or `loan` if that is NULL. */
struct plait_buffer {
    atomic_int references;
    plait_device *device;
    plait_dtype dtype;
    size_t value_bytes;
    int64_t count;
    size_t piece_bytes; /* size of every piece but the last */
    size_t piece_count;
    const plait_memory *pieces;
    plait_hazards *hazards;
    plait_allocation *allocation;
    plait_loan loan;
    bool embedded; /* lies in the caller's storage, so is never freed */
};

/* Makes a buffer over borrowed memory. On failure the loan's `end` is not called. */
plait_status plait_buffer_borrow(plait_device *device, plait_dtype dtype, int64_t count,
                                 plait_loan loan, plait_buffer **buffer);

/* plait_buffer_borrow into a struct that the caller provides, with no allocation. */
void plait_buffer_embed(plait_buffer *buffer, plait_device *device, plait_dtype dtype,
                        int64_t count, plait_loan loan);

/* Checks that a span lies within a buffer of `device`. `role` names it in the message. */
plait_status plait_span_check(plait_span span, const plait_device *device, const char *role);

/* Fails if the span may only be read. */
plait_status plait_span_check_writable(plait_span span, const char *role);

/* Prepares a span for use by another library: orders `consumer_stream` (see plait/dlpack.h) after
 * the pending work on it, and keeps its memory out of the allocator's cache. */
plait_status plait_span_export(plait_span span, intptr_t consumer_stream);

static inline size_t plait_span_bytes(plait_span span) {
    return (size_t)span.count * span.buffer->value_bytes;
}

static inline plait_use plait_span_use(plait_span span, plait_access access) {
    size_t start = (size_t)span.first * span.buffer->value_bytes;
    return (plait_use){start, start + plait_span_bytes(span), access != PLAIT_READS};
}

bool plait_spans_overlap(plait_span a, plait_span b);

/* Returns whether two spans of one device may share memory, and if so sets `*gap` to the bytes from
 * the start of `a` to that of `b`. Spans of different buffers can, if either buffer is borrowed. */
bool plait_spans_find_gap(plait_span a, plait_span b, int64_t *gap);

/* The part of a span from `skip` bytes into it, up to the end of the span or of its piece. */
plait_region plait_span_region(plait_span span, size_t skip);

#endif
