/* The frames that a list of events covers. */
#ifndef PLAIT_DSP_BLANK_PERIODS_H
#define PLAIT_DSP_BLANK_PERIODS_H

#include "dsp/stage.h"

/* Ranges of a signal's frames, in order, with at least one frame between any two. One may span
 * several segments. */
typedef struct plait_periods {
    plait_range *at;
    int64_t count;
    int64_t longest; /* in frames */
    int64_t outside; /* how many events cover no frame */
} plait_periods;

typedef struct plait_period_settings {
    const plait_setting *events, *unit, *durations, *before, *after;
} plait_period_settings;

/* An event covers its nearest frame, those in its duration, and the margins around them. Gaps count
 * as time. The caller frees `periods->at`, also after a failure. */
plait_status plait_periods_make(plait_period_settings settings, const plait_signal *signal,
                                plait_periods *periods);

/* The indices of the periods that overlap some frames. */
plait_range plait_periods_find(const plait_periods *periods, plait_range frames);

#endif
