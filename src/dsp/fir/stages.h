/* The stages that are FIR filters. */
#ifndef PLAIT_DSP_FIR_STAGES_H
#define PLAIT_DSP_FIR_STAGES_H

#include "dsp/padded_input.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_fir_stage, plait_firwin_stage, plait_firband_stage;
extern const plait_stage_row plait_gaussian_stage, plait_envelope_stage, plait_resample_stage,
    plait_shift_stage;

/* The parameter `edges`, and the padding that a setting of it selects. `automatic` is the padding
 * for edges=auto. */
extern const plait_stage_parameter plait_edges_parameter;
plait_edges plait_edges_read(const plait_setting *setting, plait_edges automatic);

#endif
