#ifndef PLAIT_DSP_MUTE_MUTE_VECTOR_H
#define PLAIT_DSP_MUTE_MUTE_VECTOR_H

#include "base/dispatch.h"
#include "dsp/positions.h"

/* `Search` in mute.plk. Its routine takes the frames, a value for each that is a sum of the
 * findings below, and the table of limits. */
typedef struct plait_mute_search {
    int32_t frames, columns, pitch, width;
    int32_t may_exceed, may_jump; /* the most columns that do so in a frame with no finding */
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
    plait_positions starts, stops; /* of each frame's findings */
    int32_t flags, findings;
    int32_t shortest_run; /* of frames that exceed their levels */
} plait_mute_gather;

/* `Fade` in mute.plk. Its routine takes the frames, the flags and the weights. */
typedef struct plait_mute_fade {
    int32_t frames, columns, pitch;
    int32_t lead, flags; /* those before the first frame's, and in all */
    int32_t window;
} plait_mute_fade;

enum {
    PLAIT_MUTE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_find_saturation);
PLAIT_VECTOR_DECLARE(plait_gather_flags);
PLAIT_VECTOR_DECLARE(plait_mute_flagged);

#endif
