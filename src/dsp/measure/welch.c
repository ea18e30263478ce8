#include "dsp/measure/welch.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    USUAL_LENGTH = 256,
    /* Values in a batch of spectra: what a cache holds, or what keeps a GPU busy. */
    CPU_BATCH_VALUES = 1 << 21,
    GPU_BATCH_VALUES = 1 << 25
};

/* Each window is a0 - a1 cos(x) + a2 cos(2x), over one period. */
static const double cosine_terms[][3] = {
    [PLAIT_TAPER_HANN] = {0.5, 0.5, 0},
    [PLAIT_TAPER_HAMMING] = {0.54, 0.46, 0},
    [PLAIT_TAPER_BLACKMAN] = {0.42, 0.5, 0.08},
    [PLAIT_TAPER_BOXCAR] = {1, 0, 0},
};

plait_status plait_welch_complete(plait_welch_options *options) {
    if (options->weights && options->length == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a window's weights need its length");
    int64_t length = options->length = options->length ? options->length : USUAL_LENGTH;
    options->step = options->step ? options->step : length - length / 2;
    options->padded = options->padded ? options->padded : length;
    if (length < 1 || length > options->padded || options->padded > PLAIT_DFT_LONGEST)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a window of %" PRId64 " samples, padded to %" PRId64
                          ", will not do: both must be from 1 to %d, and in that order",
                          length, options->padded, PLAIT_DFT_LONGEST);
    if (options->step < 1 || options->step > length)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the step, %" PRId64 ", must be from 1 to the window's length, %" PRId64,
                          options->step, length);
    if ((size_t)options->window >= PLAIT_COUNT(cosine_terms) ||
        (size_t)options->detrend > PLAIT_DETREND_NONE ||
        (size_t)options->scaling > PLAIT_SCALING_SPECTRUM)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the window, detrend or scaling is unknown");
    return PLAIT_OK;
}

static plait_dft_size choose_size(const plait_welch_options *options, int width,
                                  bool large_batches) {
    plait_dft_size size = {.length = options->padded, .real = true, .blocks = 1, .width = width};
    int64_t each = plait_dft_rows(size) * width + plait_dft_bytes(size) / (int64_t)sizeof(float);
    size.blocks = plait_divide_up(large_batches ? GPU_BATCH_VALUES : CPU_BATCH_VALUES, each);
    return size;
}

static int64_t sum_count(const plait_welch_options *options, int width) {
    return 2 * plait_welch_bins(options) * width;
}

int64_t plait_welch_bytes(const plait_welch_options *options, plait_columns columns,
                          bool large_batches) {
    plait_dft_size size = choose_size(options, columns.width, large_batches);
    int64_t values = (plait_dft_rows(size) + PLAIT_TREND_ROWS) * size.blocks * size.width +
                     2 * sum_count(options, size.width) + options->length;
    return values * (int64_t)sizeof(float) + plait_dft_bytes(size) +
           plait_rechunker_bytes(options->length, columns);
}

static plait_summary_params describe_windows(const plait_welch_options *options, int64_t count) {
    double length = (double)options->length;
    bool sloped = options->detrend == PLAIT_DETREND_LINEAR && length > 1;
    return (plait_summary_params){.blocks = (int32_t)count,
                                  .length = (int32_t)length,
                                  .step = (int32_t)options->step,
                                  .mean_scale = (float)(1 / length),
                                  .slope_scale =
                                      sloped ? (float)(12 / (length * (length * length - 1))) : 0};
}

/* The general path: finds the windows' trends, and then transforms them and adds their power. */
static plait_status add_in_steps(const plait_welch *self, plait_stream *stream, plait_frames frames,
                                 plait_summary_params windows) {
    if (self->options.detrend != PLAIT_DETREND_NONE)
        PLAIT_TRY(plait_summarise(&self->find_trends, stream, self->trends, frames, NULL, windows));
    int width = frames.columns.width;
    plait_dft_input input = {.blocks = {plait_frames_span(frames), windows.blocks, windows.step,
                                        width, frames.columns.pitch},
                             .rows = windows.length,
                             .taper = plait_buffer_span(self->taper),
                             .trends = plait_buffer_span(self->trends)};
    int64_t rows = plait_dft_rows((plait_dft_size){.length = self->options.padded, .real = true});
    plait_blocks scratch = {.span = plait_buffer_span(self->scratch),
                            .count = windows.blocks,
                            .stride = rows,
                            .width = width,
                            .pitch = width};
    return plait_dft_add_power(self->dft, stream, plait_buffer_span(self->sums), &input, scratch);
}

static plait_status take(plait_rechunker *rechunker, plait_stream *stream, plait_frames frames,
                         int64_t count) {
    plait_welch *self = (plait_welch *)rechunker;
    if (count == 0)
        return PLAIT_OK;
    plait_summary_params windows = describe_windows(&self->options, count);
    bool fresh = self->windows == 0;
    self->windows += count;
    return self->dft ? add_in_steps(self, stream, frames, windows)
                     : plait_periodogram_add(&self->periodogram, stream, self->sums, frames,
                                             self->taper, windows, fresh);
}

double plait_welch_weight(const plait_welch_options *options, int64_t index) {
    if (options->weights)
        return options->weights[index];
    const double *terms = cosine_terms[options->length > 1 ? options->window : PLAIT_TAPER_BOXCAR];
    double half_turns = 2 * (double)index / (double)options->length;
    double weight = terms[0] - terms[1] * plait_cos_pi(half_turns);
    return terms[2] == 0 ? weight : weight + terms[2] * plait_cos_pi(2 * half_turns);
}

/* The taper's size cancels in the result, so it is scaled to suit float32. */
static plait_status fill_taper(plait_welch *self, double *weights, float *taper) {
    double largest = 0;
    for (int64_t i = 0; i < self->options.length; i++) {
        weights[i] = plait_welch_weight(&self->options, i);
        largest = fmax(largest, fabs(weights[i]));
    }
    for (int64_t i = 0; i < self->options.length; i++) {
        double weight = taper[i] = plait_signal_round(weights[i] / largest);
        self->taper_sum += weight;
        self->taper_squares += weight * weight;
    }
    if (!isfinite(self->taper_sum) ||
        (self->options.scaling == PLAIT_SCALING_SPECTRUM && self->taper_sum == 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the window's weights must be finite, and must not come to nothing");
    return PLAIT_OK;
}

static plait_status upload_taper(plait_welch *self, plait_stream *stream) {
    float *taper = plait_allocate((size_t)self->options.length, sizeof *taper);
    double *weights = plait_allocate((size_t)self->options.length, sizeof *weights);
    plait_status status = taper && weights ? fill_taper(self, weights, taper) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_upload(stream, PLAIT_FLOAT32, taper, self->options.length, &self->taper);
    plait_free(weights);
    plait_free(taper);
    return status;
}

static plait_status fill_with_zeros(plait_stream *stream, plait_buffer *buffer) {
    plait_buffer *zeros = NULL;
    int64_t count = plait_buffer_count(buffer);
    PLAIT_TRY(plait_buffer_create(plait_stream_device(stream), PLAIT_ON_HOST, PLAIT_FLOAT32, count,
                                  &zeros));
    memset(plait_span_data(plait_buffer_span(zeros)), 0, (size_t)count * sizeof(float));
    plait_status status =
        plait_stream_copy(stream, plait_buffer_span(buffer), plait_buffer_span(zeros));
    plait_buffer_release(zeros);
    return status;
}

static plait_status make_steps(plait_welch *self, plait_stream *stream, plait_dft_size size) {
    plait_device *device = plait_stream_device(stream);
    int64_t all_columns = size.blocks * size.width;
    PLAIT_TRY(plait_dft_create(stream, size, &self->dft));
    PLAIT_TRY(plait_summariser_make(&self->find_trends, device, PLAIT_SUMMARY_TRENDS));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  PLAIT_TREND_ROWS * all_columns, &self->trends));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  plait_dft_rows(size) * all_columns, &self->scratch));
    return self->options.detrend == PLAIT_DETREND_NONE ? fill_with_zeros(stream, self->trends)
                                                       : PLAIT_OK;
}

plait_status plait_welch_make(plait_welch *welch, plait_stream *stream,
                              const plait_welch_options *options, plait_columns columns,
                              bool large_batches) {
    plait_device *device = plait_stream_device(stream);
    plait_dft_size size = choose_size(options, columns.width, large_batches);
    bool fused = plait_periodogram_suits(options, device);
    int64_t most = fused ? 2 * size.blocks : size.blocks; /* squares take half a spectrum's room */
    *welch = (plait_welch){.rechunker = {take, options->length, options->step, .most = most},
                           .options = *options};
    PLAIT_TRY(plait_rechunker_make(&welch->rechunker, device, columns));
    PLAIT_TRY(upload_taper(welch, stream));
    PLAIT_TRY(fused
                  ? plait_periodogram_make(&welch->periodogram, stream, options, most * size.width)
                  : make_steps(welch, stream, size));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  sum_count(options, size.width), &welch->sums));
    return plait_welch_reset(welch, stream);
}

/* The fused kernel overwrites the sums with its first window. */
plait_status plait_welch_reset(plait_welch *welch, plait_stream *stream) {
    welch->windows = 0;
    return welch->dft ? fill_with_zeros(stream, welch->sums) : PLAIT_OK;
}

void plait_welch_release(plait_welch *welch) {
    plait_rechunker_release(&welch->rechunker);
    plait_periodogram_release(&welch->periodogram);
    plait_dft_release(welch->dft);
    plait_buffer_release(welch->taper);
    plait_buffer_release(welch->trends);
    plait_buffer_release(welch->scratch);
    plait_buffer_release(welch->sums);
}

/* Scales one bin's sums, and returns whether all are finite. It has no branch, so that it
 * vectorises. */
static bool scale_row(double *power, const float *sums, plait_columns columns, double factor) {
    int overflowed = 0;
    for (int column = 0; column < columns.analogue; column++) {
        float sum = sums[column], lost = sums[column + columns.width];
        overflowed |= !(fabsf(sum) <= FLT_MAX) | !(fabsf(lost) <= FLT_MAX);
        power[column] = ((double)sum + lost) * factor;
    }
    return !overflowed;
}

static plait_status scale_sums(const plait_welch *self, const float *sums, double rate,
                               double *power) {
    plait_columns columns = self->rechunker.held.columns;
    double divisor = (double)self->windows * (self->options.scaling == PLAIT_SCALING_DENSITY
                                                  ? rate * self->taper_squares
                                                  : self->taper_sum * self->taper_sum);
    for (int64_t bin = 0; bin < plait_welch_bins(&self->options); bin++) {
        double sides = bin == 0 || 2 * bin == self->options.padded ? 1 : 2;
        if (!scale_row(power + bin * columns.analogue, sums + 2 * bin * columns.width, columns,
                       sides / divisor))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the signal's power is too large for float32");
    }
    return PLAIT_OK;
}

plait_status plait_welch_refuse(const plait_welch_options *options) {
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "no stretch of the signal is as long as the window of %" PRId64
                      " samples: choose a shorter one",
                      options->length);
}

plait_status plait_welch_read(const plait_welch *welch, plait_stream *stream, double rate,
                              double *power) {
    if (welch->windows == 0)
        return plait_welch_refuse(&welch->options);
    plait_buffer *sums = NULL;
    PLAIT_TRY(plait_buffer_create(plait_stream_device(stream), PLAIT_ON_HOST, PLAIT_FLOAT32,
                                  plait_buffer_count(welch->sums), &sums));
    plait_status status =
        plait_stream_copy(stream, plait_buffer_span(sums), plait_buffer_span(welch->sums));
    if (status == PLAIT_OK)
        status = plait_stream_wait(stream);
    if (status == PLAIT_OK)
        status = scale_sums(welch, plait_span_data(plait_buffer_span(sums)), rate, power);
    plait_buffer_release(sums);
    return status;
}
