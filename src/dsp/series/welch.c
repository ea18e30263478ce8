/* Welch's power spectrum of a series, in float64. Each task sums the periodograms of one block of
 * windows, and the blocks' sums are added in order. */
#include "dsp/measure/welch.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "dsp/fft/chirp.h"
#include "dsp/series/welch.h"

#include <inttypes.h>
#include <math.h>

enum {
    ENOUGH_PIECES = 256,
    LEAST_WINDOWS = 8 /* in a block */
};

typedef struct estimate {
    plait_series_call call;
    plait_welch_params params;
    int64_t windows, blocks;
    double *taper;
    plait_complex *tables; /* `points` each for the roots, the chirp and its response */
    double *sums;          /* channels x blocks x bins */
} estimate;

/* Splits the windows into blocks, aiming at ENOUGH_PIECES over all the channels, and chooses the
 * FFT's length. A block has an even number of windows, since they are transformed in pairs. */
static plait_status lay_out(estimate *self) {
    plait_welch_params *params = &self->params;
    int64_t length = plait_series_length(&self->call.input), padded = params->options.padded;
    if (length < params->options.length)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a signal of %" PRId64 " samples is shorter than the window of %" PRId64,
                          length, params->options.length);
    self->windows = (length - params->options.length) / params->options.step + 1;
    int64_t blocks = plait_divide_up(ENOUGH_PIECES, plait_max(self->call.channels, 1));
    int64_t each = plait_max(plait_divide_up(self->windows, blocks), LEAST_WINDOWS);
    params->windows = plait_round_up(plait_min(each, self->windows), 2);
    self->blocks = plait_divide_up(self->windows, params->windows);
    params->bins = plait_welch_bins(&params->options);
    params->points = padded & (padded - 1) ? plait_chirp_length(padded) : padded;
    return plait_series_check_length(&self->call, params->bins);
}

/* Fills the taper and the FFT's roots. If the padded length is not a power of two, it also makes
 * the chirp and its frequency response for Bluestein's algorithm. */
static void fill_tables(estimate *self) {
    plait_welch_params *params = &self->params;
    int64_t padded = params->options.padded;
    for (int64_t i = 0; i < params->options.length; i++)
        self->taper[i] = plait_welch_weight(&params->options, i);
    for (int64_t i = 0; i < params->points / 2; i++)
        self->tables[i] = plait_root_of_unity(i, params->points);
    params->taper = self->taper;
    params->roots = self->tables;
    if (params->points == padded)
        return;
    plait_complex *chirp = self->tables + params->points, *response = chirp + params->points;
    plait_chirp_fill(chirp, padded);
    memcpy(response, chirp, (size_t)padded * sizeof *chirp);
    plait_chirp_to_response(response, padded);
    params->chirp = chirp;
    params->response = response;
}

static plait_status add_up(const estimate *self) {
    const plait_welch_params *params = &self->params;
    plait_series_call call = self->call;
    call.output = plait_series_of(self->sums, call.channels, self->blocks * params->bins);
    plait_pieces pieces = {.activity = "finding spectra",
                           .blocks = self->blocks,
                           .input_step = params->windows * params->options.step,
                           .output_step = params->bins,
                           .scratch = 5 * params->points + params->bins,
                           .cost = 16 * (double)params->windows * (double)params->points,
                           .params = params};
    plait_series_fit_lanes(&call, call.channels * pieces.blocks);
    return plait_pieces_run(&call, &pieces, PLAIT_VECTOR_PICK(plait_welch_run, call.isa));
}

/* Adds the blocks' sums in order, and scales their mean to a density or a power spectrum. Each sum
 * already includes its negative frequency, so 0 Hz and Nyquist, which are their own mirrors, are
 * halved. */
static void store_means(const estimate *self, double rate) {
    const plait_welch_options *options = &self->params.options;
    double total = 0, squares = 0;
    for (int64_t i = 0; i < options->length; i++) {
        total += self->taper[i];
        squares += self->taper[i] * self->taper[i];
    }
    double scale = options->scaling == PLAIT_SCALING_DENSITY ? rate * squares : total * total;
    int64_t bins = self->params.bins;
    for (int64_t channel = 0; channel < self->call.channels; channel++)
        for (int64_t bin = 0; bin < bins; bin++) {
            double sum = 0, share = bin == 0 || 2 * bin == options->padded ? 0.5 : 1;
            for (int64_t block = 0; block < self->blocks; block++)
                sum += self->sums[(channel * self->blocks + block) * bins + bin];
            plait_series_set(&self->call.output, channel, bin,
                             share * sum / (scale * (double)self->windows));
        }
}

static plait_status run(estimate *self, double rate) {
    if (!self->taper || !self->tables || !self->sums)
        return PLAIT_ERROR_MEMORY;
    fill_tables(self);
    PLAIT_TRY(add_up(self));
    store_means(self, rate);
    return PLAIT_OK;
}

plait_status plait_series_welch(plait_stream *stream, plait_series output, plait_series input,
                                double rate, const plait_welch_options *welch,
                                const plait_series_options *options) {
    estimate self = {0};
    PLAIT_TRY(plait_series_begin(&self.call, stream, output, input, options));
    PLAIT_TRY(plait_options_read(&self.params.options, sizeof self.params.options, welch));
    PLAIT_TRY(plait_welch_complete(&self.params.options));
    if (!(rate > 0 && isfinite(rate)))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the rate must be above zero, not %g", rate);
    PLAIT_TRY(lay_out(&self));
    self.taper = plait_allocate((size_t)self.params.options.length, sizeof *self.taper);
    self.tables = plait_allocate(3 * (size_t)self.params.points, sizeof *self.tables);
    self.sums = plait_allocate((size_t)(self.call.channels * self.blocks * self.params.bins),
                               sizeof *self.sums);
    plait_float_mode mode = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = run(&self, rate);
    plait_float_mode_set(mode);
    plait_free(self.taper);
    plait_free(self.tables);
    plait_free(self.sums);
    return status;
}
