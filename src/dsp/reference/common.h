/* Common references: in each frame, the mean or median of some columns (the sources) is subtracted
 * from a group of columns.
 *
 * The sources are counted in ascending order. The mean has a sum for each place in a strip, to
 * which every sixteenth source is added in turn, and adds the upper half of those sums to the lower
 * until one is left. The median is NumPy's: of an even count, half the sum of the middle two. */
#ifndef PLAIT_DSP_REFERENCE_COMMON_H
#define PLAIT_DSP_REFERENCE_COMMON_H

#include "base/dispatch.h"
#include "dsp/operator.h"

typedef struct plait_reference {
    bool median;
    bool by_shank;        /* each shank is a group; otherwise all the spatial columns are one */
    const bool *among;    /* for each spatial column, whether it is a source; NULL: all are */
    bool allows_isolated; /* a column may have no other to be referenced to */
    int cleared;          /* columns after the spatial ones that become zero */
} plait_reference;

/* As plait_operator_create. The operator works in place. */
plait_status plait_common_reference_create(plait_reference reference, const plait_signal *input,
                                           plait_operator **created);

/* The routines' spans are the frames and `lists`, which holds the fields of each group, then each
 * column's group or -1, and then the sources. It is read only if `groups` is above 0, and the
 * vector code then also takes a scratch frame for each task. */

/* `Params` in common.plk. */
typedef struct plait_common_params {
    int32_t frames, columns, pitch;
    float reciprocal; /* 1 / columns */
    int32_t groups;   /* 0 if every column is a source of the one group */
    int32_t cleared;  /* columns after `columns` that become zero */
} plait_common_params;

static inline void plait_common_clear(const plait_common_params *params, float *frame) {
    for (int i = 0; i < params->cleared; i++)
        frame[params->columns + i] = 0;
}

/* A group's fields. common.plk repeats them. */
enum {
    PLAIT_GROUP_SOURCES, /* where they start in the lists */
    PLAIT_GROUP_COUNT,
    PLAIT_GROUP_RECIPROCAL, /* of the count, as a float's bits */
    PLAIT_GROUP_START,      /* its columns lie in this range, which starts with a strip */
    PLAIT_GROUP_STOP,
    PLAIT_GROUP_FIELDS
};

enum {
    PLAIT_COMMON_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_subtract_mean);
PLAIT_VECTOR_DECLARE(plait_subtract_median);

/* For interleaved frames (dsp/narrow/narrow.h), in which each source is a strip and each lane a
 * frame. `groups` is 0. */

PLAIT_VECTOR_DECLARE(plait_subtract_interleaved_mean);
PLAIT_VECTOR_DECLARE(plait_subtract_interleaved_median);

/* The median of a few dozen columns, by a sorting network whose lanes are frames. For so few, a
 * search within one frame is dominated by mispredicted branches. The spans are the frames and the
 * network, and `groups` is 0. */

enum {
    PLAIT_NETWORK_MOST_COLUMNS = 80,
    /* Batcher's network has 28 rounds for up to 128, each with a place for every column. */
    PLAIT_NETWORK_CAPACITY = 28 * PLAIT_NETWORK_MOST_COLUMNS + 1
};

/* Makes a selection network for the middle one or two of `columns`: Batcher's sorting network,
 * without the comparators that they do not depend on. Writes pairs of columns, of which the first
 * gets the lesser value, and then -1. Returns how many numbers it wrote. */
int plait_network_make(int columns, int32_t network[PLAIT_NETWORK_CAPACITY]);

PLAIT_VECTOR_DECLARE(plait_subtract_network_median);

#endif
