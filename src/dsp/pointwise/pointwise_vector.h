#ifndef PLAIT_DSP_POINTWISE_POINTWISE_VECTOR_H
#define PLAIT_DSP_POINTWISE_POINTWISE_VECTOR_H

#include "base/dispatch.h"

/* pointwise.plk repeats these. */
enum {
    PLAIT_ACTION_AFFINE,  /* fma(x, a, b) */
    PLAIT_ACTION_CLAMP,   /* min(max(x, a), b) */
    PLAIT_ACTION_RECTIFY, /* |x| */
    PLAIT_ACTION_SQUARE,  /* (a x) (a x) */
    PLAIT_ACTION_ROOT,    /* a square_root(x), which is 0 below 0 */
    PLAIT_ACTION_LOG      /* logarithm(a x), or that of the floor for x below the floor */
};

/* A row of the table that both forms take. The code is a float so that the table has one type. */
typedef struct plait_action {
    float code, a, b;
    float input_limit, output_limit; /* magnitudes beyond these are clamped */
    float floor;                     /* results below it become zero */
} plait_action;

/* `Shape` in pointwise.plk. */
typedef struct plait_pointwise_shape {
    int32_t frames, columns, pitch, actions;
} plait_pointwise_shape;

enum {
    PLAIT_POINTWISE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_act);

#endif
