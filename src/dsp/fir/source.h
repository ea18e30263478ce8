#ifndef PLAIT_DSP_FIR_SOURCE_H
#define PLAIT_DSP_FIR_SOURCE_H

#include "base/integer.h"
#include "dsp/fir/filter.h"

/* `Source` in source.plk: the input of a pass, extended at both ends as if it were the whole
 * segment. Where it is not, no result that is kept depends on the extension. */
typedef struct plait_fir_source {
    int32_t frames, pitch, edges;
} plait_fir_source;

/* A row of the extended input is input[row], or 2 x input[row] - input[mirror] if there is a
 * mirror, or zeros if there is neither. -1 stands for none. */
typedef struct plait_fir_origin {
    int64_t row, mirror;
} plait_fir_origin;

static inline plait_fir_origin plait_fir_source_find(plait_fir_source source, int64_t row) {
    int64_t frames = source.frames, nearest = plait_clamp(row, 0, frames - 1);
    if (row == nearest || source.edges == PLAIT_EDGES_NEAREST)
        return (plait_fir_origin){nearest, -1};
    if (source.edges == PLAIT_EDGES_REFLECT) {
        int64_t turn = (row < 0 ? -1 - row : row) % (2 * frames);
        return (plait_fir_origin){plait_min(turn, 2 * frames - 1 - turn), -1};
    }
    int64_t mirror = 2 * nearest - row;
    if (source.edges == PLAIT_EDGES_ODD && mirror >= 0 && mirror < frames)
        return (plait_fir_origin){nearest, mirror};
    return (plait_fir_origin){-1, -1};
}

#endif
