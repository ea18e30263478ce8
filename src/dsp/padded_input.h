/* Padded input: reading past the ends of a segment. */
#ifndef PLAIT_DSP_PADDED_INPUT_H
#define PLAIT_DSP_PADDED_INPUT_H

#include "base/integer.h"

/* The padding modes, shown after the end of a segment a b c d. padded_input.plk repeats these
 * numbers. */
typedef enum plait_edges {
    PLAIT_EDGES_ZERO,
    PLAIT_EDGES_ODD,     /* 2d - c, 2d - b, 2d - a, and then zeros */
    PLAIT_EDGES_REFLECT, /* d c b a a b c d, and so on */
    PLAIT_EDGES_NEAREST,
    PLAIT_EDGES_ODD_HOLD /* as ODD, and then 2d - a for ever */
} plait_edges;

/* `PaddedInput` in padded_input.plk: the input of a pass, padded at both ends as if it were the
 * whole segment. Where an end is not the segment's, no result that is kept depends on its padding.
 */
typedef struct plait_padded_input {
    int32_t frames, pitch, edges;
} plait_padded_input;

/* A row of the padded input is input[row], or 2 x input[row] - input[mirror] if there is a mirror,
 * or zeros if there is neither. -1 stands for none. */
typedef struct plait_padded_row {
    int64_t row, mirror;
} plait_padded_row;

static inline plait_padded_row plait_padded_find_row(plait_padded_input padded, int64_t row) {
    int64_t frames = padded.frames, nearest = plait_clamp(row, 0, frames - 1);
    if (row == nearest || padded.edges == PLAIT_EDGES_NEAREST)
        return (plait_padded_row){nearest, -1};
    if (padded.edges == PLAIT_EDGES_REFLECT) {
        int64_t phase = (row < 0 ? -1 - row : row) % (2 * frames);
        return (plait_padded_row){plait_min(phase, 2 * frames - 1 - phase), -1};
    }
    int64_t mirror = 2 * nearest - row;
    if (padded.edges == PLAIT_EDGES_ODD_HOLD)
        return (plait_padded_row){nearest, plait_clamp(mirror, 0, frames - 1)};
    if (padded.edges == PLAIT_EDGES_ODD && mirror >= 0 && mirror < frames)
        return (plait_padded_row){nearest, mirror};
    return (plait_padded_row){-1, -1};
}

#endif
