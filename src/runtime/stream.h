/* Streams, as the rest of the runtime sees them. */
#ifndef PLAIT_RUNTIME_STREAM_H
#define PLAIT_RUNTIME_STREAM_H

#include "runtime/device.h"

struct plait_stream {
    plait_device *device;
    void *queue;
    void *blas;         /* a handle of its own, once it has needed one */
    plait_stream *next; /* of the same device */
    plait_error error;  /* its first failure */
};

/* Make and end a stream that holds no reference to its device. */
plait_status plait_stream_open(plait_device *device, plait_stream **stream);
void plait_stream_close(plait_stream *stream);

/* Queues the zeroing of a span that has been checked. */
plait_status plait_stream_zero(plait_stream *stream, plait_span span);

/* Makes the failure of a back end's call stick to the stream, and returns the stream's status. */
plait_status plait_stream_note(plait_stream *stream, plait_status status);

/* Blocks until all the work queued on a device so far is done or has failed, so that what it used
 * can be freed. The thread's message is kept, since a caller may be cleaning up after a failure. */
void plait_device_drain(plait_device *device);

#endif
