/* A zero-phase filter across channels, as a matrix. */
#ifndef PLAIT_DSP_DESTRIPE_ACROSS_H
#define PLAIT_DSP_DESTRIPE_ACROSS_H

#include "dsp/iir/design.h"
#include "dsp/signal.h"

typedef struct plait_across {
    plait_design design;
    int mirrored;          /* the most channels that are reflected at each end of a shank */
    int cleared;           /* columns after the spatial ones that become zero */
    bool filters_isolated; /* also a column that is alone on its shank, which gives zeros */
} plait_across;

/* Fills `weights`, of `width` x `pitch` zeros, so that frames x weights is sosfiltfilt along each
 * shank in depth order. Other columns, and those that are `skipped`, come through as they are. */
plait_status plait_filter_across(const plait_signal *signal, const plait_across *filter,
                                 const bool *skipped, float *weights);

#endif
