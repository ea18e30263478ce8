/* Second-order sections in transposed direct form II, rounded as SciPy rounds them:
 *
 *     y = b0 x + z0,   z0 = (b1 x - a1 y) + z1,   z1 = b2 x - a2 y */
#ifndef PLAIT_DSP_SERIES_SOSFILT_VECTOR_H
#define PLAIT_DSP_SERIES_SOSFILT_VECTOR_H

#include "base/dispatch.h"
#include "dsp/iir/design.h"
#include "dsp/series/series.h"

enum {
    PLAIT_SOSFILT_MOST_VECTORS = 32 /* for one task */
};

/* A run over some frames of every channel. Each task has `group` of the vectors. */
typedef struct plait_sosfilt_sweep {
    const plait_series_call *call;
    const double *sections;
    int count;
    double *states; /* vectors x count x 2 x lanes */
    int64_t vectors, group;
    const plait_series *output, *input; /* which may be the same */
    int64_t start, stop;
    bool backward;
} plait_sosfilt_sweep;

/* Where in `states` a channel has that one of its states, of which each section has two. */
static inline int64_t plait_sosfilt_state(const plait_sosfilt_sweep *sweep, int64_t channel,
                                          int64_t index) {
    int lanes = sweep->call->lanes;
    return (channel / lanes * sweep->count * 2 + index) * lanes + channel % lanes;
}

PLAIT_VECTOR_DECLARE(plait_sosfilt_run);

#endif
