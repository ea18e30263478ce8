/* Helpers for the vector code of every stage: flushing, clamping, and loading padded input. */
#ifndef PLAIT_DSP_FRAMES_VECTOR_H
#define PLAIT_DSP_FRAMES_VECTOR_H

#include "base/vector.h"
#include "dsp/frames.h"
#include "dsp/padded_input.h"

enum {
    PLAIT_STRIP_VECTORS = PLAIT_STRIP / PLAIT_LANES
};

PLAIT_INLINE vfloat vflush(vfloat values) {
    return (vfloat)((vint)values & (vabs(values) >= PLAIT_SIGNAL_FLOOR));
}

/* Clamps magnitudes to just below the ceiling. */
PLAIT_INLINE vfloat vconfine(vfloat values) {
    const vfloat most = vsplat(PLAIT_SIGNAL_CEILING * 0x1.fffffep-1F);
    return vmin(vmax(values, -most), most);
}

/* One vector of any row of the padded input. `columns` points into row 0. */
PLAIT_INLINE vfloat plait_padded_load(plait_padded_input padded, const float *columns,
                                      int64_t row) {
    plait_padded_row origin = plait_padded_find_row(padded, row);
    if (origin.row < 0)
        return vsplat(0);
    vfloat value = vload(columns + origin.row * padded.pitch);
    return origin.mirror < 0 ? value
                             : value + value - vload(columns + origin.mirror * padded.pitch);
}

#endif
