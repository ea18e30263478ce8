/* An FIR filter computed by direct convolution.
 *
 * Each result is one chain of fused multiply-adds from zero, earliest input first, and is then
 * flushed; a chain of differences is first added to the input at its instant. Products with zero
 * change nothing, so a tile of neighbouring results is computed as the product of a banded matrix
 * and all the frames that any of them needs. */
#ifndef PLAIT_DSP_FIR_DIRECT_H
#define PLAIT_DSP_FIR_DIRECT_H

#include "base/dispatch.h"
#include "dsp/fir/filter.h"
#include "dsp/padded_input.h"

plait_status plait_fir_direct_create(const plait_fir *fir, const plait_signal *input,
                                     plait_operator **created);

/* fir.plk repeats these constants. */
enum {
    PLAIT_FIR_TILE = 16,        /* output frames in a tile */
    PLAIT_FIR_GROUP_TILES = 4,  /* tiles in a kernel's group */
    PLAIT_FIR_GROUP_QUADS = 32, /* items for each of those tiles, with four columns each */
    PLAIT_FIR_BATCH = 8         /* a band's rows are a multiple of this */
};

/* The CPU uses shorter tiles, whose matrices hold fewer zeros. A strip of one tile has just enough
 * independent sums to hide their latency. A zero tap changes no sum, so the bytes are the same. */
enum {
    PLAIT_FIR_VECTOR_TILE = 4,
    PLAIT_FIR_AVX512_TILE = 8,
    PLAIT_FIR_TASK_TILES = 16,
    PLAIT_FIR_TASK_COLUMNS = 128
};

/* The spans. `BANDS` has a matrix of `rows` x TILE taps for each tile of a period. */
enum {
    PLAIT_FIR_OUTPUT,
    PLAIT_FIR_INPUT,
    PLAIT_FIR_BANDS
};

/* `Tiling` in fir.plk. The taps repeat after a period, whose last tile may be short. Tiles are
 * numbered from the start of the period that holds the first output frame. */
typedef struct plait_fir_tiling {
    plait_padded_input source;
    int32_t frames, analogue, width;
    int32_t up, down, rows;
    int32_t period_outputs, period_inputs, period_tiles;
    int32_t first_tile, stop_tile;
    int32_t output_origin, input_origin; /* the rows at which tile 0 would start */
    int32_t before;      /* rows that an output needs before the one at its instant */
    int32_t differences; /* whether the matrices weigh differences, as filter.h describes */
} plait_fir_tiling;

PLAIT_VECTOR_DECLARE(plait_fir_convolve);

#endif
