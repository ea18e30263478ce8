/* A zero-phase filter across channels, as a matrix. */
#ifndef PLAIT_DSP_DESTRIPE_ACROSS_H
#define PLAIT_DSP_DESTRIPE_ACROSS_H

#include "dsp/iir/design.h"
#include "dsp/signal.h"

/* Fills `weights`, of `width` x `pitch` zeros, so that frames x weights is sosfiltfilt along each
 * shank in depth order, after up to `mirrored` channels are reflected at each end. Columns that are
 * `skipped` or not spatial come through as they are. */
plait_status plait_filter_across(const plait_signal *signal, const plait_design *design,
                                 int mirrored, const bool *skipped, float *weights);

#endif
