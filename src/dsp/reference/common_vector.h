/* The spans are the frames and `lists`. That has a group's fields for each group, then each
 * column's group or -1, and then the sources. Only a listed reference reads it, and its vector code
 * also takes a spare frame for each task. */
#ifndef PLAIT_DSP_REFERENCE_COMMON_VECTOR_H
#define PLAIT_DSP_REFERENCE_COMMON_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in common.plk. */
typedef struct plait_common_shape {
    int32_t frames, columns, pitch;
    float reciprocal; /* of `columns` */
    int32_t groups;   /* 0 if nothing is listed: every column is then a source of the one group */
    int32_t cleared;  /* columns after `columns` that become zero */
} plait_common_shape;

static inline void plait_common_clear(const plait_common_shape *shape, float *frame) {
    for (int i = 0; i < shape->cleared; i++)
        frame[shape->columns + i] = 0;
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

#endif
