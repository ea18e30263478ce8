/* Blanking: replacing periods of the signal channels with a straight line, or with zeros.
 *
 * A period's anchors are the frames just before and just after it. For a period of n frames, let
 * step be 1 / (n + 1) in float32. The frame that is k frames after the left anchor has the weight
 * w = fma(k / 4096, 4096 step, (k % 4096) step), whose whole numbers are exact in float32, and
 * becomes fma(w, right - left, left), flushed. At the end of a segment, the missing anchor is taken
 * to equal the other. A period that covers a whole segment becomes zeros. */
#ifndef PLAIT_DSP_BLANK_BLANK_H
#define PLAIT_DSP_BLANK_BLANK_H

#include "base/dispatch.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_blank_stage;

/* The choices of plait_blank_fill_parameter. */
enum {
    PLAIT_BLANK_LINE,
    PLAIT_BLANK_ZERO
};

extern const plait_stage_parameter plait_blank_fill_parameter;

/* How many columns are blanked: the signal channels, in use or not. If there is none, all the
 * analogue channels are. */
int plait_blank_count_columns(const plait_signal *signal);

/* `Params` in blank.plk. The routine takes the frames, two rows of `width` values for the anchors
 * before and after them, and for each period that they touch its start and stop, modulo 2^32, and
 * its step. */
typedef struct plait_blank_params {
    int32_t frames, columns, width, pitch;
    int32_t first, stop; /* the frames to change; the others are there as anchors */
    int32_t periods;
    uint32_t origin;             /* the number of the first of `frames` */
    int32_t has_left, has_right; /* the first period's left anchor exists, and the last's right */
    int32_t zeros;
} plait_blank_params;

enum {
    PLAIT_BLANK_TASK_FRAMES = 64,
    PLAIT_BLANK_SPLIT = 4096
};

PLAIT_VECTOR_DECLARE(plait_blank_periods);

#endif
