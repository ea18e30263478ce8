/* Copying between a caller's dense arrays, laid out as plait/fft.h says, and one block (dft.h)
 * whose columns are those of the whole batch. */
#ifndef PLAIT_DSP_FFT_ARRANGE_H
#define PLAIT_DSP_FFT_ARRANGE_H

#include "base/dispatch.h"

/* `Params` in arrange.plk. */
typedef struct plait_arrange_params {
    int32_t batch, columns, dense_points, dense_parts;
    /* If the block has more points than the array, they are filled by conjugate symmetry. */
    int32_t width, points, parts;
    float scale; /* applied when copying to the array */
} plait_arrange_params;

enum {
    PLAIT_ARRANGE_TASK_POINTS = 32
};

PLAIT_VECTOR_DECLARE(plait_copy_to_block);
PLAIT_VECTOR_DECLARE(plait_copy_to_dense);

#endif
