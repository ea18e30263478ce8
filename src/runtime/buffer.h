/* Buffers, as the rest of the runtime sees them. */
#ifndef PLAIT_RUNTIME_BUFFER_H
#define PLAIT_RUNTIME_BUFFER_H

#include <plait/native.h>

#include "runtime/device.h"

/* Memory that is someone else's, and how to tell them that it is no longer in use. */
typedef struct plait_loan {
    plait_memory memory;
    bool read_only;
    void (*end)(void *context); /* may be NULL */
    void *context;
    plait_ledger ledger;
} plait_loan;

/* Its memory is an allocation, or else a loan. */
struct plait_buffer {
    atomic_int references;
    plait_device *device;
    plait_dtype dtype;
    size_t value_bytes;
    int64_t count;
    size_t piece_bytes; /* of each but the last */
    size_t piece_count;
    const plait_memory *pieces;
    plait_ledger *ledger;
    plait_allocation *allocation;
    plait_loan loan;
    bool embedded; /* this struct is not the buffer's to free */
};

/* Makes a buffer of lent memory. On failure the loan is not ended. */
plait_status plait_buffer_borrow(plait_device *device, plait_dtype dtype, int64_t count,
                                 plait_loan loan, plait_buffer **buffer);

/* Likewise, in the caller's struct. */
void plait_buffer_embed(plait_buffer *buffer, plait_device *device, plait_dtype dtype,
                        int64_t count, plait_loan loan);

/* Checks that a span lies within a buffer of `device`. `role` names it in the message. */
plait_status plait_span_check(plait_span span, const plait_device *device, const char *role);

/* Fails if the span may only be read. */
plait_status plait_span_check_writable(plait_span span, const char *role);

/* For memory that another library is about to use unseen. `consumer_stream` is as in dlpack.h. */
plait_status plait_span_hand_out(plait_span span, intptr_t consumer_stream);

static inline size_t plait_span_bytes(plait_span span) {
    return (size_t)span.count * span.buffer->value_bytes;
}

static inline plait_use plait_span_use(plait_span span, plait_access access) {
    size_t start = (size_t)span.first * span.buffer->value_bytes;
    return (plait_use){start, start + plait_span_bytes(span), access != PLAIT_READS};
}

bool plait_spans_overlap(plait_span a, plait_span b);

/* For spans of one device: sets `*gap` to the bytes from the start of `a` to that of
 * `b`, if they may be the same memory. Two buffers may be, if one is a loan. */
bool plait_spans_find_gap(plait_span a, plait_span b, int64_t *gap);

/* The part of a span from `skip` bytes into it, up to the end of the span or of its piece. */
plait_region plait_span_region(plait_span span, size_t skip);

#endif
