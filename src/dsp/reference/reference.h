/* Common references: each frame's mean or median over the spatial columns is taken off them.
 *
 * The mean sums each column of a strip in ascending order, and adds the upper half of those sums to
 * the lower until one is left. The median is NumPy's: of an even count, half the sum of the middle
 * two. Neither has settings. */
#ifndef PLAIT_DSP_REFERENCE_REFERENCE_H
#define PLAIT_DSP_REFERENCE_REFERENCE_H

#include "dsp/stage.h"

extern const plait_stage_row plait_car_stage, plait_cmr_stage;

#endif
