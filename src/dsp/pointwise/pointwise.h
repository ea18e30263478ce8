/* Operations on each analogue value alone. Neighbours in a chain become one pass.
 *
 * Each operation takes and gives values that are confined below the ceiling, and flushes its
 * result, so the bytes are the same whether or not it is fused. */
#ifndef PLAIT_DSP_POINTWISE_POINTWISE_H
#define PLAIT_DSP_POINTWISE_POINTWISE_H

#include "dsp/operator.h"
#include "dsp/pointwise/pointwise_vector.h"

plait_status plait_pointwise_create(plait_action action, const plait_signal *input,
                                    plait_operator **created);

#endif
