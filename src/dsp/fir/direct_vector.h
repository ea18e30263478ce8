#ifndef PLAIT_DSP_FIR_DIRECT_VECTOR_H
#define PLAIT_DSP_FIR_DIRECT_VECTOR_H

#include "base/dispatch.h"
#include "dsp/source.h"

/* fir.plk repeats these. */
enum {
    PLAIT_FIR_TILE = 16,        /* output frames */
    PLAIT_FIR_GROUP_TILES = 4,  /* of a kernel's group, */
    PLAIT_FIR_GROUP_QUADS = 32, /* which has an item for each four columns of each */
    PLAIT_FIR_BATCH = 8         /* a band's rows are a multiple of this */
};

/* The vector code has shorter tiles, whose bands hold fewer zeros: a strip of one has just enough
 * sums to keep a processor busy. A zero tap changes no sum. */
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
    plait_source source;
    int32_t frames, analogue, width;
    int32_t up, down, rows;
    int32_t period_outputs, period_inputs, period_tiles;
    int32_t first_tile, stop_tile;
    int32_t output_origin, input_origin; /* the rows at which tile 0 would start */
    int32_t before;      /* rows that an output needs before the one at its instant */
    int32_t differences; /* whether the bands weigh them, as filter.h describes */
} plait_fir_tiling;

PLAIT_VECTOR_DECLARE(plait_fir_convolve);

#endif
