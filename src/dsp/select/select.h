/* Choosing channels, and putting them in another order. */
#ifndef PLAIT_DSP_SELECT_SELECT_H
#define PLAIT_DSP_SELECT_SELECT_H

#include "base/dispatch.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_select_stage, plait_drop_stage;

/* Keeps those channels of the input's description, in that order. One may come more than once. */
plait_status plait_select_create(const int *channels, int count, const plait_signal *input,
                                 plait_operator **created);

/* `Params` in select.plk. The spans are the output, the input, and for each of the output's `width`
 * columns the input's column, or -1 for zeros. */
typedef struct plait_select_params {
    int32_t frames, width, pitch, input_pitch;
} plait_select_params;

enum {
    PLAIT_SELECT_TASK_FRAMES = 128,
    PLAIT_SELECT_ITEM_FRAMES = 8 /* FRAMES in select.plk */
};

PLAIT_VECTOR_DECLARE(plait_select_columns);

#endif
