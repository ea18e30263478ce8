/* Second-order sections in transposed direct form II, rounded as SciPy rounds them:
 *
 *     y = b0 x + z0,   z0 = (b1 x - a1 y) + z1,   z1 = b2 x - a2 y */
#ifndef PLAIT_DSP_SERIES_SOSFILT_H
#define PLAIT_DSP_SERIES_SOSFILT_H

#include "base/dispatch.h"
#include "dsp/iir/design.h"
#include "dsp/series/series.h"

enum {
    PLAIT_SOSFILT_MOST_VECTORS = 32 /* for one task */
};

/* A run over some frames of every channel. Each task has `group` of the vectors. */
typedef struct plait_sosfilt_job {
    const plait_series_call *call;
    const double *sections;
    int count;
    double *states; /* vectors x count x 2 x lanes */
    int64_t vectors, group;
    const plait_series *output, *input; /* which may be the same */
    int64_t start, stop;
    bool backward;
} plait_sosfilt_job;

/* The position in `states` of a channel's state number `index`. Each section has two. */
static inline int64_t plait_sosfilt_state(const plait_sosfilt_job *job, int64_t channel,
                                          int64_t index) {
    int lanes = job->call->lanes;
    return (channel / lanes * job->count * 2 + index) * lanes + channel % lanes;
}

PLAIT_VECTOR_DECLARE(plait_sosfilt_run);

/* A speculative run: filtering few channels on all lanes and threads, with the bits of a serial
 * run.
 *
 * Time is cut into slices, which are filtered in parallel, at first from rest. In each later
 * iteration, a slice starts from the state that the slice before it ended with. A stable filter
 * forgets its initial state, in the end to the last bit, and most do so within some thousands of
 * samples. Once every slice has exactly the state that it had at the same frame in the previous
 * iteration, the rest would come out the same too: a fixed point, and the whole result is exact.
 *
 * If the iterations do not converge, each has still made one more slice exact, in the time that a
 * serial run takes for it. */

typedef struct plait_speculation_result {
    /* frames done; 0 if there are too few, or too many channels, or too slow a filter */
    int64_t frames;
    bool failed; /* the iterations did not converge, so speculating again is not worthwhile */
} plait_speculation_result;

/* Filters some of the job's frames, from the start in its direction, and updates its states. */
plait_status plait_sosfilt_speculate(const plait_sosfilt_job *job,
                                     plait_speculation_result *result);

#endif
