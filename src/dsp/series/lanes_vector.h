/* Vectors of doubles, and moving them from and to a series: for *_vector.c files only. */
#ifndef PLAIT_DSP_SERIES_LANES_VECTOR_H
#define PLAIT_DSP_SERIES_LANES_VECTOR_H

#include "base/vector.h"
#include "dsp/series/series.h"

enum {
    PLAIT_DOUBLES = PLAIT_LANES / 2
};

typedef double vdouble __attribute__((vector_size(8 * PLAIT_DOUBLES)));
typedef int64_t vlong __attribute__((vector_size(8 * PLAIT_DOUBLES)));

PLAIT_INLINE vdouble vsplat_double(double value) {
    return value - (vdouble){0};
}

PLAIT_INLINE vdouble vselect_double(vlong mask, vdouble chosen, vdouble otherwise) {
    return (vdouble)((mask & (vlong)chosen) | (~mask & (vlong)otherwise));
}

#define plait_lanes_load PLAIT_VECTOR_NAME(plait_lanes_load)
#define plait_lanes_store PLAIT_VECTOR_NAME(plait_lanes_store)

/* Both move `frames` vectors, from `start` frames after each lane's first. Idle lanes, and what
 * lies beyond the series, are loaded as zero and are not stored. */
void plait_lanes_load(const plait_lanes *lanes, int64_t start, int64_t frames, vdouble *tile);
void plait_lanes_store(const plait_lanes *lanes, int64_t start, int64_t frames, vdouble *tile);

#endif
