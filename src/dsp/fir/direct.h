/* A filter computed as it is defined.
 *
 * Each result is one chain of fused multiply-adds from zero, earliest input first, and is then
 * flushed; a chain of differences is first added to the input at its instant. Products with zero
 * change nothing, so a tile of neighbouring results is computed as the product of a banded matrix
 * and all the frames that any of them needs. */
#ifndef PLAIT_DSP_FIR_DIRECT_H
#define PLAIT_DSP_FIR_DIRECT_H

#include "dsp/fir/filter.h"

plait_status plait_fir_direct_create(const plait_fir *fir, const plait_signal *input,
                                     plait_operator **created);

#endif
