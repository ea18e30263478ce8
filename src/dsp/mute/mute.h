/* Muting the frames in which the amplifiers saturate, as ibl-neuropixel's `saturation` finds them.
 *
 * A frame of the recording is flagged if too many of its spatial columns are beyond their levels,
 * or too many differ from the next frame's by a jump or more. Where healthy values may touch the
 * full scale, a level counts only if three frames in a row are beyond it. A frame of the faded
 * signal is flagged if it overlaps one that is. With weights w[j] = sin(pi (j + 1/2) / window), the
 * gain of frame n starts at 1, loses w[j] for each flagged frame n - window / 2 + j in ascending
 * order, and is clamped at 0. The spatial columns are multiplied by it, and flushed. */
#ifndef PLAIT_DSP_MUTE_MUTE_H
#define PLAIT_DSP_MUTE_MUTE_H

#include "base/dispatch.h"
#include "dsp/positions.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_mute_stage;

/* `Search` in mute.plk. Its routine takes the frames, a value for each that is a sum of the
 * findings below, and the table of limits. */
typedef struct plait_mute_search {
    int32_t frames, columns, pitch, width;
    int32_t may_exceed, may_jump; /* the most columns that may do so without a finding */
} plait_mute_search;

enum {
    PLAIT_MUTE_EXCEEDS = 1,
    PLAIT_MUTE_JUMPS = 2
};

/* The rows of the table of limits, each `width` long. A value exceeds its levels if it is
 * beyond the first two, but not beyond the next two. */
enum {
    PLAIT_MUTE_LOW,
    PLAIT_MUTE_HIGH,
    PLAIT_MUTE_LOWEST,
    PLAIT_MUTE_HIGHEST,
    PLAIT_MUTE_JUMP,
    PLAIT_MUTE_LIMITS
};

/* `Gather` in mute.plk. Its routine takes the findings, and a flag of 0 or 1 for each frame of the
 * faded signal. */
typedef struct plait_mute_gather {
    plait_positions starts, stops; /* the range of findings that each frame covers */
    int32_t flags, findings;
    int32_t shortest_run; /* the fewest consecutive frames beyond their levels that count */
} plait_mute_gather;

/* `Fade` in mute.plk. Its routine takes the frames, the flags and the weights. */
typedef struct plait_mute_fade {
    int32_t frames, columns, pitch;
    int32_t lead, flags; /* flags before the first frame's, and in all */
    int32_t window;
} plait_mute_fade;

enum {
    PLAIT_MUTE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_find_saturation);
PLAIT_VECTOR_DECLARE(plait_gather_flags);
PLAIT_VECTOR_DECLARE(plait_mute_flagged);

#endif
