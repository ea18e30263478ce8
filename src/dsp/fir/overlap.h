/* A long filter computed by the FFT, in overlapping blocks. The rate does not change.
 *
 * Block b gives `hop` results from frame b x hop of the segment. They are cut from the circular
 * convolution (dsp/fft/dft.h) of the taps with the frames that those results need, and zeros for
 * any that only results beyond the segment's end would need. The hop and the transform's length
 * depend on the number of taps alone. */
#ifndef PLAIT_DSP_FIR_OVERLAP_H
#define PLAIT_DSP_FIR_OVERLAP_H

#include "dsp/fir/filter.h"

plait_status plait_fir_overlap_create(const plait_fir *fir, const plait_signal *input,
                                      plait_operator **created);

#endif
