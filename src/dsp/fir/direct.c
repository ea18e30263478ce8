#include "dsp/fir/direct.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/fir/filter.h"
#include "dsp/narrow/narrow.h"
#include "dsp/padded_input.h"
#include "dsp/routine.h"

#include "dsp/fir/downsample.plk.h"
#include "dsp/fir/fir.plk.h"

/* A polyphase decimation kernel for filters that only lower the rate, with the same bytes as the
 * tiled one.
 *
 * The tiles of such a filter overlap widely in their input, and most of their taps are zeros. This
 * kernel reads each input row once, and adds it to every output that depends on it. */

/* Zeroed, it is unused and safe to release. */
typedef struct downsampler_state {
    const plait_fir_operator *fir; /* borrowed */
    plait_buffer *taps;
    plait_routine routine;
} downsampler_state;

enum {
    MOST_SUMS = 24,  /* running sums that fit an item's registers */
    LEAST_DOWN = 4,  /* below this factor, the tiled kernel is faster */
    MOST_DOWN = 128, /* as in downsample.plk */
    SHORTEST_RUN = 8,
    LONGEST_RUN = 256,
    BUSY_ITEMS = 1 << 15 /* items needed to keep a GPU's memory busy */
};

/* `Params` in downsample.plk. */
typedef struct downsample_params {
    plait_padded_input source;
    int32_t frames, width;
    int32_t length, down;
    int32_t run;   /* outputs that one item computes */
    int32_t first; /* the first row that the first output needs */
} downsample_params;

/* How many outputs depend on one input row. */
static int64_t count_sums(const plait_fir_operator *fir) {
    return plait_divide_up(fir->length, fir->base.down);
}

static bool downsampler_suits(const plait_fir_operator *fir, const plait_device *device) {
    return plait_device_describe(device)->target != PLAIT_TARGET_CPU && !fir->differences &&
           fir->base.up == 1 && fir->base.down >= LEAST_DOWN && fir->base.down <= MOST_DOWN &&
           count_sums(fir) <= MOST_SUMS;
}

/* Waits for the upload. The caller releases the downsampler, also after a failure. */
static plait_status make_downsampler(downsampler_state *downsampler, plait_stream *stream,
                                     const plait_fir_operator *fir) {
    plait_constant sums = {"SUMS", (double)count_sums(fir)};
    plait_routine_source source = {.task = NULL,
                                   .text = downsample_source,
                                   .file_name = "downsample.plk",
                                   .kernel_name = "downsample",
                                   .constants = &sums,
                                   .constant_count = 1};
    downsampler->fir = fir;
    PLAIT_TRY(plait_routine_make(&downsampler->routine, plait_stream_device(stream), &source));
    return plait_upload(stream, PLAIT_FLOAT32, fir->taps, fir->length, &downsampler->taps);
}

static void release_downsampler(downsampler_state *downsampler) {
    plait_buffer_release(downsampler->taps);
}

static plait_status run_downsampler(const downsampler_state *downsampler, plait_stream *stream,
                                    plait_frames output, plait_frames input) {
    const plait_fir_operator *fir = downsampler->fir;
    int64_t frames = plait_frames_count(output), quads = output.columns.width / 4;
    /* Each run rereads one filter length of input, so runs are as long as still leaves enough
     * items. */
    int64_t run = plait_clamp(frames * quads / BUSY_ITEMS, SHORTEST_RUN, LONGEST_RUN);
    downsample_params made = {
        .source = {(int32_t)plait_frames_count(input), input.columns.pitch, (int32_t)fir->edges},
        .frames = (int32_t)frames,
        .width = output.columns.width,
        .length = (int32_t)fir->length,
        .down = (int32_t)fir->base.down,
        .run = (int32_t)run,
        .first =
            (int32_t)(output.range.start * fir->base.down - fir->base.before - input.range.start),
    };
    plait_routine_call call = {
        .spans = {plait_frames_span(output), plait_frames_span(input),
                  plait_buffer_span(downsampler->taps)},
        .params = &made,
        .params_size = sizeof made,
        .items = plait_divide_up(frames, run) * quads,
    };
    return plait_routine_launch(&downsampler->routine, stream, &call);
}

enum {
    LONG_PERIOD = 8 /* tiles: in so long a period, one partly filled tile costs little */
};

typedef struct convolver {
    plait_fir_operator fir;
    plait_fir_tiling tiling;
    int64_t tile; /* output frames */
    plait_buffer *bands;
    plait_routine routine;
    downsampler_state downsampler; /* replaces `bands` and `routine` where it applies */
} convolver;

/* Sets the parts of the tiling that are the same in every pass. The period is a multiple of `up`,
 * after which the filter's phases repeat; it is lengthened to fill whole tiles if that is cheap. */
static void choose_tiling(convolver *self, int64_t tile, int64_t row_step) {
    const plait_operator *base = &self->fir.base;
    int64_t period = base->up;
    while (period % tile != 0 && period < LONG_PERIOD * tile)
        period += base->up;
    int64_t spread = plait_divide_up((tile - 1) * base->down, base->up);
    self->tile = tile;
    self->tiling = (plait_fir_tiling){
        .source = {.edges = (int32_t)self->fir.edges},
        .up = (int32_t)base->up,
        .down = (int32_t)base->down,
        .rows = (int32_t)plait_round_up(base->before + 1 + spread + base->after, row_step),
        .period_outputs = (int32_t)period,
        .period_inputs = (int32_t)(period / base->up * base->down),
        .period_tiles = (int32_t)plait_divide_up(period, tile),
        .before = (int32_t)base->before,
        .differences = self->fir.differences,
    };
}

static plait_status tune(plait_operator *base, plait_device *device) {
    if (plait_device_describe(device)->target == PLAIT_TARGET_CPU)
        choose_tiling((convolver *)base,
                      plait_routine_isa(device) == PLAIT_ISA_AVX512 ? PLAIT_FIR_AVX512_TILE
                                                                    : PLAIT_FIR_VECTOR_TILE,
                      1);
    return PLAIT_OK;
}

static int64_t count_band_values(const convolver *self) {
    return (int64_t)self->tiling.period_tiles * self->tiling.rows * self->tile;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    demand.bytes += count_band_values((const convolver *)base) * (int64_t)sizeof(float);
    return plait_operator_demand(base, demand);
}

/* Fills a tile's banded matrix: for each input row, the tap that it meets in each of the
 * outputs. */
static void fill_band(const convolver *self, int64_t tile, float *band) {
    const plait_fir_operator *fir = &self->fir;
    int64_t up = self->tiling.up, down = self->tiling.down, first_output = tile * self->tile;
    int64_t first_input = first_output * down / up - fir->base.before;
    for (int64_t row = 0; row < self->tiling.rows; row++)
        for (int64_t k = 0; k < self->tile; k++) {
            int64_t tap = fir->delay + (first_output + k) * down - (first_input + row) * up;
            band[row * self->tile + k] = tap >= 0 && tap < fir->length ? fir->taps[tap] : 0;
        }
}

static plait_status upload_bands(convolver *self, plait_stream *stream) {
    float *bands = plait_allocate((size_t)count_band_values(self), sizeof *bands);
    if (!bands)
        return PLAIT_ERROR_MEMORY;
    for (int64_t tile = 0; tile < self->tiling.period_tiles; tile++)
        fill_band(self, tile, bands + tile * self->tiling.rows * self->tile);
    plait_status status =
        plait_upload(stream, PLAIT_FLOAT32, bands, count_band_values(self), &self->bands);
    plait_free(bands);
    return status;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    convolver *self = (convolver *)base;
    plait_device *device = plait_stream_device(stream);
    if (downsampler_suits(&self->fir, device))
        return make_downsampler(&self->downsampler, stream, &self->fir);
    plait_constant differences = {"DIFFERENCES", self->fir.differences};
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_fir_convolve, plait_routine_isa(device)),
        .text = fir_source,
        .file_name = "fir.plk",
        .kernel_name = "convolve",
        .constants = &differences,
        .constant_count = 1,
    };
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    return upload_bands(self, stream);
}

static int32_t tile_of(const convolver *self, int64_t frame) {
    const plait_fir_tiling *tiling = &self->tiling;
    return (int32_t)(frame / tiling->period_outputs * tiling->period_tiles +
                     frame % tiling->period_outputs / self->tile);
}

/* Completes the tiling for one step: which tiles it covers, and where they lie in the buffers. */
static plait_fir_tiling tile_step(const convolver *self, const plait_step *step,
                                  plait_columns columns) {
    plait_fir_tiling tiling = self->tiling;
    tiling.source.pitch = columns.pitch;
    tiling.analogue = columns.analogue;
    tiling.width = columns.width;
    int64_t periods = step->output.start / tiling.period_outputs;
    int64_t origin = periods * tiling.period_outputs;
    tiling.source.frames = (int32_t)(step->input.stop - step->input.start);
    tiling.frames = (int32_t)(step->output.stop - step->output.start);
    tiling.first_tile = tile_of(self, step->output.start - origin);
    tiling.stop_tile = tile_of(self, step->output.stop - 1 - origin) + 1;
    tiling.output_origin = (int32_t)(origin - step->output.start);
    tiling.input_origin =
        (int32_t)(periods * tiling.period_inputs - self->fir.base.before - step->input.start);
    return tiling;
}

/* Convolves frames in the wide layout, with the downsampler if `prepare` chose it, and otherwise by
 * multiplying each tile's input rows by its banded matrix of taps. */
static plait_status run_wide(plait_operator *base, plait_stream *stream, const plait_step *step,
                             plait_frames *frames) {
    convolver *self = (convolver *)base;
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    if (self->downsampler.fir)
        return run_downsampler(&self->downsampler, stream, *frames, input);
    plait_fir_tiling tiling = tile_step(self, step, input.columns);
    int64_t tiles = tiling.stop_tile - tiling.first_tile;
    plait_routine_call call = {
        .spans = {[PLAIT_FIR_OUTPUT] = plait_frames_span(*frames),
                  [PLAIT_FIR_INPUT] = plait_frames_span(input),
                  [PLAIT_FIR_BANDS] = plait_buffer_span(self->bands)},
        .params = &tiling,
        .params_size = sizeof tiling,
        .items = plait_round_up(tiles, PLAIT_FIR_GROUP_TILES) *
                 plait_round_up(tiling.width / 4, PLAIT_FIR_GROUP_QUADS),
        .tasks = plait_divide_up(tiles, PLAIT_FIR_TASK_TILES) *
                 plait_divide_up(tiling.width, PLAIT_FIR_TASK_COLUMNS),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    return plait_run_interleaved(base, stream, step, frames, ((convolver *)base)->fir.edges,
                                 run_wide);
}

static void release(plait_operator *base) {
    convolver *self = (convolver *)base;
    plait_buffer_release(self->bands);
    release_downsampler(&self->downsampler);
    plait_free(self->fir.taps);
}

plait_status plait_fir_direct_create(const plait_fir *fir, const plait_signal *input,
                                     plait_operator **created) {
    static const plait_operator_type type = {
        .tune = tune, .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    convolver *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_fir_operator_set_up(&self->fir, fir));
    self->fir.base.out_of_place = self->fir.base.takes_narrow = true;
    choose_tiling(self, PLAIT_FIR_TILE, PLAIT_FIR_BATCH);
    return PLAIT_OK;
}
