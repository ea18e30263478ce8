/* What tests/python/pipeline/test_analysis.py cannot reach: every device, and the calls without a
 * command.
 */
#include "base/hash.h"
#include "pipeline/fixture.h"

#include <math.h>
#include <string.h>

enum {
    CHANNELS = 19,
    FRAMES = 2600,
    LENGTH = 50, /* of a window */
    PADDED = 64,
    BINS = PADDED / 2 + 1,
    COMPONENTS = 3
};

static const plait_range whole = {0, FRAMES};

typedef struct findings {
    double rows[7][CHANNELS], covariance[CHANNELS][CHANNELS];
    double components[COMPONENTS][CHANNELS], variances[COMPONENTS];
    double power[BINS][CHANNELS];
    float scores[FRAMES][COMPONENTS];
} findings;

typedef struct detection_count {
    plait_range counted;
    int64_t count;
    uint64_t hash;
} detection_count;

static plait_status add_up(void *context, const plait_detection *found, int64_t count) {
    detection_count *self = context;
    assert_true(count > 0);
    for (; count > 0; count--, found++)
        if (found->frame >= self->counted.start && found->frame < self->counted.stop) {
            self->count++;
            self->hash = 1000003 * self->hash + (uint64_t)(found->frame * 64 + found->channel) +
                         (uint64_t)(int64_t)(found->value * 65536);
        }
    return PLAIT_OK;
}

static plait_plan *open_plan(void **state, made_up *input, const char *stages, int64_t chunk) {
    plait_device *device = ((test_device *)*state)->device;
    return make_plan(input, stages, PLAIT_PLAN_OPTIONS(.device = device, .chunk = chunk));
}

static void analyse(plait_plan *plan, findings *to) {
    assert_ok(plait_plan_measure(
        plan, whole,
        PLAIT_MEASURES(.mean = to->rows[0], .deviation = to->rows[1], .rms = to->rows[2],
                       .minimum = to->rows[3], .maximum = to->rows[4], .median = to->rows[5],
                       .noise = to->rows[6], .sample = 640, .covariance = *to->covariance,
                       .components = *to->components, .variances = to->variances,
                       .component_count = COMPONENTS)));
    assert_ok(
        plait_plan_project(plan, whole, to->rows[0], *to->components, COMPONENTS, *to->scores));
    assert_ok(plait_plan_welch(plan, whole,
                               PLAIT_WELCH_OPTIONS(.length = LENGTH, .step = 17, .padded = PADDED,
                                                   .detrend = PLAIT_DETREND_LINEAR),
                               *to->power));
}

static void measures_have_the_same_bytes_for_any_chunk(void **state) {
    made_up input = {
        .channels = CHANNELS, .frames = FRAMES, .pattern = NOISE, .probe = true, .gap = 1111};
    static findings found;
    const int64_t chunks[] = {0, 300, 37};
    for (size_t i = 0; i < sizeof chunks / sizeof *chunks; i++) {
        plait_plan *plan = open_plan(state, &input, "", chunks[i]);
        memset(&found, 0xA5, sizeof found);
        analyse(plan, &found);
        assert_string_equal(plait_digest_format(plait_hash(&found, sizeof found)).text,
                            "d09e477f02ffc1fdf9e72172d66476b5");
        plait_plan_release(plan);
    }
    assert_true(isnan(found.rows[0][CHANNELS - 1]) && isnan(found.power[3][CHANNELS - 1]));
    assert_true(found.components[0][CHANNELS / 2] == 0);
    for (int k = 0; k < COMPONENTS; k++)
        for (int other = 0; other <= k; other++) {
            double sum = 0;
            for (int frame = 0; frame < FRAMES; frame++)
                sum += (double)found.scores[frame][k] * found.scores[frame][other];
            assert_true(fabs(sum / (FRAMES - 1) / found.variances[k] - (k == other)) < 1e-5);
        }
}

/* A GPU has a kernel of its own for these lengths. */
static void spectra_of_powers_of_two_are_as_on_the_cpu(void **state) {
    const plait_welch_options cases[] = {
        *PLAIT_WELCH_OPTIONS(.length = 128, .step = 37, .detrend = PLAIT_DETREND_LINEAR),
        *PLAIT_WELCH_OPTIONS(.length = 1024),
        *PLAIT_WELCH_OPTIONS(.length = 256, .detrend = PLAIT_DETREND_NONE)};
    bool gpu = plait_device_describe(((const test_device *)*state)->device)->gpu;
    made_up input = {
        .channels = CHANNELS, .frames = FRAMES, .pattern = NOISE, .probe = true, .gap = 1111};
    plait_device *cpu = NULL;
    assert_ok(plait_device_open("cpu", NULL, &cpu));
    plait_plan *plan = open_plan(state, &input, "", 700);
    plait_plan *usual = make_plan(&input, "", PLAIT_PLAN_OPTIONS(.device = cpu));
    static double got[513 * CHANNELS], expected[513 * CHANNELS];
    for (size_t i = 0; i < (gpu ? sizeof cases / sizeof *cases : 1); i++) {
        assert_ok(plait_plan_welch(plan, whole, &cases[i], got));
        assert_ok(plait_plan_welch(usual, whole, &cases[i], expected));
        assert_memory_equal(got, expected, sizeof got);
    }
    plait_plan_release(plan);
    plait_plan_release(usual);
    plait_device_release(cpu);
}

typedef struct spectra {
    plait_plan *reference;
    const plait_welch_options *options;
    int count;
} spectra;

static plait_status compare_with_welch(void *context, const plait_timed_spectrum *spectrum) {
    spectra *self = context;
    static double expected[65 * CHANNELS];
    assert_true(spectrum->frames.stop <= 1152 || spectrum->frames.start >= 1152);
    assert_ok(plait_plan_welch(self->reference, spectrum->frames, self->options, expected));
    assert_memory_equal(spectrum->power, expected, sizeof expected);
    self->count++;
    return PLAIT_OK;
}

/* The first segment has 9 windows and no frame to spare, and the second has 11. */
static void a_spectrogram_is_welch_on_the_cpu_in_parts(void **state) {
    made_up input = {
        .channels = CHANNELS, .frames = FRAMES, .pattern = NOISE, .probe = true, .gap = 1152};
    plait_device *cpu = NULL;
    assert_ok(plait_device_open("cpu", NULL, &cpu));
    spectra found = {.reference = make_plan(&input, "", PLAIT_PLAN_OPTIONS(.device = cpu)),
                     .options = PLAIT_WELCH_OPTIONS(.length = 128, .step = 128)};
    plait_plan *plan = open_plan(state, &input, "", 300);
    assert_ok(plait_plan_spectrogram(plan, whole, found.options, 5, compare_with_welch, &found));
    assert_int_equal(found.count, 2 + 3);
    plait_plan_release(plan);
    plait_plan_release(found.reference);
    plait_device_release(cpu);
}

static plait_status keep_average(void *context, const plait_average *average) {
    assert_int_equal(average->count, 3);
    memcpy(context, average->mean, sizeof(double[LENGTH][CHANNELS]));
    return PLAIT_OK;
}

static void an_average_leaves_out_an_event_at_a_gap(void **state) {
    made_up input = {.channels = CHANNELS, .frames = FRAMES, .pattern = NOISE, .gap = 1111};
    plait_device *device = ((test_device *)*state)->device;
    plait_plan *plan = make_plan(
        &input, "car", PLAIT_PLAN_OPTIONS(.device = device, .chunk = 37, .dtype = PLAIT_FLOAT32));
    plait_events *events = NULL;
    assert_ok(plait_events_create(plait_plan_describe(plan), &events));
    const int64_t samples[] = {1061, 1111, 1130, 1062};
    for (int i = 0; i < 4; i++)
        assert_ok(plait_events_add(events, &(plait_marker){.sample = samples[i]}));
    static double mean[LENGTH][CHANNELS];
    static float frames[FRAMES][CHANNELS];
    assert_ok(plait_plan_average(plan, whole, events, PLAIT_AVERAGE_OPTIONS(.after = LENGTH - 1),
                                 keep_average, mean));
    assert_ok(plait_plan_read(plan, whole, frames));
    for (int row = 0; row < LENGTH; row++)
        for (int channel = 0; channel < CHANNELS; channel++) {
            double sum = 0;
            for (int i = 0; i < 3; i++)
                sum += frames[samples[i] + row][channel];
            assert_true(mean[row][channel] == sum / 3);
        }
    plait_events_release(events);
    plait_plan_release(plan);
}

static void given_weights_stand_in_for_a_window(void **state) {
    made_up input = {.channels = CHANNELS, .frames = FRAMES, .pattern = NOISE};
    plait_plan *plan = open_plan(state, &input, "", 0);
    double weights[PADDED], named[BINS * CHANNELS], given[BINS * CHANNELS];
    for (int i = 0; i < PADDED; i++)
        weights[i] = 1e-30 * pow(sin(M_PI * i / PADDED), 2);
    const plait_welch_options *options = PLAIT_WELCH_OPTIONS(.length = PADDED, .weights = weights);
    assert_ok(plait_plan_welch(plan, whole, PLAIT_WELCH_OPTIONS(.length = PADDED), named));
    assert_ok(plait_plan_welch(plan, whole, options, given));
    for (int i = 0; i < BINS * CHANNELS; i++)
        assert_true(fabs(given[i] / named[i] - 1) < 1e-6);
    weights[7] = NAN;
    assert_fails(plait_plan_welch(plan, whole, options, given), PLAIT_ERROR_ARGUMENT, "finite");
    plait_plan_release(plan);
}

static void check_detections(void **state, const plait_detect_options *options, uint64_t hash) {
    made_up input = {
        .channels = CHANNELS, .frames = FRAMES, .pattern = LOUD, .probe = true, .gap = 1111};
    const plait_range middle = {1003, 1405};
    detection_count all = {.counted = whole, .count = 0}, part = {.counted = middle, .count = 0},
                    alone = all;
    plait_plan *plan = open_plan(state, &input, "", 0), *small = open_plan(state, &input, "", 41);
    assert_ok(plait_plan_detect(plan, whole, options, add_up, &all));
    assert_ok(plait_plan_detect(plan, whole, options, add_up, &part));
    assert_ok(plait_plan_detect(small, middle, options, add_up, &alone));
    assert_true(part.count > 10 && alone.count == part.count && alone.hash == part.hash);
    assert_int_equal(all.hash, hash);
    plait_plan_release(plan);
    plait_plan_release(small);
}

static void detections_do_not_depend_on_the_chunk_or_the_range(void **state) {
    check_detections(state, PLAIT_DETECT_OPTIONS(.threshold = 1, .sign = PLAIT_SIGN_BOTH),
                     0x89e821179dda4b5b);
    check_detections(
        state, PLAIT_DETECT_OPTIONS(.threshold = 1, .kind = PLAIT_DETECT_CROSSINGS, .exclusion = 3),
        0xfc8f3fb1fc0e711e);
    check_detections(state, PLAIT_DETECT_OPTIONS(.threshold = 1, .radius = 40, .exclusion = 9),
                     0x8034d5a6f2c08b32);
}

static plait_status refuse(void *context, const plait_detection *found, int64_t count) {
    (void)context, (void)found, (void)count;
    return plait_fail(PLAIT_ERROR_IO, "no room");
}

static void a_crowd_of_peaks_is_taken_in_parts(void **state) {
    made_up input = {.channels = CHANNELS, .frames = 16000, .pattern = LOUD};
    plait_range range = {0, input.frames};
    const double levels[CHANNELS] = {0};
    const plait_detect_options *options =
        PLAIT_DETECT_OPTIONS(.levels = levels, .sign = PLAIT_SIGN_BOTH, .exclusion = 1);
    detection_count found[2] = {{.counted = range, .count = 0}, {.counted = range, .count = 0}};
    for (int i = 0; i < 2; i++) {
        plait_plan *plan = open_plan(state, &input, "", i ? 4000 : input.frames);
        assert_fails(plait_plan_detect(plan, (plait_range){0, 9}, options, refuse, NULL),
                     PLAIT_ERROR_IO, "no room");
        assert_ok(plait_plan_detect(plan, range, options, add_up, &found[i]));
        plait_plan_release(plan);
    }
    assert_true(found[0].count > 2 * (int64_t)PLAIT_MAX_CHANNELS); /* more than the list holds */
    assert_int_equal(found[0].hash, found[1].hash);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measures_have_the_same_bytes_for_any_chunk),
        cmocka_unit_test(spectra_of_powers_of_two_are_as_on_the_cpu),
        cmocka_unit_test(a_spectrogram_is_welch_on_the_cpu_in_parts),
        cmocka_unit_test(an_average_leaves_out_an_event_at_a_gap),
        cmocka_unit_test(given_weights_stand_in_for_a_window),
        cmocka_unit_test(detections_do_not_depend_on_the_chunk_or_the_range),
        cmocka_unit_test(a_crowd_of_peaks_is_taken_in_parts),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
