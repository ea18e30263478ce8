/* Work in which each block of each channel can be done alone, so that even one channel fills the
 * lanes and the threads. */
#ifndef PLAIT_DSP_SERIES_PIECES_H
#define PLAIT_DSP_SERIES_PIECES_H

#include "base/dispatch.h"
#include "dsp/series/series.h"

typedef struct plait_pieces {
    const char *activity;
    int64_t blocks;
    int64_t input_step, output_step; /* frames from one block to the next */
    int64_t scratch;                 /* vectors that a batch needs */
    double cost;                     /* roughly, a batch's arithmetic in vectors */
    const void *shape;               /* whatever else the routine needs to know */
} plait_pieces;

/* As many pieces as a vector has lanes. It is the context of the routine's task. */
typedef struct plait_batch {
    plait_lanes output, input;
    const void *shape;
    void *scratch;
} plait_batch;

/* `task` is the build for the call's instruction set. */
plait_status plait_pieces_run(const plait_series_call *call, const plait_pieces *pieces,
                              plait_task *task);

#endif
