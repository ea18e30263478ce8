/* A recursive filter on few channels, in all lanes and threads, with the bits of a plain run.
 *
 * Time is cut into legs, which run side by side, at first from rest. Each then runs again from the
 * states that the leg before it ended with. A filter forgets how it started, in the end to the last
 * bit, and most do so within some thousands of samples. Once every leg has the very states that it
 * had at the same frame in the lap before, the rest would come out the same too, and all is exact.
 *
 * If that does not happen, each lap has still made one more leg exact, in the time that a plain
 * run takes for it. */
#ifndef PLAIT_DSP_SERIES_RELAY_H
#define PLAIT_DSP_SERIES_RELAY_H

#include "dsp/series/sosfilt_vector.h"

typedef struct plait_relay_result {
    int64_t frames; /* 0 for too few of them, too many channels or too slow a filter */
    bool futile;    /* the legs did not forget their start */
} plait_relay_result;

/* Takes the sweep, and its states, through the first of its frames in its own direction. */
plait_status plait_relay_run(const plait_sosfilt_sweep *sweep, plait_relay_result *result);

#endif
