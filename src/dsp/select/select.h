/* Choosing channels, and putting them in another order. */
#ifndef PLAIT_DSP_SELECT_SELECT_H
#define PLAIT_DSP_SELECT_SELECT_H

#include "dsp/stage.h"

extern const plait_stage_row plait_select_stage, plait_drop_stage;

/* Keeps those channels of the input's description, in that order. One may come more than once. */
plait_status plait_select_create(const int *channels, int count, const plait_signal *input,
                                 plait_operator **created);

#endif
