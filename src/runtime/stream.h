/* The internal definition of plait_stream. */
#ifndef PLAIT_RUNTIME_STREAM_H
#define PLAIT_RUNTIME_STREAM_H

#include "runtime/buffer.h"

struct plait_stream {
    plait_device *device;
    plait_timeline *timeline;
    void *queue;           /* the timeline's queue */
    _Atomic(void *) blas;  /* its own BLAS handle, opened on first use */
    plait_monitor monitor; /* held while `blas` is in use on a GPU */
    atomic_bool failed;    /* while this is set, `error` does not change */
    plait_error error;     /* its first failure */
};

/* Create and destroy a stream that holds no reference to its device, as the default stream must. */
plait_status plait_stream_open(plait_device *device, plait_stream **stream);
void plait_stream_close(plait_stream *stream);

/* Queues a copy between checked spans of the same size in bytes, whatever their types. */
plait_status plait_stream_copy_bytes(plait_stream *stream, plait_span to, plait_span from);

/* Queues the zeroing of a span that has been checked. */
plait_status plait_stream_zero(plait_stream *stream, plait_span span);

/* Makes a failure stick to the stream, and returns the stream's first failure or PLAIT_OK. The
 * default stream keeps no failure: there it just returns `status`. */
plait_status plait_stream_keep_error(plait_stream *stream, plait_status status);

/* Call these before and after queuing work on a checked span, to order it with other streams' work.
 * The first returns the stream's status. */
plait_status plait_stream_await_hazards(plait_stream *stream, plait_span span, plait_access access);
void plait_stream_record_use(plait_stream *stream, plait_span span, plait_access access);

#endif
