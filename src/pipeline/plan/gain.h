/* Checking that an integer type and its gains preserve a signal, and choosing gains that do. */
#ifndef PLAIT_PIPELINE_PLAN_GAIN_H
#define PLAIT_PIPELINE_PLAN_GAIN_H

#include "pipeline/plan/levels.h"

/* The precision that stored values must keep. Flat channels are exempt from `counts`. */
typedef struct plait_resolution {
    double counts;   /* the least standard deviation, in steps of the gain */
    bool of_median;  /* only the median channel needs that, not every one */
    double headroom; /* how many times a channel's swing about its mean must fit; 0: it may clip */
} plait_resolution;

/* Rounding has an RMS of 1 / sqrt(12) count, which is under 1% of this. */
#define PLAIT_FINE_COUNTS 30.0

/* `stored` has an integer type. */
bool plait_gains_suffice(const plait_description *stored, const plait_levels *levels,
                         plait_resolution needed);

/* Multiplies the gains by the largest power of two that resolves every channel finely, which leaves
 * the most room for peaks that were not seen. Not clipping comes first where the two conflict. The
 * factor is common to all channels if one serves them all or `keep_common` is set; otherwise each
 * channel gets its own, and an offset at its mean. */
plait_status plait_gains_fit(plait_description *stored, const plait_levels *levels,
                             bool keep_common);

#endif
