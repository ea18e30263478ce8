/* Trying a filter before it is used. A few are beyond float32, above all those with a corner within
 * a fraction of a percent of the Nyquist frequency. */
#ifndef PLAIT_DSP_IIR_TRIAL_H
#define PLAIT_DSP_IIR_TRIAL_H

#include "dsp/iir/cascade.h"

/* The next of a repeatable series, uniform from -1 to 1. */
float plait_trial_noise(uint64_t *seed);

/* Runs one pass over noise in float32 and, from the design, in double precision. Returns the
 * largest difference, in deviations of the noise times the design's peak gain. */
double plait_cascade_try(const plait_cascade *cascade, const plait_design *design);

#endif
