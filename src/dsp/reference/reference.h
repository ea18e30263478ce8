/* The stages that subtract a reference from each channel. common.h and local.h state the
 * arithmetic. */
#ifndef PLAIT_DSP_REFERENCE_REFERENCE_H
#define PLAIT_DSP_REFERENCE_REFERENCE_H

#include "dsp/stage.h"

extern const plait_stage_row plait_car_stage, plait_cmr_stage, plait_laplacian_stage;

#endif
