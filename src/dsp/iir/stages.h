/* The stages that are recursive filters. */
#ifndef PLAIT_DSP_IIR_STAGES_H
#define PLAIT_DSP_IIR_STAGES_H

#include "dsp/stage.h"

extern const plait_stage_row plait_lowpass_stage, plait_highpass_stage, plait_bandpass_stage,
    plait_bandstop_stage, plait_notch_stage, plait_sos_stage;

#endif
