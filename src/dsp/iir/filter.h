/* A recursive (IIR) filter as an operator: SciPy's sosfiltfilt or, if causal, sosfilt.
 *
 * A recursion is serial, so the filter is computed in block state-space form. Time is cut into
 * blocks of a fixed length, counted from the start of the segment, and there are three steps:
 *
 *     1. Pre-pass: a matrix product reduces each block to the state it would leave from rest.
 *     2. Scan: a block's starting state is a weighted sum of those of the blocks before it.
 *     3. Filter: the recursion runs over every block in parallel, each from its starting state.
 *
 * Step 2 is a parallel scan, truncated at the filter's `reach`: the number of blocks over which its
 * response decays below float32's resolution. Each starting state is therefore the same fixed sum
 * wherever a run begins, and any range can be computed alone with the same bytes.
 *
 * design.h makes the coefficients, cascade.h states the recursion, tables.h makes the matrices,
 * schedule.h decides which blocks each step covers, and step.c launches the three steps. */
#ifndef PLAIT_DSP_IIR_FILTER_H
#define PLAIT_DSP_IIR_FILTER_H

#include "dsp/iir/cascade.h"
#include "dsp/operator.h"
#include "dsp/stage.h"

typedef enum plait_filter_mode {
    PLAIT_FILTER_ZERO_PHASE,
    PLAIT_FILTER_FROM_STEADY, /* causal, as if the first sample had always been the input */
    PLAIT_FILTER_FROM_REST    /* causal, as if the input had been zero before it */
} plait_filter_mode;

/* Creates the operator with no precision check. A causal one starts from rest. */
plait_status plait_filter_from_cascade(const plait_cascade *cascade, bool causal,
                                       const plait_signal *input, plait_operator **created);

/* Creates the operator for a design. If float32 computes the design less accurately than usual, the
 * operator carries a warning; if far less, this fails. */
plait_status plait_filter_create(const plait_design *design, plait_filter_mode mode,
                                 const plait_signal *input, plait_operator **created);

/* The stages that are recursive filters. */
extern const plait_stage_row plait_lowpass_stage, plait_highpass_stage, plait_bandpass_stage,
    plait_bandstop_stage, plait_notch_stage, plait_sos_stage;

#endif
