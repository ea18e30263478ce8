/* Muting the frames in which the amplifiers saturate, as ibl-neuropixel's `saturation` finds them.
 *
 * A frame of the recording is flagged if too many of its spatial columns are beyond their levels,
 * or too many differ from the next frame's by a jump or more. Where healthy values may touch the
 * full scale, a level counts only if three frames in a row are beyond it. A frame of the faded
 * signal is flagged if it overlaps one that is. With weights w[j] = sin(pi (j + 1/2) / window), the
 * gain of frame n starts at 1, loses w[j] for each flagged frame n - window / 2 + j in ascending
 * order, and is raised to 0. The spatial columns are multiplied by it, and flushed. */
#ifndef PLAIT_DSP_MUTE_MUTE_H
#define PLAIT_DSP_MUTE_MUTE_H

#include "dsp/stage.h"

extern const plait_stage_row plait_mute_stage;

#endif
