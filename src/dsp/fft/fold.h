/* The real FFT of even length, done as a complex FFT of half the length. These routines convert
 * between the spectrum X of a real signal of even length, and the transform Z of half as many
 * complex points, each of which is two of its samples. Columns are never paired, so none is rounded
 * by its neighbour.
 *
 * Bin k goes with its mirror, points - k. With a and b the value at k and the conjugate of that at
 * the mirror, and w the root exp(-pi i k / points):
 *     unfolding takes Z to X:    even = (a + b) / 2,  odd = (-i (a - b) / 2) x w;
 *     folding takes X to 2 Z:    even = a + b,        odd = (i (a - b)) x conjugate(w);
 * and the results are even + odd at k, and the conjugate of even - odd at the mirror. */
#ifndef PLAIT_DSP_FFT_FOLD_H
#define PLAIT_DSP_FFT_FOLD_H

#include "base/dispatch.h"

/* `Params` in fold.plk. The stride is in values. */
typedef struct plait_fold_params {
    int32_t blocks, width, points, stride, pitch;
    int32_t unfold, fold; /* with both, the response is applied between them */
} plait_fold_params;

enum {
    PLAIT_FOLD_TASK_BINS = 8
};

PLAIT_VECTOR_DECLARE(plait_fold);
PLAIT_VECTOR_DECLARE(plait_fold_add_power);

#endif
