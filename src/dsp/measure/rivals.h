/* Keeps, of peaks that are near each other in time and space, the one that stands out most. The
 * radius in plait/detect.h states the rule. */
#ifndef PLAIT_DSP_MEASURE_RIVALS_H
#define PLAIT_DSP_MEASURE_RIVALS_H

#include "dsp/measure/peaks.h"

/* The owner sets the first five fields, and leaves the rest zero. */
typedef struct plait_rivals {
    const plait_description *description;
    const plait_detect_options *options; /* with levels and an exclusion */
    const double *centres;               /* from which the levels count */
    plait_peak_taker *taker;             /* of the winners */
    void *context;

    plait_detection *held, *winners;
    int64_t count, capacity, judged;
} plait_rivals;

/* Its context is the plait_rivals. */
plait_peak_taker plait_rivals_take;

void plait_rivals_release(plait_rivals *rivals);

#endif
