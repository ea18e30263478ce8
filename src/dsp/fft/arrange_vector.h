/* Between packed values, as plait/fft.h lays them out, and one block whose columns are those of the
 * whole batch. */
#ifndef PLAIT_DSP_FFT_ARRANGE_VECTOR_H
#define PLAIT_DSP_FFT_ARRANGE_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in arrange.plk. */
typedef struct plait_arrange_shape {
    int32_t batch, columns, packed_points, packed_parts;
    /* Spreading more points than are packed mirrors a real signal's spectrum. */
    int32_t width, points, parts;
    float scale; /* for packing */
} plait_arrange_shape;

enum {
    PLAIT_ARRANGE_TASK_POINTS = 32
};

PLAIT_VECTOR_DECLARE(plait_spread);
PLAIT_VECTOR_DECLARE(plait_pack);

#endif
