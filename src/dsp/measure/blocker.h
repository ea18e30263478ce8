/* Turns frames that come in parts of any length into blocks at fixed places, so that what is
 * computed from them does not depend on the parts. Only frames near a part's ends are copied.
 *
 * A run is a series of parts, each of which starts where the one before stopped. Its blocks start
 * at its first frame and every `step` frames after that. */
#ifndef PLAIT_DSP_MEASURE_BLOCKER_H
#define PLAIT_DSP_MEASURE_BLOCKER_H

#include <plait/stream.h>

#include "dsp/frames.h"

typedef struct plait_blocker plait_blocker;

/* Gets exactly the frames of `count` blocks. A count of 0 ends a run, with the frames from where
 * its next block would start; that call is left out if there are none. */
typedef plait_status plait_block_taker(plait_blocker *blocker, plait_stream *stream,
                                       plait_frames frames, int64_t count);

/* The first member of its owner's struct. The owner sets the first four fields. */
struct plait_blocker {
    plait_block_taker *take;
    int64_t length, step; /* the step is no more than the length */
    int64_t most;         /* blocks for one call of `take` */
    plait_frames held;
    plait_buffer *spare;
};

/* The device memory that it holds, for blocks of this length. */
int64_t plait_blocker_bytes(int64_t length, plait_columns columns);

plait_status plait_blocker_make(plait_blocker *blocker, plait_device *device,
                                plait_columns columns);
void plait_blocker_release(plait_blocker *blocker);

/* A part that does not continue the run ends it, and starts another. */
plait_status plait_blocker_add(plait_blocker *blocker, plait_stream *stream, plait_frames part);
plait_status plait_blocker_end_run(plait_blocker *blocker, plait_stream *stream);

#endif
