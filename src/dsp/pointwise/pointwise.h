/* Pointwise operations, which work on each analogue value alone. Consecutive ones in a chain are
 * fused into one pass.
 *
 * Each operation clamps its input and output below the ceiling, and flushes its result, so the
 * bytes are the same whether or not it is fused. */
#ifndef PLAIT_DSP_POINTWISE_POINTWISE_H
#define PLAIT_DSP_POINTWISE_POINTWISE_H

#include "base/dispatch.h"
#include "dsp/operator.h"
#include "dsp/routine.h"
#include "dsp/stage.h"

/* The actions' codes. pointwise.plk repeats them. */
enum {
    PLAIT_ACTION_AFFINE,  /* fma(x, a, b) */
    PLAIT_ACTION_CLAMP,   /* min(max(x, a), b) */
    PLAIT_ACTION_RECTIFY, /* |x| */
    PLAIT_ACTION_SQUARE,  /* (a x) (a x) */
    PLAIT_ACTION_ROOT,    /* a square_root(x), which is 0 below 0 */
    PLAIT_ACTION_LOG      /* logarithm(a x), or that of the floor for x below the floor */
};

/* A row of the table that the vector code and the kernel take. The code is a float so that the
 * table has one type. */
typedef struct plait_action {
    float code, a, b;
    float input_limit, output_limit; /* magnitudes beyond these are clamped */
    float floor;                     /* results below it become zero */
} plait_action;

/* `Params` in pointwise.plk. */
typedef struct plait_pointwise_params {
    int32_t frames, columns, pitch, actions;
} plait_pointwise_params;

enum {
    PLAIT_POINTWISE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_act);

/* Creates an operator for one action, whose output has this `exponent` (see plait_signal). The
 * action's `a` and `b` must already allow for both exponents. Limits and a floor of 0 get their
 * defaults. */
plait_status plait_pointwise_create(plait_action action, int exponent, const plait_signal *input,
                                    plait_operator **created);

/* Creates an operator that lowers a signal's exponent. If it is the `last` of its chain, values
 * that fall below the floor are kept. */
plait_status plait_rescaler_create(int exponent, bool last, const plait_signal *input,
                                   plait_operator **created);

/* The parameter `small`, of the stages that can shrink values greatly, and its choices. */
extern const plait_stage_parameter plait_small_parameter;

enum {
    PLAIT_SMALL_KEEP,
    PLAIT_SMALL_ZERO
};

/* How an operation changes each channel's unit, and the gain with which it is stored as an
 * integer. */

typedef enum plait_unit_change {
    PLAIT_UNIT_SQUARE, /* squares the unit and the gain */
    PLAIT_UNIT_ROOT,   /* takes their roots, which undoes a square */
    PLAIT_UNIT_LOG     /* sets a gain at which int16 holds every result */
} plait_unit_change;

/* Edits the output description of an operator that is being created, and resets the offsets. The
 * unit FS, a fraction of full scale, is unchanged by a square or a root. */
plait_status plait_operator_change_units(plait_operator *self, plait_unit_change change);

/* Routines that work in place on each value, but need more than the value, and so are not fused. */

/* `name` is that of a kernel in pointwise.plk. */
plait_status plait_pointwise_routine_make(plait_routine *routine, plait_device *device,
                                          plait_task *task, const char *name);

/* (x - mean) x factor, confined and flushed. The second span has a row of each. */
typedef struct plait_standardise_params {
    int32_t frames, width, pitch;
} plait_standardise_params;

PLAIT_VECTOR_DECLARE(plait_standardise);

/* square_root(fma(x, x, y y)), with y from the second span. The parameter is the count of values,
 * as an int32_t. */
enum {
    PLAIT_MAGNITUDE_TASK_VALUES = 8192
};

PLAIT_VECTOR_DECLARE(plait_find_magnitude);

/* Adds triangular noise of up to one step either way, and rounds to whole steps. The noise is the
 * difference of the two halves of a hash of the frame's number and the column, so it needs no
 * state. It is added to the value's fraction alone, which float32 holds finely at any level, and it
 * never takes a value past full scale. */
typedef struct plait_dither_params {
    int32_t frames, columns, pitch;
    uint32_t first_low, first_high; /* the first frame's number in the whole signal */
    float steps;                    /* from zero to full scale */
    float step, per_step;           /* the size of one, and its reciprocal */
} plait_dither_params;

PLAIT_VECTOR_DECLARE(plait_dither);

/* The stages that work on each value alone. */

extern const plait_stage_row plait_scale_stage, plait_offset_stage, plait_clamp_stage,
    plait_rectify_stage, plait_square_stage, plait_root_stage, plait_log_stage, plait_zscore_stage,
    plait_dither_stage;

#endif
