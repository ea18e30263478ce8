/* The common references of dealt frames, in which each source is a strip and each lane a frame.
 * The span and the shape are those of common_vector.h, with nothing listed. */
#ifndef PLAIT_DSP_REFERENCE_NARROW_VECTOR_H
#define PLAIT_DSP_REFERENCE_NARROW_VECTOR_H

#include "dsp/reference/common_vector.h"

PLAIT_VECTOR_DECLARE(plait_subtract_dealt_mean);
PLAIT_VECTOR_DECLARE(plait_subtract_dealt_median);

#endif
