#include "dsp/quality/survey.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "dsp/quality/survey.plk.h"
#include "dsp/quality/survey_vector.h"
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

struct plait_survey {
    plait_columns columns;
    double rate;
    int64_t window_frames;
    plait_survey_shape shape;
    plait_operator *selector, *median;
    plait_routine filter, correlate;
    plait_buffer *state, *sums;
    float *fetched; /* the sums of the latest window */

    int64_t observed;
    int windows;                                      /* that were not flat */
    double (*measures)[PLAIT_MEASURES][MOST_WINDOWS]; /* for each spatial column */
};

static void design_high_pass(double cycles, plait_survey_section *sections) {
    const int order = PLAIT_SURVEY_SECTIONS;
    double gain = plait_sin_pi(cycles) / plait_cos_pi(cycles);
    for (int i = 0; i < order / 2; i++) {
        double feedback = gain + 2 * plait_cos_pi((i + 0.5) / order);
        sections[i] = (plait_survey_section){(float)gain, (float)feedback,
                                             (float)(1 / (1 + gain * feedback))};
    }
}

static plait_status select_columns(plait_survey *survey, const plait_signal *input,
                                   const plait_signal *source) {
    int *channels = plait_allocate((size_t)input->columns.spatial, sizeof *channels);
    if (!channels)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < input->columns.spatial; column++)
        channels[column] = plait_signal_trace(input, column, source);
    plait_status status =
        plait_select_create(channels, input->columns.spatial, source, &survey->selector);
    plait_free(channels);
    return status;
}

const plait_signal *plait_survey_signal(const plait_survey *survey) {
    return &survey->selector->output;
}

static int64_t block_count(const plait_survey *survey) {
    return plait_divide_up(survey->window_frames, PLAIT_SURVEY_BLOCK);
}

static int64_t sum_count(const plait_survey *survey) {
    return block_count(survey) * PLAIT_SURVEY_SUMS * survey->columns.width;
}

plait_status plait_survey_create(plait_operator *owner, plait_survey **survey) {
    plait_survey *made = *survey = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(select_columns(made, &owner->input, plait_signal_unfiltered(&owner->input)));
    const plait_signal *input = plait_survey_signal(made);
    owner->observes_unfiltered = owner->out_of_place = true;
    owner->windows = plait_min(plait_divide_up(input->frames, MOST_WINDOW_FRAMES), MOST_WINDOWS);
    owner->window_frames = plait_min(input->frames / owner->windows, MOST_WINDOW_FRAMES);
    made->window_frames = owner->window_frames;
    made->columns = input->columns;
    made->rate = plait_fraction_to_double(input->rate);
    made->shape = (plait_survey_shape){.width = made->columns.width, .pitch = made->columns.pitch};
    /* The bounds only matter at rates that no electrode is sampled at. */
    double slow = (made->rate > PLAIT_FIELD_RATE ? 300 : 1) / made->rate;
    design_high_pass(fmin(fmax(slow, 1e-4), 0.125), made->shape.sections);
    design_high_pass(0.5 - NOISE_BAND, made->shape.sections + PLAIT_SURVEY_SECTIONS / 2);

    made->fetched = plait_allocate((size_t)sum_count(made), sizeof(float));
    made->measures = plait_allocate((size_t)made->columns.spatial, sizeof *made->measures);
    if (!made->fetched || !made->measures)
        return PLAIT_ERROR_MEMORY;
    plait_reference medians = {.median = true, .by_shank = true, .allows_isolated = true};
    return plait_common_reference_create(medians, input, &made->median);
}

static int64_t state_count(const plait_survey *survey) {
    return (int64_t)PLAIT_SURVEY_ROWS * survey->columns.width;
}

plait_demand plait_survey_demand(const plait_survey *survey, plait_demand demand) {
    plait_demand own = {.frames = survey->window_frames};
    demand.bytes += (state_count(survey) + 2 * sum_count(survey)) * (int64_t)sizeof(float) +
                    survey->median->type->demand(survey->median, own).bytes;
    return demand;
}

plait_status plait_survey_prepare(plait_survey *survey, plait_stream *stream) {
    plait_demand demand = {.frames = survey->window_frames};
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_routine_source source = {PLAIT_VECTOR_PICK(plait_survey_filter, isa), survey_source,
                                   "survey.plk", .kernel_name = "survey_filter"};
    PLAIT_TRY(plait_routine_make(&survey->filter, device, &source));
    source.task = PLAIT_VECTOR_PICK(plait_survey_correlate, isa);
    source.kernel_name = "survey_correlate";
    PLAIT_TRY(plait_routine_make(&survey->correlate, device, &source));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, state_count(survey),
                                  &survey->state));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, sum_count(survey),
                                  &survey->sums));
    PLAIT_TRY(survey->selector->type->prepare(survey->selector, stream, demand));
    return survey->median->type->prepare(survey->median, stream, demand);
}

void plait_survey_forget(plait_survey *survey) {
    survey->observed = 0;
    survey->windows = 0;
}

/* The frames lie within a window. */
static plait_status add_part(plait_survey *survey, plait_stream *stream, plait_frames part) {
    plait_survey_shape shape = survey->shape;
    shape.frames = (int32_t)plait_frames_count(part);
    shape.start = (int32_t)(survey->observed % survey->window_frames);
    shape.filtering = shape.start > 0 && part.range.start > 0; /* never across a gap */
    plait_frames copy = part;
    copy.buffer = part.spare;
    plait_routine_call call = {
        .spans = {plait_frames_span(part), plait_frames_span(copy),
                  plait_buffer_span(survey->state), plait_buffer_span(survey->sums)},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = shape.width,
        .tasks = shape.width / PLAIT_STRIP,
    };
    survey->observed += shape.frames;
    PLAIT_TRY(plait_routine_launch(&survey->filter, stream, &call));
    plait_step step = {.input = part.range, .output = part.range};
    PLAIT_TRY(survey->median->type->run(survey->median, stream, &step, &part));
    return plait_routine_launch(&survey->correlate, stream, &call);
}

static double sum_of(const plait_survey *survey, int64_t block, int row, int column) {
    return survey->fetched[(block * PLAIT_SURVEY_SUMS + row) * survey->columns.width + column];
}

static double block_frames(const plait_survey *survey, int64_t block) {
    return (double)plait_min(survey->window_frames - block * PLAIT_SURVEY_BLOCK,
                             PLAIT_SURVEY_BLOCK);
}

/* The mean power of the blocks that are not flat. Each round leaves out those above the last. */
static double find_background(const plait_survey *survey, int row, int column) {
    double level = DBL_MAX;
    for (int round = 0; round <= BACKGROUND_ROUNDS; round++) {
        double total = 0, frames = 0;
        for (int64_t block = 0; block < block_count(survey); block++) {
            double sum = sum_of(survey, block, row, column);
            if (sum > 0 && sum / block_frames(survey, block) <= level) {
                total += sum;
                frames += block_frames(survey, block);
            }
        }
        if (frames == 0)
            return round > 0 ? level : 0;
        level = total / frames;
    }
    return level;
}

static bool is_loud(const plait_survey *survey, int64_t block, double sum, double background) {
    return survey->rate > PLAIT_FIELD_RATE &&
           sum > SPIKE_POWER * background * block_frames(survey, block);
}

/* A large unit sways the median. Its own channels would look noisy, and distant ones outside the
 * brain. So the noise is measured between a column's spikes, and the similarity between those and
 * the median's. */
static plait_status measure_column(plait_survey *survey, int column) {
    double background = find_background(survey, PLAIT_SURVEY_POWER, column);
    double median_background = find_background(survey, PLAIT_SURVEY_MEDIAN_POWER, column);
    double all[PLAIT_SURVEY_SUMS] = {0}, calm[PLAIT_SURVEY_SUMS] = {0}, calm_frames = 0;
    for (int64_t block = 0; block < block_count(survey); block++) {
        double sums[PLAIT_SURVEY_SUMS];
        for (int row = 0; row < PLAIT_SURVEY_SUMS; row++)
            all[row] += sums[row] = sum_of(survey, block, row, column);
        if (is_loud(survey, block, sums[PLAIT_SURVEY_POWER], background) &&
            sums[PLAIT_SURVEY_HIGH_POWER] < SPIKE_HIGH_SHARE * sums[PLAIT_SURVEY_POWER])
            continue;
        calm_frames += block_frames(survey, block);
        calm[PLAIT_SURVEY_HIGH_POWER] += sums[PLAIT_SURVEY_HIGH_POWER];
        if (is_loud(survey, block, sums[PLAIT_SURVEY_MEDIAN_POWER], median_background))
            continue;
        calm[PLAIT_SURVEY_PRODUCT] += sums[PLAIT_SURVEY_PRODUCT];
        calm[PLAIT_SURVEY_MEDIAN_POWER] += sums[PLAIT_SURVEY_MEDIAN_POWER];
    }
    for (int row = 0; row < PLAIT_SURVEY_SUMS; row++)
        if (!isfinite(all[row]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the signal is too large to measure in float32");
    double of_median = calm[PLAIT_SURVEY_MEDIAN_POWER], frames = (double)survey->window_frames;
    const double measures[PLAIT_MEASURES] = {
        [PLAIT_MEASURE_SIMILARITY] = of_median > 0 ? 1 + calm[PLAIT_SURVEY_PRODUCT] / of_median : 0,
        [PLAIT_MEASURE_NOISE] =
            calm[PLAIT_SURVEY_HIGH_POWER] / calm_frames / (NOISE_BAND * survey->rate),
        [PLAIT_MEASURE_RMS] = sqrt(all[PLAIT_SURVEY_POWER] / frames),
        [PLAIT_MEASURE_MEDIAN_RMS] = sqrt(all[PLAIT_SURVEY_MEDIAN_POWER] / frames),
        [PLAIT_MEASURE_BACKGROUND] = sqrt(background),
    };
    for (int measure = 0; measure < PLAIT_MEASURES; measure++)
        survey->measures[column][measure][survey->windows] = measures[measure];
    return PLAIT_OK;
}

static plait_status close_window(plait_survey *survey, plait_stream *stream) {
    PLAIT_TRY(plait_stream_read(stream, survey->fetched, plait_buffer_span(survey->sums)));
    bool flat = true;
    for (int column = 0; column < survey->columns.spatial; column++) {
        PLAIT_TRY(measure_column(survey, column));
        flat = flat && survey->measures[column][PLAIT_MEASURE_RMS][survey->windows] == 0;
    }
    survey->windows += !flat;
    return PLAIT_OK;
}

plait_status plait_survey_observe(plait_survey *survey, plait_stream *stream, plait_frames frames) {
    plait_step step = {.input = frames.range, .output = frames.range};
    PLAIT_TRY(survey->selector->type->run(survey->selector, stream, &step, &frames));
    for (int64_t start = frames.range.start; start < frames.range.stop;) {
        int64_t left = survey->window_frames - survey->observed % survey->window_frames;
        plait_range range = {start, plait_min(start + left, frames.range.stop)};
        PLAIT_TRY(add_part(survey, stream, plait_frames_part(frames, range)));
        if (range.stop - start == left)
            PLAIT_TRY(close_window(survey, stream));
        start = range.stop;
    }
    return PLAIT_OK;
}

float plait_survey_measure(const plait_survey *survey, plait_measure measure, int column) {
    double median = plait_median(survey->measures[column][measure], survey->windows);
    return (float)fmin(fmax(median, -FLT_MAX), FLT_MAX);
}

void plait_survey_release(plait_survey *survey) {
    if (!survey)
        return;
    plait_operator_release(survey->median);
    plait_operator_release(survey->selector);
    plait_buffer_release(survey->state);
    plait_buffer_release(survey->sums);
    plait_free(survey->fetched);
    plait_free(survey->measures);
    plait_free(survey);
}
