/* A recursive filter as an operator: SciPy's sosfiltfilt or, if causal, sosfilt from rest.
 *
 * Each block of the grid is filtered on its own, from states that are fixed sums over the blocks
 * within reach. Any range can therefore be computed alone, and gives the same bytes. */
#ifndef PLAIT_DSP_IIR_FILTER_H
#define PLAIT_DSP_IIR_FILTER_H

#include "dsp/iir/cascade.h"
#include "dsp/operator.h"

plait_status plait_filter_from_cascade(const plait_cascade *cascade, bool causal,
                                       const plait_signal *input, plait_operator **created);

/* Refuses, or warns of, a design that float32 cannot follow. */
plait_status plait_filter_create(const plait_design *design, bool causal, const plait_signal *input,
                                 plait_operator **created);

#endif
