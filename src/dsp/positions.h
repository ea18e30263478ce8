/* Mapping the frames of a signal to those of the same signal at another rate, in exact integers. */
#ifndef PLAIT_DSP_POSITIONS_H
#define PLAIT_DSP_POSITIONS_H

#include "recording/fraction.h"

/* `Positions` in positions.plk. Frame i lies at or just after row
 * first + i x whole + (phase + i x rest) / up. */
typedef struct plait_positions {
    int32_t first, phase, whole, rest, up;
} plait_positions;

enum {
    PLAIT_POSITIONS_MOST_UP = 1 << 30 /* kernels add two remainders in 32 bits */
};

/* For frames from `start` on, whose rate is `ratio` times that of the rows. Row 0 holds frame
 * `origin` of the other signal. */
static inline plait_positions plait_positions_make(plait_fraction ratio, int64_t start,
                                                   int64_t origin) {
    plait_wide scaled = (plait_wide)start * ratio.denominator;
    return (plait_positions){.first = (int32_t)(scaled / ratio.numerator - origin),
                             .phase = (int32_t)(scaled % ratio.numerator),
                             .whole = (int32_t)(ratio.denominator / ratio.numerator),
                             .rest = (int32_t)(ratio.denominator % ratio.numerator),
                             .up = (int32_t)ratio.numerator};
}

/* Makes each frame's row the first at or after it. */
static inline plait_positions plait_positions_round_up(plait_positions of) {
    of.first += of.phase > 0;
    of.phase = (of.phase + of.up - 1) % of.up;
    return of;
}

static inline int64_t plait_positions_row(const plait_positions *of, int64_t frame) {
    int64_t row = of->first + frame * of->whole;
    return of->rest == 0 ? row : row + (of->phase + frame * of->rest) / of->up;
}

#endif
