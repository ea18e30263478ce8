/* The stages that work on each value alone. */
#ifndef PLAIT_DSP_POINTWISE_STAGES_H
#define PLAIT_DSP_POINTWISE_STAGES_H

#include "dsp/stage.h"

extern const plait_stage_row plait_scale_stage, plait_offset_stage, plait_clamp_stage,
    plait_rectify_stage, plait_square_stage, plait_root_stage, plait_log_stage;

#endif
