/* Launching sweep_vector.h's routine, on frames of either arrangement.
 *
 * Packed frames are dealt, with a block for each stretch. The blocks that are left over are padded.
 */
#ifndef PLAIT_DSP_IIR_SWEEP_H
#define PLAIT_DSP_IIR_SWEEP_H

#include "dsp/frames.h"
#include "dsp/iir/sweep_vector.h"
#include "dsp/routine.h"

typedef struct plait_sweep {
    const plait_routine *routine;
    plait_sweep_shape shape; /* but for what the frames say */
    plait_span starts, anchor;
    plait_span scratch;       /* for packed frames only */
    plait_span left, entered; /* as sweep_vector.h has them, with the pitch of padded frames */
} plait_sweep;

/* The scratch for so many blocks, each with so many rows of states. */
int64_t plait_sweep_scratch_values(int64_t blocks, int rows);

/* The frames start with a block. The states have their pitch. */
plait_status plait_sweep_run(plait_sweep sweep, plait_stream *stream, plait_frames frames);

/* A causal sweep on the CPU that can be taken up again at frame `mark`, which lies within the first
 * block. `bookmark` has room for the states twice. Its first half gets those at the mark; unless
 * the frames start with the block, it has those at their start. */
plait_status plait_sweep_run_marked(plait_sweep sweep, plait_stream *stream, plait_frames frames,
                                    int64_t mark, plait_span bookmark);

#endif
