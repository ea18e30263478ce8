/* Streams, which are ordered queues of work on a device, and events, which order two streams.
 *
 * A call that queues work may return before it is done; a failure of that work sticks to the
 * stream, and every later wait returns it. A stream of the CPU target does its work within the
 * call. Threads may share a stream.
 *
 * Work on the same values runs in the order of the calls that queued it, whatever their streams,
 * unless both only read. To ensure that, the later stream waits for all that the earlier has queued
 * by then. An event can name an earlier point, and no wait is added where an event has already
 * ordered the two. */
#ifndef PLAIT_STREAM_H
#define PLAIT_STREAM_H

#include <plait/buffer.h>

typedef struct plait_stream plait_stream;

PLAIT_API plait_status plait_stream_create(plait_device *device, plait_stream **stream);

/* The device's default stream, which lasts as long as the device. Releasing it does nothing.
 * As it cannot be replaced, a failure does not stick to it: the call that meets one returns it. */
PLAIT_API plait_stream *plait_device_stream(plait_device *device);

/* Blocks until the stream's work is done. */
PLAIT_API void plait_stream_release(plait_stream *stream);

PLAIT_API plait_device *plait_stream_device(const plait_stream *stream);

/* The CUstream, hipStream_t or cl_command_queue, on which other libraries may queue work in order
 * with Plait's; NULL on the CPU and WebGPU. It stays the stream's own. */
PLAIT_API void *plait_stream_native(const plait_stream *stream);

/* Blocks until the stream's work is done. */
PLAIT_API plait_status plait_stream_wait(plait_stream *stream);

/* Queues a copy between spans of the stream's device, of either placement. They have the same
 * type and count, and do not overlap. */
PLAIT_API plait_status plait_stream_copy(plait_stream *stream, plait_span to, plait_span from);

/* Copies from or to the caller's own memory, after the stream's earlier work. Both block until
 * the copy is done. */
PLAIT_API plait_status plait_stream_write(plait_stream *stream, plait_span to, const void *from);
PLAIT_API plait_status plait_stream_read(plait_stream *stream, void *to, plait_span from);

/* Calls `task` once for each index below `count`, in any order, on the threads of a CPU device,
 * and blocks until all have returned. Tasks run with rounding to nearest and subnormals flushed,
 * whatever the caller's floating-point mode. Other targets return PLAIT_ERROR_UNSUPPORTED. */
PLAIT_API plait_status plait_stream_for_each(plait_stream *stream, int64_t count,
                                             void (*task)(void *context, int64_t index),
                                             void *context);

/* A point in a stream. One that was never recorded has already been reached. */
typedef struct plait_event plait_event;

PLAIT_API plait_status plait_event_create(plait_device *device, plait_event **event);
PLAIT_API void plait_event_release(plait_event *event);

/* Moves the event to the end of the work queued so far. Earlier waits for it are not affected. */
PLAIT_API plait_status plait_event_record(plait_event *event, plait_stream *stream);

/* Blocks until the event is reached. */
PLAIT_API plait_status plait_event_wait(plait_event *event);

/* Makes the stream's later work start after the event, without blocking. */
PLAIT_API plait_status plait_stream_follow(plait_stream *stream, plait_event *event);

#endif
