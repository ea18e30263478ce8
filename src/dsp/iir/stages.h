/* The stages that are recursive filters. */
#ifndef PLAIT_DSP_IIR_STAGES_H
#define PLAIT_DSP_IIR_STAGES_H

#include "dsp/operator.h"

/* The choices of `phase`. */
enum {
    PLAIT_PHASE_ZERO,
    PLAIT_PHASE_CAUSAL
};

/* Settings: cutoff, order, phase. */
plait_operator_create plait_lowpass_create, plait_highpass_create;

/* Settings: low, high, order, phase. */
plait_operator_create plait_bandpass_create, plait_bandstop_create;

/* Settings: frequency, q, phase. */
plait_operator_create plait_notch_create;

#endif
