#ifndef PLAIT_ARRAY_MAP_VECTOR_H
#define PLAIT_ARRAY_MAP_VECTOR_H

#include "array/tape.h"
#include "array/view.h"

/* A map on the CPU. Each task takes a `width` by `height` patch of the last two axes, and patches
 * are numbered in row-major order. */
typedef struct plait_map_job {
    const plait_tape *tape;
    const unsigned char *numbers;
    const plait_view *views[PLAIT_MAX_POINTERS]; /* for each of the tape's pointers */
    int view_count;
    int64_t width, height;
} plait_map_job;

PLAIT_VECTOR_DECLARE(plait_map_patch);

#endif
