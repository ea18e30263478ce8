#ifndef PLAIT_DSP_FFT_RADIX_VECTOR_H
#define PLAIT_DSP_FFT_RADIX_VECTOR_H

#include "base/dispatch.h"

enum {
    PLAIT_RADIX_LARGEST = 32,
    PLAIT_RADIX_PASSES = 16, /* 3^16 exceeds the longest transform */
    PLAIT_RADIX_TASK_VALUES = 1 << 14
};

/* `Turns` in butterfly.plk: the roots of unity within one butterfly. */
typedef struct plait_radix_roots {
    float cosines[PLAIT_RADIX_LARGEST / 2], sines[PLAIT_RADIX_LARGEST / 2];
} plait_radix_roots;

/* `Shape` in radix.plk. Strides are in values. */
typedef struct plait_radix_shape {
    int32_t blocks, width, points, radix;
    int32_t butterflies; /* of a block */
    int32_t done;        /* the length of the transforms that earlier passes made */
    int32_t stride, pitch, swapped;
    /* Point n of the input has its parts in rows n x step + real and n x step + imaginary. */
    int32_t input_stride, input_pitch, rows, step, real, imaginary, tapered;
    int32_t passes, radices[PLAIT_RADIX_PASSES];
    plait_radix_roots roots;
    int32_t task_butterflies;
} plait_radix_shape;

PLAIT_VECTOR_DECLARE(plait_radix_first);
PLAIT_VECTOR_DECLARE(plait_radix_next);
PLAIT_VECTOR_DECLARE(plait_radix_weigh);

#endif
