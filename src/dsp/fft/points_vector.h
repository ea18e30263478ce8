/* Complex arithmetic for the FFT's vector code: one point from each of a vector's columns. */
#ifndef PLAIT_DSP_FFT_POINTS_VECTOR_H
#define PLAIT_DSP_FFT_POINTS_VECTOR_H

#include "dsp/frames_vector.h"

typedef struct vpoint {
    vfloat x, y;
} vpoint;

/* Unlike vflush, this lets a NaN through. */
PLAIT_INLINE vfloat vflush_below(vfloat values, float floor) {
    return (vfloat)((vint)values & ~(vabs(values) < floor));
}

/* `imaginary` is the offset of the imaginary part from the real part. */
PLAIT_INLINE vpoint vload_point(const float *from, int64_t imaginary) {
    return (vpoint){vload(from), vload(from + imaginary)};
}

PLAIT_INLINE void vstore_point(float *to, int64_t imaginary, vpoint point) {
    vstore(to, vflush_below(point.x, PLAIT_SIGNAL_FLOOR));
    vstore(to + imaginary, vflush_below(point.y, PLAIT_SIGNAL_FLOOR));
}

PLAIT_INLINE vpoint vplus(vpoint a, vpoint b) {
    return (vpoint){a.x + b.x, a.y + b.y};
}

PLAIT_INLINE vpoint vminus(vpoint a, vpoint b) {
    return (vpoint){a.x - b.x, a.y - b.y};
}

PLAIT_INLINE vpoint vtimes(vpoint point, float cosine, float sine) {
    return (vpoint){vfma(point.x, vsplat(cosine), -(point.y * sine)),
                    vfma(point.x, vsplat(sine), point.y * cosine)};
}

#endif
