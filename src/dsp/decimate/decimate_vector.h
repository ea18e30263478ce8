#ifndef PLAIT_DSP_DECIMATE_DECIMATE_VECTOR_H
#define PLAIT_DSP_DECIMATE_DECIMATE_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in decimate.plk. Output frame k is input frame k x `factor`. */
typedef struct plait_decimate_shape {
    int32_t frames, width, pitch, factor;
} plait_decimate_shape;

enum {
    PLAIT_DECIMATE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_keep_frames);

#endif
