/* The mean, deviation and extremes of each analogue channel of a plan's result, estimated from a
 * sample of its frames. The host adds the frames in order and in double precision, so the figures
 * do not depend on the device or the chunk. */
#ifndef PLAIT_PIPELINE_PLAN_LEVELS_H
#define PLAIT_PIPELINE_PLAN_LEVELS_H

#include <plait/plan.h>

/* In the channel's physical unit. */
typedef struct plait_level {
    double first;        /* the first value, about which the sums are taken to avoid cancellation */
    double sum, squares; /* of the differences from it */
    double least, most;
} plait_level;

typedef struct plait_levels {
    int64_t frames;
    bool complete;          /* every frame of the result was seen */
    plait_level channels[]; /* by index; those of digital channels mean nothing */
} plait_levels;

/* Free the result with plait_free. NULL if memory runs out. */
plait_levels *plait_levels_create(int channels);

/* Fits the stages, and measures windows that depend on the result's shape alone. With `whole`, it
 * measures every frame. The plan's input is not a pipe. */
plait_status plait_levels_measure(plait_plan *plan, bool whole, plait_levels **levels);

/* The input's greatest analogue magnitude in fixed windows, if that is so small that stages could
 * lose it; else 0. It stops reading at the first value that is larger. */
plait_status plait_levels_find_small_peak(plait_recording *input, double *found);

/* Adds a subset of `count` stored frames, the first of which is frame `start` of the output. */
void plait_levels_add_stored(plait_levels *levels, const plait_description *description,
                             int64_t start, const void *frames, int64_t count);

double plait_level_mean(const plait_levels *levels, int channel);
double plait_level_deviation(const plait_levels *levels, int channel);

#endif
