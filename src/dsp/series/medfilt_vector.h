/* A running median: a sorted window starts full of zeros, and slides into each block. */
#ifndef PLAIT_DSP_SERIES_MEDFILT_VECTOR_H
#define PLAIT_DSP_SERIES_MEDFILT_VECTOR_H

#include "dsp/series/pieces.h"

/* A batch's scratch has `outputs` + 3 x `width` vectors. */
typedef struct plait_medfilt_shape {
    int64_t width, outputs;
} plait_medfilt_shape;

PLAIT_VECTOR_DECLARE(plait_medfilt_run);

#endif
