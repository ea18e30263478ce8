/* The stage that labels channels, or is given their labels, and interpolates or removes bad ones.
 */
#ifndef PLAIT_DSP_QUALITY_BAD_CHANNELS_H
#define PLAIT_DSP_QUALITY_BAD_CHANNELS_H

#include <plait/quality.h>

#include "dsp/stage.h"

extern const plait_stage_row plait_bad_channels_stage;

/* The label and metrics of one spatial column of the input of a fitted bad_channels operator. The
 * caller fills in the result's stage and channel. */
plait_quality plait_bad_channels_report(const plait_operator *base, int column);

#endif
