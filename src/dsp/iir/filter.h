/* A recursive filter as an operator: SciPy's sosfiltfilt or, if causal, sosfilt.
 *
 * Each block of the grid is filtered on its own, from states that are fixed sums over the blocks
 * within reach. Any range can therefore be computed alone, and gives the same bytes. */
#ifndef PLAIT_DSP_IIR_FILTER_H
#define PLAIT_DSP_IIR_FILTER_H

#include "dsp/iir/cascade.h"
#include "dsp/operator.h"

typedef enum plait_filter_mode {
    PLAIT_FILTER_ZERO_PHASE,
    PLAIT_FILTER_FROM_STEADY, /* causal, as if the first sample had always been the input */
    PLAIT_FILTER_FROM_REST    /* causal, as if zeros had */
} plait_filter_mode;

/* If causal, it starts from rest. */
plait_status plait_filter_from_cascade(const plait_cascade *cascade, bool causal,
                                       const plait_signal *input, plait_operator **created);

/* Refuses, or warns of, a design that float32 cannot follow. */
plait_status plait_filter_create(const plait_design *design, plait_filter_mode mode,
                                 const plait_signal *input, plait_operator **created);

#endif
