#include "dsp/fir/direct.h"

#include "dsp/frames_vector.h"
#include "dsp/routine.h"

enum {
    TILE = PLAIT_STRIP_VECTORS == 1 ? PLAIT_FIR_AVX512_TILE : PLAIT_FIR_VECTOR_TILE
};

typedef struct tile {
    const float *band;
    int64_t input_row, output_row;
    int64_t start, stop;    /* the tile's outputs that are wanted */
    bool inside;            /* it needs no row beyond the input's ends */
    int64_t instants[TILE]; /* the input row at or before each result; only for differences */
} tile;

/* Locates a tile's banded matrix and its input and output rows. The matrices repeat in each period
 * of the filter's phases. Its wanted outputs are clipped to that period and to the step. */
static tile find_tile(const plait_routine_job *job, int64_t index) {
    const plait_fir_tiling *tiling = job->params;
    int64_t period = index / tiling->period_tiles;
    int64_t phase = index % tiling->period_tiles * TILE;
    int64_t origin = tiling->input_origin + period * tiling->period_inputs;
    tile found = {
        .band = (const float *)job->data[PLAIT_FIR_BANDS] + phase * tiling->rows,
        .input_row = origin + phase * tiling->down / tiling->up,
        .output_row = tiling->output_origin + period * tiling->period_outputs + phase,
    };
    found.start = plait_max(-found.output_row, 0);
    found.stop = plait_min(plait_min(TILE, tiling->period_outputs - phase),
                           tiling->frames - found.output_row);
    found.inside = found.input_row >= 0 && found.input_row + tiling->rows <= tiling->source.frames;
    for (int64_t k = 0; k < TILE && tiling->differences; k++)
        found.instants[k] = origin + tiling->before + (phase + k) * tiling->down / tiling->up;
    return found;
}

static float *output_at(const plait_routine_job *job, const tile *of, int64_t result) {
    const plait_fir_tiling *tiling = job->params;
    return (float *)job->data[PLAIT_FIR_OUTPUT] + (of->output_row + result) * tiling->source.pitch;
}

PLAIT_INLINE void convolve_strip(const plait_routine_job *job, const tile *of, int64_t column,
                                 bool inside, bool differences) {
    const plait_fir_tiling *tiling = job->params;
    const float *input = (const float *)job->data[PLAIT_FIR_INPUT] + column, *taps = of->band;
    plait_padded_input source = tiling->source;
    vfloat sums[TILE][PLAIT_STRIP_VECTORS];
    vfloat previous[PLAIT_STRIP_VECTORS]; /* the first row's difference has no weight */
    for (int j = 0; j < PLAIT_STRIP_VECTORS; j++)
        previous[j] = vsplat(0);
    PLAIT_UNROLL
    for (int k = 0; k < TILE; k++)
        for (int j = 0; j < PLAIT_STRIP_VECTORS; j++)
            sums[k][j] = vsplat(0);
    for (int64_t row = of->input_row, stop = row + tiling->rows; row < stop; row++, taps += TILE) {
        if (inside)
            __builtin_prefetch(input + row * source.pitch + PLAIT_STRIP, 0, 2);
        PLAIT_UNROLL
        for (int64_t j = 0; j < PLAIT_STRIP_VECTORS; j++) {
            const float *columns = input + j * PLAIT_LANES;
            vfloat x = inside ? vload(columns + row * source.pitch)
                              : plait_padded_load(source, columns, row);
            vfloat term = differences ? x - previous[j] : x;
            previous[j] = x;
            PLAIT_UNROLL
            for (int k = 0; k < TILE; k++)
                sums[k][j] = vfma(vsplat(taps[k]), term, sums[k][j]);
        }
    }
    PLAIT_UNROLL
    for (int k = 0; k < TILE; k++)
        for (int64_t j = 0; j < PLAIT_STRIP_VECTORS && k >= of->start && k < of->stop; j++) {
            vfloat sum = sums[k][j];
            if (differences)
                sum += vload(input + of->instants[k] * source.pitch + j * PLAIT_LANES);
            vstore(output_at(job, of, k) + column + j * PLAIT_LANES, vflush(sum));
        }
}

/* Convolves one task's tiles over one panel of columns. The branches pass constants, so that tiles
 * inside the input get inlined loops with no test for padding or differences. */
void PLAIT_VECTOR_NAME(plait_fir_convolve)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_fir_tiling *tiling = job->params;
    int64_t panels = plait_divide_up(tiling->width, PLAIT_FIR_TASK_COLUMNS);
    int64_t first = tiling->first_tile + index / panels * PLAIT_FIR_TASK_TILES;
    int64_t count = plait_min(PLAIT_FIR_TASK_TILES, tiling->stop_tile - first);
    tile tiles[PLAIT_FIR_TASK_TILES];
    for (int64_t t = 0; t < count; t++)
        tiles[t] = find_tile(job, first + t);
    int64_t column = index % panels * PLAIT_FIR_TASK_COLUMNS;
    int64_t stop = plait_min(column + PLAIT_FIR_TASK_COLUMNS, tiling->width);
    for (; column < stop; column += PLAIT_STRIP)
        for (const tile *each = tiles; each < tiles + count; each++) {
            if (!each->inside)
                convolve_strip(job, each, column, false, tiling->differences);
            else if (tiling->differences)
                convolve_strip(job, each, column, true, true);
            else
                convolve_strip(job, each, column, true, false);
        }
}
