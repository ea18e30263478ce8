#ifndef PLAIT_DSP_SOURCE_VECTOR_H
#define PLAIT_DSP_SOURCE_VECTOR_H

#include "dsp/frames_vector.h"
#include "dsp/source.h"

/* One vector of any row of the extended input. `columns` points into row 0. */
PLAIT_INLINE vfloat plait_source_load(plait_source source, const float *columns, int64_t row) {
    plait_source_row origin = plait_source_find(source, row);
    if (origin.row < 0)
        return vsplat(0);
    vfloat value = vload(columns + origin.row * source.pitch);
    return origin.mirror < 0 ? value
                             : value + value - vload(columns + origin.mirror * source.pitch);
}

#endif
