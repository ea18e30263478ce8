/* Operations on each analogue value alone. Neighbours in a chain become one pass.
 *
 * Each operation takes and gives values that are confined below the ceiling, and flushes its
 * result, so the bytes are the same whether or not it is fused. */
#ifndef PLAIT_DSP_POINTWISE_POINTWISE_H
#define PLAIT_DSP_POINTWISE_POINTWISE_H

#include "dsp/pointwise/pointwise_vector.h"
#include "dsp/stage.h"

/* The action's `a` and `b` allow for the input's exponent and for `exponent`, the output's. The
 * limits and the floor that it leaves at 0 are filled in. */
plait_status plait_pointwise_create(plait_action action, int exponent, const plait_signal *input,
                                    plait_operator **created);

/* Lowers a signal's exponent. The `last` operator of a chain keeps what falls below the floor. */
plait_status plait_rescaler_create(int exponent, bool last, const plait_signal *input,
                                   plait_operator **created);

/* The parameter `small`, of the stages that can shrink values greatly, and its choices. */
extern const plait_stage_parameter plait_small_parameter;

enum {
    PLAIT_SMALL_KEEP,
    PLAIT_SMALL_ZERO
};

#endif
