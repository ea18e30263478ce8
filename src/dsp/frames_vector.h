/* What the vector code of every family does to a signal. */
#ifndef PLAIT_DSP_FRAMES_VECTOR_H
#define PLAIT_DSP_FRAMES_VECTOR_H

#include "base/vector.h"
#include "dsp/frames.h"

enum {
    PLAIT_STRIP_VECTORS = PLAIT_STRIP / PLAIT_LANES
};

PLAIT_INLINE vfloat vflush(vfloat values) {
    return (vfloat)((vint)values & (vabs(values) >= PLAIT_SIGNAL_FLOOR));
}

/* Keeps values below the ceiling. */
PLAIT_INLINE vfloat vconfine(vfloat values) {
    const vfloat most = vsplat(PLAIT_SIGNAL_CEILING * 0x1.fffffep-1F);
    return vmin(vmax(values, -most), most);
}

#endif
