#include "dsp/fir/direct_vector.h"

#include "dsp/fir/source_vector.h"
#include "dsp/routine.h"

enum {
    SUMS = PLAIT_REGISTERS / 2 /* vectors of results that are kept in registers */
};

typedef struct tile {
    const float *band;
    int64_t input_row, output_row;
    int64_t start, stop; /* its results that are wanted */
    bool inside;         /* it needs no row beyond the input's ends */
} tile;

static tile find_tile(const plait_routine_job *job, int64_t index) {
    const plait_fir_tiling *tiling = job->shape;
    int64_t period = index / tiling->period_tiles;
    int64_t phase = index % tiling->period_tiles * PLAIT_FIR_TILE;
    tile found = {
        .band = (const float *)job->data[PLAIT_FIR_BANDS] + phase * tiling->rows,
        .input_row = tiling->input_origin + period * tiling->period_inputs +
                     phase * tiling->down / tiling->up,
        .output_row = tiling->output_origin + period * tiling->period_outputs + phase,
    };
    found.start = plait_max(-found.output_row, 0);
    found.stop = plait_min(plait_min(PLAIT_FIR_TILE, tiling->period_outputs - phase),
                           tiling->frames - found.output_row);
    found.inside = found.input_row >= 0 && found.input_row + tiling->rows <= tiling->source.frames;
    return found;
}

static float *output_at(const plait_routine_job *job, const tile *of, int64_t result) {
    const plait_fir_tiling *tiling = job->shape;
    return (float *)job->data[PLAIT_FIR_OUTPUT] + (of->output_row + result) * tiling->source.pitch;
}

/* SUMS results of one vector of columns, from result `first` of the tile. */
PLAIT_INLINE void convolve_across(const plait_routine_job *job, const tile *of, int64_t column,
                                  int first, bool inside) {
    const plait_fir_tiling *tiling = job->shape;
    const float *input = (const float *)job->data[PLAIT_FIR_INPUT] + column;
    const float *taps = of->band + first;
    plait_fir_source source = tiling->source;
    vfloat sums[SUMS];
    PLAIT_UNROLL
    for (int k = 0; k < SUMS; k++)
        sums[k] = vsplat(0);
    for (int64_t row = of->input_row, stop = row + tiling->rows; row < stop; row++) {
        if (inside)
            __builtin_prefetch(input + row * source.pitch + PLAIT_STRIP, 0, 2);
        vfloat x =
            inside ? vload(input + row * source.pitch) : plait_fir_source_load(source, input, row);
        PLAIT_UNROLL
        for (int k = 0; k < SUMS; k++)
            sums[k] = vfma(vsplat(taps[k]), x, sums[k]);
        taps += PLAIT_FIR_TILE;
    }
    PLAIT_UNROLL
    for (int k = 0; k < SUMS; k++)
        if (first + k >= of->start && first + k < of->stop)
            vstore(output_at(job, of, first + k) + column, vflush(sums[k]));
}

static void convolve_wide(const plait_routine_job *job, const tile *tiles, int64_t count) {
    const plait_fir_tiling *tiling = job->shape;
    for (int64_t column = 0; column < tiling->analogue; column += PLAIT_LANES)
        for (const tile *each = tiles; each < tiles + count; each++)
            for (int first = 0; first < PLAIT_FIR_TILE; first += SUMS) {
                if (each->inside)
                    convolve_across(job, each, column, first, true);
                else
                    convolve_across(job, each, column, first, false);
            }
}

static void clear_columns(const plait_routine_job *job, const tile *of, int64_t first) {
    const plait_fir_tiling *tiling = job->shape;
    for (int64_t column = first; column < tiling->width; column += PLAIT_LANES)
        for (int64_t k = of->start; k < of->stop; k++)
            vstore(output_at(job, of, k) + column, vsplat(0));
}

void PLAIT_VECTOR_NAME(plait_fir_convolve)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_fir_tiling *tiling = job->shape;
    int64_t first = tiling->first_tile + index * PLAIT_FIR_TASK_TILES;
    int64_t count = plait_min(PLAIT_FIR_TASK_TILES, tiling->stop_tile - first);
    tile tiles[PLAIT_FIR_TASK_TILES];
    for (int64_t t = 0; t < count; t++) {
        tiles[t] = find_tile(job, first + t);
        clear_columns(job, &tiles[t], plait_round_up(tiling->analogue, PLAIT_LANES));
    }
    convolve_wide(job, tiles, count);
}
