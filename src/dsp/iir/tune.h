/* Choosing the length of a filter's blocks by speed. It changes the last bits, so a pin keeps the
 * length that the cascade was made with. */
#ifndef PLAIT_DSP_IIR_TUNE_H
#define PLAIT_DSP_IIR_TUNE_H

#include "dsp/frames.h"
#include "dsp/iir/cascade.h"

plait_status plait_cascade_tune(plait_cascade *cascade, bool causal, plait_columns columns,
                                plait_device *device);

#endif
