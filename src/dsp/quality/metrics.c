#include "dsp/quality/metrics.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "dsp/quality/metrics.plk.h"
#include "dsp/reference/common.h"
#include "dsp/routine.h"
#include "dsp/select/select.h"

#include <float.h>
#include <math.h>

enum {
    MOST_WINDOWS = 10,
    MOST_WINDOW_FRAMES = 10000,
    BACKGROUND_ROUNDS = 3
};

#define NOISE_BAND 0.1 /* its width below the Nyquist frequency, in cycles per sample */

/* A block holds a spike if it has this many times the background's power, and less than this share
 * of it in the noise band. White noise, such as a bad contact's crackle, has twice that share. */
#define SPIKE_POWER 5
#define SPIKE_HIGH_SHARE 0.1

struct plait_metrics {
    plait_columns columns;
    double rate;
    int64_t window_frames;
    plait_metrics_params params;
    plait_operator *selector, *median;
    plait_routine filter, correlate;
    plait_buffer *state, *sums;
    float *fetched; /* the sums of the latest window */

    int64_t observed;
    int windows;                                        /* windows so far that were not flat */
    double (*values)[PLAIT_METRIC_COUNT][MOST_WINDOWS]; /* for each spatial column */
};

static void design_high_pass(double cycles, plait_metrics_section *sections) {
    const int order = PLAIT_METRICS_SECTIONS;
    double gain = plait_sin_pi(cycles) / plait_cos_pi(cycles);
    for (int i = 0; i < order / 2; i++) {
        double feedback = gain + 2 * plait_cos_pi((i + 0.5) / order);
        sections[i] = (plait_metrics_section){(float)gain, (float)feedback,
                                              (float)(1 / (1 + gain * feedback))};
    }
}

static plait_status select_columns(plait_metrics *metrics, const plait_signal *input,
                                   const plait_signal *source) {
    int *channels = plait_allocate((size_t)input->columns.spatial, sizeof *channels);
    if (!channels)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < input->columns.spatial; column++)
        channels[column] = plait_signal_trace(input, column, source);
    plait_status status =
        plait_select_create(channels, input->columns.spatial, source, &metrics->selector);
    plait_free(channels);
    return status;
}

const plait_signal *plait_metrics_signal(const plait_metrics *metrics) {
    return &metrics->selector->output;
}

static int64_t block_count(const plait_metrics *metrics) {
    return plait_divide_up(metrics->window_frames, PLAIT_METRICS_BLOCK);
}

static int64_t sum_count(const plait_metrics *metrics) {
    return block_count(metrics) * PLAIT_METRICS_SUMS * metrics->columns.width;
}

plait_status plait_metrics_create(plait_operator *owner, plait_metrics **metrics) {
    plait_metrics *made = *metrics = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(select_columns(made, &owner->input, plait_signal_unfiltered(&owner->input)));
    const plait_signal *input = plait_metrics_signal(made);
    owner->observes_unfiltered = owner->out_of_place = true;
    owner->windows = plait_min(plait_divide_up(input->frames, MOST_WINDOW_FRAMES), MOST_WINDOWS);
    owner->window_frames = plait_min(input->frames / owner->windows, MOST_WINDOW_FRAMES);
    made->window_frames = owner->window_frames;
    made->columns = input->columns;
    made->rate = plait_fraction_to_double(input->rate);
    made->params =
        (plait_metrics_params){.width = made->columns.width, .pitch = made->columns.pitch};
    /* The bounds only matter at rates that no electrode is sampled at. */
    double slow = (made->rate > PLAIT_FIELD_RATE ? 300 : 1) / made->rate;
    design_high_pass(fmin(fmax(slow, 1e-4), 0.125), made->params.sections);
    design_high_pass(0.5 - NOISE_BAND, made->params.sections + PLAIT_METRICS_SECTIONS / 2);

    made->fetched = plait_allocate((size_t)sum_count(made), sizeof(float));
    made->values = plait_allocate((size_t)made->columns.spatial, sizeof *made->values);
    if (!made->fetched || !made->values)
        return PLAIT_ERROR_MEMORY;
    plait_reference medians = {.median = true, .by_shank = true, .allows_isolated = true};
    return plait_common_reference_create(medians, input, &made->median);
}

static int64_t state_count(const plait_metrics *metrics) {
    return (int64_t)PLAIT_METRICS_ROWS * metrics->columns.width;
}

plait_demand plait_metrics_demand(const plait_metrics *metrics, plait_demand demand) {
    plait_demand own = {.frames = metrics->window_frames};
    demand.bytes += (state_count(metrics) + 2 * sum_count(metrics)) * (int64_t)sizeof(float) +
                    metrics->median->type->demand(metrics->median, own).bytes;
    return demand;
}

plait_status plait_metrics_prepare(plait_metrics *metrics, plait_stream *stream) {
    plait_demand demand = {.frames = metrics->window_frames};
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_routine_source source = {.task = PLAIT_VECTOR_PICK(plait_metrics_filter, isa),
                                   .text = metrics_source,
                                   .file_name = "metrics.plk",
                                   .kernel_name = "metrics_filter"};
    PLAIT_TRY(plait_routine_make(&metrics->filter, device, &source));
    source.task = PLAIT_VECTOR_PICK(plait_metrics_correlate, isa);
    source.kernel_name = "metrics_correlate";
    PLAIT_TRY(plait_routine_make(&metrics->correlate, device, &source));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, state_count(metrics),
                                  &metrics->state));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, sum_count(metrics),
                                  &metrics->sums));
    PLAIT_TRY(metrics->selector->type->prepare(metrics->selector, stream, demand));
    return metrics->median->type->prepare(metrics->median, stream, demand);
}

void plait_metrics_forget(plait_metrics *metrics) {
    metrics->observed = 0;
    metrics->windows = 0;
}

/* Adds frames that lie within one window: filters them, subtracts the medians, and correlates. */
static plait_status add_part(plait_metrics *metrics, plait_stream *stream, plait_frames part) {
    plait_metrics_params params = metrics->params;
    params.frames = (int32_t)plait_frames_count(part);
    params.start = (int32_t)(metrics->observed % metrics->window_frames);
    params.filtering = params.start > 0 && part.range.start > 0; /* restart at a new segment */
    plait_frames copy = part;
    copy.buffer = part.spare;
    plait_routine_call call = {
        .spans = {plait_frames_span(part), plait_frames_span(copy),
                  plait_buffer_span(metrics->state), plait_buffer_span(metrics->sums)},
        .params = &params,
        .params_size = sizeof params,
        .items = params.width,
        .tasks = params.width / PLAIT_STRIP,
    };
    metrics->observed += params.frames;
    PLAIT_TRY(plait_routine_launch(&metrics->filter, stream, &call));
    plait_step step = {.input = part.range, .output = part.range};
    PLAIT_TRY(metrics->median->type->run(metrics->median, stream, &step, &part));
    return plait_routine_launch(&metrics->correlate, stream, &call);
}

static double sum_of(const plait_metrics *metrics, int64_t block, int row, int column) {
    return metrics->fetched[(block * PLAIT_METRICS_SUMS + row) * metrics->columns.width + column];
}

static double block_frames(const plait_metrics *metrics, int64_t block) {
    return (double)plait_min(metrics->window_frames - block * PLAIT_METRICS_BLOCK,
                             PLAIT_METRICS_BLOCK);
}

/* A robust background power: the mean over the blocks that are not flat, iteratively trimmed. Each
 * round leaves out the blocks above the last round's mean. */
static double find_background(const plait_metrics *metrics, int row, int column) {
    double level = DBL_MAX;
    for (int round = 0; round <= BACKGROUND_ROUNDS; round++) {
        double total = 0, frames = 0;
        for (int64_t block = 0; block < block_count(metrics); block++) {
            double sum = sum_of(metrics, block, row, column);
            if (sum > 0 && sum / block_frames(metrics, block) <= level) {
                total += sum;
                frames += block_frames(metrics, block);
            }
        }
        if (frames == 0)
            return round > 0 ? level : 0;
        level = total / frames;
    }
    return level;
}

static bool is_loud(const plait_metrics *metrics, int64_t block, double sum, double background) {
    return metrics->rate > PLAIT_FIELD_RATE &&
           sum > SPIKE_POWER * background * block_frames(metrics, block);
}

/* Computes one column's metrics for the latest window. A large unit's spikes move the median, so
 * its own channels would look noisy, and distant ones outside the brain. So blocks with a spike in
 * the column are left out of the noise, and those with one in the median also out of the
 * similarity. */
static plait_status measure_column(plait_metrics *metrics, int column) {
    double background = find_background(metrics, PLAIT_METRICS_POWER, column);
    double median_background = find_background(metrics, PLAIT_METRICS_MEDIAN_POWER, column);
    double all[PLAIT_METRICS_SUMS] = {0}, quiet[PLAIT_METRICS_SUMS] = {0}, quiet_frames = 0;
    for (int64_t block = 0; block < block_count(metrics); block++) {
        double sums[PLAIT_METRICS_SUMS];
        for (int row = 0; row < PLAIT_METRICS_SUMS; row++)
            all[row] += sums[row] = sum_of(metrics, block, row, column);
        if (is_loud(metrics, block, sums[PLAIT_METRICS_POWER], background) &&
            sums[PLAIT_METRICS_HIGH_POWER] < SPIKE_HIGH_SHARE * sums[PLAIT_METRICS_POWER])
            continue;
        quiet_frames += block_frames(metrics, block);
        quiet[PLAIT_METRICS_HIGH_POWER] += sums[PLAIT_METRICS_HIGH_POWER];
        if (is_loud(metrics, block, sums[PLAIT_METRICS_MEDIAN_POWER], median_background))
            continue;
        quiet[PLAIT_METRICS_PRODUCT] += sums[PLAIT_METRICS_PRODUCT];
        quiet[PLAIT_METRICS_MEDIAN_POWER] += sums[PLAIT_METRICS_MEDIAN_POWER];
    }
    for (int row = 0; row < PLAIT_METRICS_SUMS; row++)
        if (!isfinite(all[row]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the signal is too large to measure in float32");
    double of_median = quiet[PLAIT_METRICS_MEDIAN_POWER], frames = (double)metrics->window_frames;
    const double values[PLAIT_METRIC_COUNT] = {
        [PLAIT_METRIC_SIMILARITY] =
            of_median > 0 ? 1 + quiet[PLAIT_METRICS_PRODUCT] / of_median : 0,
        [PLAIT_METRIC_NOISE] =
            quiet[PLAIT_METRICS_HIGH_POWER] / quiet_frames / (NOISE_BAND * metrics->rate),
        [PLAIT_METRIC_RMS] = sqrt(all[PLAIT_METRICS_POWER] / frames),
        [PLAIT_METRIC_MEDIAN_RMS] = sqrt(all[PLAIT_METRICS_MEDIAN_POWER] / frames),
        [PLAIT_METRIC_BACKGROUND] = sqrt(background),
    };
    for (int metric = 0; metric < PLAIT_METRIC_COUNT; metric++)
        metrics->values[column][metric][metrics->windows] = values[metric];
    return PLAIT_OK;
}

static plait_status close_window(plait_metrics *metrics, plait_stream *stream) {
    PLAIT_TRY(plait_stream_read(stream, metrics->fetched, plait_buffer_span(metrics->sums)));
    bool flat = true;
    for (int column = 0; column < metrics->columns.spatial; column++) {
        PLAIT_TRY(measure_column(metrics, column));
        flat = flat && metrics->values[column][PLAIT_METRIC_RMS][metrics->windows] == 0;
    }
    metrics->windows += !flat;
    return PLAIT_OK;
}

plait_status plait_metrics_observe(plait_metrics *metrics, plait_stream *stream,
                                   plait_frames frames) {
    plait_step step = {.input = frames.range, .output = frames.range};
    PLAIT_TRY(metrics->selector->type->run(metrics->selector, stream, &step, &frames));
    for (int64_t start = frames.range.start; start < frames.range.stop;) {
        int64_t left = metrics->window_frames - metrics->observed % metrics->window_frames;
        plait_range range = {start, plait_min(start + left, frames.range.stop)};
        PLAIT_TRY(add_part(metrics, stream, plait_frames_part(frames, range)));
        if (range.stop - start == left)
            PLAIT_TRY(close_window(metrics, stream));
        start = range.stop;
    }
    return PLAIT_OK;
}

float plait_metrics_get(const plait_metrics *metrics, plait_metric metric, int column) {
    double median = plait_median(metrics->values[column][metric], metrics->windows);
    return (float)fmin(fmax(median, -FLT_MAX), FLT_MAX);
}

void plait_metrics_release(plait_metrics *metrics) {
    if (!metrics)
        return;
    plait_operator_release(metrics->median);
    plait_operator_release(metrics->selector);
    plait_buffer_release(metrics->state);
    plait_buffer_release(metrics->sums);
    plait_free(metrics->fetched);
    plait_free(metrics->values);
    plait_free(metrics);
}
