/* SciPy's decimate: a Chebyshev low-pass filter, of whose output every so many frames are kept.
 *
 * The operator holds the filter's, and passes each call on to it in frames of the input. */
#ifndef PLAIT_DSP_DECIMATE_DECIMATE_H
#define PLAIT_DSP_DECIMATE_DECIMATE_H

#include "dsp/stage.h"

extern const plait_stage_row plait_decimate_stage;

#endif
