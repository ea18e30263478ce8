/* Standard input as a recording of unknown length.
 *
 * It holds its first frames for good, and a window of the latest. Only those can be read. The one
 * who reads moves the window, and never during a read. */
#ifndef PLAIT_RECORDING_PIPE_H
#define PLAIT_RECORDING_PIPE_H

#include <plait/observer.h>
#include <plait/recording.h>

typedef struct plait_pipe plait_pipe;

/* `header_bytes` are skipped before the first frame. plait_recording_traits gives the pipe. */
plait_status plait_pipe_open(const plait_description *description, int64_t header_bytes,
                             plait_recording **recording);

/* With every channel, even if the recording is a view of some. */
int64_t plait_pipe_frame_bytes(const plait_pipe *pipe);

/* Allocates for that many frames of each part, or for more if it already had. It fails once a frame
 * has been taken in. */
plait_status plait_pipe_reserve(plait_pipe *pipe, int64_t head, int64_t window);

/* Undoes that, unless a frame has been read. */
void plait_pipe_unreserve(plait_pipe *pipe);

/* Takes in the frames before `stop`, or as many as there are. `*length` is PLAIT_UNKNOWN_FRAMES
 * until the end has been met. */
plait_status plait_pipe_advance(plait_pipe *pipe, int64_t stop, plait_observer observer,
                                int64_t *length);

#endif
