/* Streams, as the rest of the runtime sees them. */
#ifndef PLAIT_RUNTIME_STREAM_H
#define PLAIT_RUNTIME_STREAM_H

#include "runtime/buffer.h"

struct plait_stream {
    plait_device *device;
    plait_lane *lane;
    void *queue;           /* the lane's */
    _Atomic(void *) blas;  /* a handle of its own, once it has needed one */
    plait_monitor monitor; /* is held while a GPU's handle is in use */
    atomic_bool failed;    /* while it is set, the error does not change */
    plait_error error;     /* its first failure */
};

/* Make and end a stream that holds no reference to its device. */
plait_status plait_stream_open(plait_device *device, plait_stream **stream);
void plait_stream_close(plait_stream *stream);

/* Queues a copy between spans that have been checked, and have as many bytes. */
plait_status plait_stream_copy_bytes(plait_stream *stream, plait_span to, plait_span from);

/* Queues the zeroing of a span that has been checked. */
plait_status plait_stream_zero(plait_stream *stream, plait_span span);

/* Makes the failure of a back end's call stick to the stream, unless that is the default one, and
 * returns the stream's status. */
plait_status plait_stream_note(plait_stream *stream, plait_status status);

/* Work on a span that has been checked is queued between these two, which order it with other
 * streams' work. The first returns the stream's status. */
plait_status plait_stream_order(plait_stream *stream, plait_span span, plait_access access);
void plait_stream_used(plait_stream *stream, plait_span span, plait_access access);

#endif
