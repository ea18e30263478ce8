/* A re-chunker: turns frames that arrive in parts of any length into blocks at fixed positions, so
 * that results do not depend on the parts. Only frames near a part's ends are copied.
 *
 * A run is a series of parts, each of which starts where the one before stopped. Its blocks start
 * at its first frame and every `step` frames after that. */
#ifndef PLAIT_DSP_MEASURE_RECHUNKER_H
#define PLAIT_DSP_MEASURE_RECHUNKER_H

#include <plait/stream.h>

#include "dsp/frames.h"

typedef struct plait_rechunker plait_rechunker;

/* Receives exactly the frames of `count` blocks. A count of 0 ends a run, with the leftover frames
 * from where the next block would start; that call is skipped if there are none. */
typedef plait_status plait_block_callback(plait_rechunker *rechunker, plait_stream *stream,
                                          plait_frames frames, int64_t count);

/* The first member of its owner's struct. The owner sets the first four fields. */
struct plait_rechunker {
    plait_block_callback *take;
    int64_t length, step; /* the step is no more than the length */
    int64_t most;         /* the most blocks in one call of `take` */
    plait_frames held;
    plait_buffer *spare;
};

/* The device memory that it holds, for blocks of this length. */
int64_t plait_rechunker_bytes(int64_t length, plait_columns columns);

plait_status plait_rechunker_make(plait_rechunker *rechunker, plait_device *device,
                                  plait_columns columns);
void plait_rechunker_release(plait_rechunker *rechunker);

/* A part that does not continue the run ends it, and starts another. */
plait_status plait_rechunker_add(plait_rechunker *rechunker, plait_stream *stream,
                                 plait_frames part);
plait_status plait_rechunker_end_run(plait_rechunker *rechunker, plait_stream *stream);

#endif
