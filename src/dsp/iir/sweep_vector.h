/* Running the sections over blocks, in place, from states that are already known.
 *
 * The anchor is taken off each sample, and the sections run forward from `start` and, for zero
 * phase, backward from `back_start`. The very last section's `base` is -(anchor x gain), which puts
 * the anchor back. cascade.h states a section's arithmetic. */
#ifndef PLAIT_DSP_IIR_SWEEP_VECTOR_H
#define PLAIT_DSP_IIR_SWEEP_VECTOR_H

#include "dsp/iir/cascade.h"
#include "dsp/iir/project_vector.h"

/* `Shape` in sweep.plk. */
typedef struct plait_sweep_shape {
    plait_block_ring starts;
    int32_t frames, block, width, pitch;
    int32_t count, passes;
    float gain; /* of all the passes, at 0 Hz */
    plait_section sections[PLAIT_MAX_SECTIONS];
} plait_sweep_shape;

/* The spans of a call. The last two are optional, and only for the vector code on one block of a
 * causal filter. They have rows for each section's `band` and `rise`. */
enum {
    PLAIT_SWEEP_SIGNAL,
    PLAIT_SWEEP_STARTS,
    PLAIT_SWEEP_ANCHOR,
    PLAIT_SWEEP_LEFT,   /* gets those after the last frame */
    PLAIT_SWEEP_ENTERED /* has those before the first, which then lies within the block */
};

PLAIT_VECTOR_DECLARE(plait_sweep_panel);

#endif
