/* What a plan's `bad_channels` stages found. docs/stages/spatial.md explains the measures. */
#ifndef PLAIT_QUALITY_H
#define PLAIT_QUALITY_H

#include <plait/plan.h>

/* Later versions may bring other labels. */
typedef enum plait_label {
    PLAIT_LABEL_GOOD = 0,
    PLAIT_LABEL_DEAD = 1,
    PLAIT_LABEL_NOISY = 2,
    PLAIT_LABEL_OUTSIDE = 3, /* outside the brain */
    PLAIT_LABEL_LISTED = 4,  /* named by the user */
} plait_label;

/* "good", "dead", "noisy", "outside" or "listed"; NULL for any other value. */
PLAIT_API const char *plait_label_name(plait_label label);

/* The library owns this struct and may append fields. A measure is NaN if the stage was given a
 * list of channels, or labels alone. Channels are measured before any filter or reference. */
typedef struct plait_quality {
    int stage; /* its index in the pipeline */
    int index; /* of the channel in the recording, whatever stages have selected since */
    const plait_channel *channel; /* as it is at that stage's input */
    plait_label label;
    double similarity; /* its slope against the median of its shank: about 1 if it is good */
    double trend;      /* the median similarity of the channels around it */
    double noise;      /* mean power above 0.8 of the Nyquist frequency, in unit squared per Hz */
    double rms;        /* in the channel's unit, with slow changes filtered out */
} plait_quality;

/* There is an item for each signal channel in use, in order, for each such stage in turn. The item
 * is NULL past the last, and is valid as long as the plan. The first call fits the stages if that
 * has not been done, and then blocks. */
PLAIT_API plait_status plait_plan_get_quality(plait_plan *plan, size_t index,
                                              const plait_quality **quality);

#endif
