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

#include <float.h>
#include <math.h>

enum {
    MOST_WINDOWS = 10,
    MOST_WINDOW_FRAMES = 10000
};

#define NOISE_BAND 0.1 /* its width below the Nyquist frequency, in cycles per sample */

struct plait_survey {
    plait_columns columns;
    double rate;
    int64_t window_frames;
    plait_survey_shape shape;
    plait_operator *median;
    plait_routine filter, correlate;
    plait_buffer *state, *firsts;
    float *sums; /* the state's, of the latest window */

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

plait_status plait_survey_create(plait_operator *owner, plait_survey **survey) {
    const plait_signal *input = &owner->input;
    plait_survey *made = *survey = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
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

    made->sums = plait_allocate(PLAIT_SURVEY_SUMS * (size_t)made->columns.width, sizeof(float));
    made->measures = plait_allocate((size_t)made->columns.spatial, sizeof *made->measures);
    if (!made->sums || !made->measures)
        return PLAIT_ERROR_MEMORY;
    return plait_common_reference_create((plait_reference){.median = true}, input, &made->median);
}

static int64_t state_count(const plait_survey *survey) {
    return (int64_t)PLAIT_SURVEY_ROWS * survey->columns.width;
}

plait_demand plait_survey_demand(const plait_survey *survey, plait_demand demand) {
    demand.bytes += (state_count(survey) + survey->window_frames) * (int64_t)sizeof(float);
    return survey->median->type->demand(survey->median, demand);
}

plait_status plait_survey_prepare(plait_survey *survey, plait_stream *stream, plait_demand demand) {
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
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, survey->window_frames,
                                  &survey->firsts));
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
    shape.summing = survey->observed % survey->window_frames > 0;
    shape.filtering = shape.summing && part.range.start > 0; /* never across a gap */
    plait_routine_call call = {
        .spans = {plait_frames_span(part), plait_buffer_span(survey->state),
                  plait_buffer_span(survey->firsts)},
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

static plait_status close_window(plait_survey *survey, plait_stream *stream) {
    int64_t width = survey->columns.width;
    PLAIT_TRY(plait_stream_read(stream, survey->sums,
                                (plait_span){survey->state, 0, PLAIT_SURVEY_SUMS * width}));
    bool flat = true;
    for (int column = 0; column < survey->columns.spatial; column++) {
        double means[PLAIT_SURVEY_SUMS];
        for (int row = 0; row < PLAIT_SURVEY_SUMS; row++) {
            means[row] = survey->sums[row * width + column] / (double)survey->window_frames;
            if (!isfinite(means[row]))
                return PLAIT_FAIL(PLAIT_ERROR_DATA,
                                  "the signal is too large to measure in float32");
        }
        double of_median = means[PLAIT_SURVEY_MEDIAN_POWER];
        double(*measures)[MOST_WINDOWS] = survey->measures[column];
        measures[PLAIT_MEASURE_SIMILARITY][survey->windows] =
            of_median > 0 ? 1 + means[PLAIT_SURVEY_PRODUCT] / of_median : 0;
        measures[PLAIT_MEASURE_NOISE][survey->windows] =
            means[PLAIT_SURVEY_HIGH_POWER] / (NOISE_BAND * survey->rate);
        measures[PLAIT_MEASURE_RMS][survey->windows] = sqrt(means[PLAIT_SURVEY_POWER]);
        measures[PLAIT_MEASURE_MEDIAN_RMS][survey->windows] = sqrt(of_median);
        flat = flat && means[PLAIT_SURVEY_POWER] == 0;
    }
    survey->windows += !flat;
    return PLAIT_OK;
}

plait_status plait_survey_observe(plait_survey *survey, plait_stream *stream, plait_frames frames) {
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
    plait_buffer_release(survey->state);
    plait_buffer_release(survey->firsts);
    plait_free(survey->sums);
    plait_free(survey->measures);
    plait_free(survey);
}
