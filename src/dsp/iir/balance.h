/* Making sections that were designed for double precision fit for float32. */
#ifndef PLAIT_DSP_IIR_BALANCE_H
#define PLAIT_DSP_IIR_BALANCE_H

#include "dsp/iir/design.h"

/* The largest gain of a stable design, as sampled at its resonances and at four frequencies to the
 * octave. */
double plait_design_peak(const plait_design *design);

/* Reorders and rescales stable sections, which leaves the filter as it is. Rounding noise is in
 * proportion to the peak gain of the sections so far, and grows by that of the rest, so each place
 * goes to the section that makes their product least. The peak so far is kept near 1. */
void plait_design_balance(plait_design *design);

#endif
