#ifndef PLAIT_DSP_NARROW_STRETCHES_VECTOR_H
#define PLAIT_DSP_NARROW_STRETCHES_VECTOR_H

#include "base/dispatch.h"
#include "dsp/source.h"

enum {
    PLAIT_DEALING_VALUES = 512 /* the most that a task moves of each stretch */
};

/* The context of both routines. A task takes the same frames of sixteen stretches. */
typedef struct plait_dealing {
    float *packed, *wide;
    plait_source source;         /* the packed frames */
    int64_t first, step, length; /* as in plait_stretches, but in rows of the source */
    int64_t pitch;               /* of the wide frames */
    int64_t task_frames;
} plait_dealing;

PLAIT_VECTOR_DECLARE(plait_deal);
PLAIT_VECTOR_DECLARE(plait_join);

#endif
