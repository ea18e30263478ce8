/* Finding stimulation artefacts in a filtered signal and blanking them, as CatGT's -gfix does.
 *
 * A frame is a *peak* if enough spatial columns are both at `level` or beyond, and differ from the
 * frame before by `jump` or more. It is *unsettled* if it is a peak, or if the columns above
 * +settle outnumber those below -settle by enough, or the reverse; noise adds to both counts alike.
 *
 * A frame is flagged if a peak lies at most REACH frames before it, with no more than `after`
 * settled frames in a row from there up to and including itself. The same holds for a later peak,
 * with `before`.
 *
 * A flagged frame's anchors are the nearest unflagged frames, l frames before it and r after. If
 * l + r <= LONGEST, it becomes fma(l x inverse[l + r], right - left, left), flushed, where
 * inverse[n] is 1 / n in float32. An anchor beyond the end of the segment is taken to equal the
 * other, or to be 0. Otherwise it becomes fma(fade(l), left, fade(r) x right), flushed, where
 * fade(d) = max(1 - 2 d / LONGEST, 0), and a missing anchor is 0. */
#ifndef PLAIT_DSP_BLANK_AUTOBLANK_H
#define PLAIT_DSP_BLANK_AUTOBLANK_H

#include "base/dispatch.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_autoblank_stage;

/* `Params` in autoblank.plk. Its routines take the frames and a finding for each; the findings and
 * a flag of 0 or 1 for each; and the frames, the flags and the table `inverse`. */
typedef struct plait_autoblank_params {
    int32_t frames, pitch;
    int32_t tested, columns; /* the columns that are tested, and those that are blanked */
    int32_t first, stop;     /* the frames to change */
    int32_t enough, before, after, zeros;
    float level, jump, settle;
} plait_autoblank_params;

/* The findings. */
enum {
    PLAIT_AUTOBLANK_SETTLED,
    PLAIT_AUTOBLANK_UNSETTLED,
    PLAIT_AUTOBLANK_PEAK
};

enum {
    PLAIT_AUTOBLANK_REACH = 192,
    PLAIT_AUTOBLANK_LONGEST = 256,
    PLAIT_AUTOBLANK_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_find_artefacts);
PLAIT_VECTOR_DECLARE(plait_flag_artefacts);
PLAIT_VECTOR_DECLARE(plait_blank_flagged);

#endif
