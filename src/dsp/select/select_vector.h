#ifndef PLAIT_DSP_SELECT_SELECT_VECTOR_H
#define PLAIT_DSP_SELECT_SELECT_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in select.plk. The spans are the output, the input, and for each of the output's `width`
 * columns the input's column, or -1 for zeros. */
typedef struct plait_select_shape {
    int32_t frames, width, pitch, input_pitch;
} plait_select_shape;

enum {
    PLAIT_SELECT_TASK_FRAMES = 128,
    PLAIT_SELECT_ITEM_FRAMES = 8 /* FRAMES in select.plk */
};

PLAIT_VECTOR_DECLARE(plait_select_columns);

#endif
