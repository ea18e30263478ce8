/* Pairing two trains of edges, and fitting a map of clocks to the pairs. */
#ifndef PLAIT_PIPELINE_ALIGN_PAIRING_H
#define PLAIT_PIPELINE_ALIGN_PAIRING_H

#include <plait/align.h>

#include "dsp/clock_map.h"

/* Times in seconds, in order. */
typedef struct plait_train {
    double *times;
    int64_t count;
} plait_train;

/* What is known beforehand: time t of the first train is about time
 * (from_origin + t) x slope - to_origin of the second, where the slope comes from the pulses. */
typedef struct plait_prior {
    bool known;
    double from_origin, to_origin;
} plait_prior;

/* `resolution` is how far apart the two times of one edge may be by sampling alone. The pairs are
 * the knots of `pairs`, which the caller frees even after a failure. */
plait_status plait_pair_trains(plait_train from, plait_train to, double resolution,
                               plait_prior prior, plait_clock_map *pairs);

/* Smooths two or more pairs into a map, as far as they stay within `resolution` of it, and sets the
 * summary's numbers from `pairs` on. The caller frees the knots, even after a failure. */
plait_status plait_fit_clock_map(plait_clock_map pairs, double resolution, plait_clock_map *map,
                                 plait_alignment_summary *summary);

#endif
