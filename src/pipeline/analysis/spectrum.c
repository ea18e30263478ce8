/* The power spectrum of a plan's output, by Welch's method. */
#include <plait/spectrum.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "dsp/measure/welch.h"
#include "pipeline/analysis/analysis.h"

#include <string.h>

typedef struct request {
    plait_welch_options options;
    double *power;
} request;

static bool columns_are_channels(const plait_analysis *analysis) {
    const plait_signal *signal = analysis->signal;
    int same = 0;
    while (same < signal->columns.analogue && signal->channels[same] == same)
        same++;
    return same == analysis->channels;
}

/* Expands rows of analogue columns to rows of all channels. It works in place, so it starts from
 * the last row. */
static plait_status spread_rows(const plait_analysis *analysis, double *power, int64_t bins) {
    int64_t columns = analysis->signal->columns.analogue;
    double *found = plait_allocate((size_t)columns, sizeof *found);
    if (!found)
        return PLAIT_ERROR_MEMORY;
    for (int64_t bin = bins - 1; bin >= 0; bin--) {
        memcpy(found, power + bin * columns, (size_t)columns * sizeof *found);
        plait_analysis_report(analysis, power + bin * analysis->channels, found);
    }
    plait_free(found);
    return PLAIT_OK;
}

static plait_status collect(const plait_analysis *analysis, const plait_welch *welch,
                            double *power) {
    double rate = plait_fraction_to_double(analysis->signal->rate);
    PLAIT_TRY(plait_welch_read(welch, analysis->stream, rate, power));
    return columns_are_channels(analysis)
               ? PLAIT_OK
               : spread_rows(analysis, power, plait_welch_bins(&welch->options));
}

/* The memory needed, including two copies of the result: the downloaded one and the accumulated
 * one. */
static int64_t count_bytes(const plait_analysis *analysis, const plait_welch_options *options,
                           bool roomy) {
    plait_columns columns = analysis->signal->columns;
    return plait_welch_bytes(options, columns, roomy) +
           2 * plait_welch_bins(options) * columns.width * (int64_t)sizeof(double);
}

/* Computes the spectrum of the range. On a GPU it transforms larger batches of windows, if the
 * budget grants the memory for them; the result is the same. */
static plait_status estimate(plait_analysis *analysis, void *context) {
    const request *asked = context;
    if (analysis->range.stop - analysis->range.start < asked->options.length)
        return plait_welch_refuse(&asked->options);
    bool gpu = plait_device_describe(plait_stream_device(analysis->stream))->gpu;
    int64_t wanted = count_bytes(analysis, &asked->options, gpu);
    PLAIT_TRY(
        plait_analysis_reserve(analysis, count_bytes(analysis, &asked->options, false), wanted));
    plait_welch welch;
    plait_status status =
        plait_welch_make(&welch, analysis->stream, &asked->options, analysis->signal->columns,
                         gpu && analysis->room == wanted);
    if (status == PLAIT_OK)
        status =
            plait_analysis_feed(analysis, "finding spectra", analysis->range, &welch.rechunker);
    if (status == PLAIT_OK)
        status = collect(analysis, &welch, asked->power);
    plait_welch_release(&welch);
    return status;
}

plait_status plait_plan_welch(plait_plan *plan, plait_range range,
                              const plait_welch_options *options, double *power) {
    if (!power)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_welch was given NULL");
    request asked = {.power = power};
    PLAIT_TRY(plait_options_read(&asked.options, sizeof asked.options, options));
    PLAIT_TRY(plait_welch_complete(&asked.options));
    return plait_analysis_run(plan, range, estimate, &asked);
}
