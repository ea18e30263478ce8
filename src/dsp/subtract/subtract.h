/* Subtracting a template at given events, each within the segment that holds it.
 *
 * For each event that covers a frame, in ascending order of sample and then of amplitude, a value x
 * becomes fma(-amplitude, template, x), flushed. */
#ifndef PLAIT_DSP_SUBTRACT_SUBTRACT_H
#define PLAIT_DSP_SUBTRACT_SUBTRACT_H

#include "dsp/stage.h"

extern const plait_stage_row plait_subtract_stage;

#endif
