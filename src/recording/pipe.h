/* Standard input as a recording of unknown length.
 *
 * A ring buffer keeps the first frames permanently, and a window of the latest ones. Only those can
 * be read. The caller moves the window with plait_pipe_advance, never during a read. */
#ifndef PLAIT_RECORDING_PIPE_H
#define PLAIT_RECORDING_PIPE_H

#include <plait/observer.h>
#include <plait/recording.h>

typedef struct plait_pipe plait_pipe;

/* `header_bytes` are skipped before the first frame. plait_recording_traits gives the pipe. */
plait_status plait_pipe_open(const plait_description *description, int64_t header_bytes,
                             plait_recording **recording);

/* The size of a frame in the pipe, with every channel, even if the recording is a view of fewer. */
int64_t plait_pipe_frame_bytes(const plait_pipe *pipe);

/* Allocates room for `head` first frames and `window` latest ones; it never shrinks. Fails once a
 * frame has been read. */
plait_status plait_pipe_reserve(plait_pipe *pipe, int64_t head, int64_t window);

/* Frees that room, unless a frame has been read. */
void plait_pipe_unreserve(plait_pipe *pipe);

/* Reads standard input up to frame `stop`, or to its end. `*length` is PLAIT_UNKNOWN_FRAMES until
 * the end is reached. */
plait_status plait_pipe_advance(plait_pipe *pipe, int64_t stop, plait_observer observer,
                                int64_t *length);

#endif
