/* Reading past the ends of a segment. */
#ifndef PLAIT_DSP_SOURCE_H
#define PLAIT_DSP_SOURCE_H

#include "base/integer.h"

/* What a segment a b c d is taken to be beyond its ends. source.plk repeats these numbers. */
typedef enum plait_edges {
    PLAIT_EDGES_ZERO,
    PLAIT_EDGES_ODD,     /* 2d - c, 2d - b, 2d - a, and then zeros */
    PLAIT_EDGES_REFLECT, /* d c b a a b c d, and so on */
    PLAIT_EDGES_NEAREST,
    PLAIT_EDGES_ODD_HOLD /* as ODD, and then 2d - a for ever */
} plait_edges;

/* `Source` in source.plk: the input of a pass, extended at both ends as if it were the whole
 * segment. Where it is not, no result that is kept depends on the extension. */
typedef struct plait_source {
    int32_t frames, pitch, edges;
} plait_source;

/* A row of the extended input is input[row], or 2 x input[row] - input[mirror] if there is a
 * mirror, or zeros if there is neither. -1 stands for none. */
typedef struct plait_source_row {
    int64_t row, mirror;
} plait_source_row;

static inline plait_source_row plait_source_find(plait_source source, int64_t row) {
    int64_t frames = source.frames, nearest = plait_clamp(row, 0, frames - 1);
    if (row == nearest || source.edges == PLAIT_EDGES_NEAREST)
        return (plait_source_row){nearest, -1};
    if (source.edges == PLAIT_EDGES_REFLECT) {
        int64_t turn = (row < 0 ? -1 - row : row) % (2 * frames);
        return (plait_source_row){plait_min(turn, 2 * frames - 1 - turn), -1};
    }
    int64_t mirror = 2 * nearest - row;
    if (source.edges == PLAIT_EDGES_ODD_HOLD)
        return (plait_source_row){nearest, plait_clamp(mirror, 0, frames - 1)};
    if (source.edges == PLAIT_EDGES_ODD && mirror >= 0 && mirror < frames)
        return (plait_source_row){nearest, mirror};
    return (plait_source_row){-1, -1};
}

#endif
