/* The routines against their definitions, on arrays of exactly the needed size, so that the
 * sanitizers catch any overrun. tests/python/package/test_signal.py compares them with SciPy. */
#include "support/check.h"

#include <plait/series.h>

#include <math.h>
#include <stdlib.h>

enum {
    CHANNELS = 11,
    FRAMES = 4203
};

static const double section[6] = {0.5, 0.25, 0, 1, -0.25, 0}; /* its gain at 0 Hz is 1 */

static plait_stream *stream;

static plait_series make(int64_t length, bool time_major) {
    const int64_t size = sizeof(double);
    void *data = calloc((size_t)(CHANNELS * length), sizeof(double));
    assert_non_null(data);
    return (plait_series){data,
                          PLAIT_FLOAT64,
                          PLAIT_SHAPE(CHANNELS, length),
                          {time_major ? size : length * size, time_major ? CHANNELS * size : size}};
}

static double *find(plait_series of, int64_t channel, int64_t frame) {
    return (double *)((char *)of.data + channel * of.strides[0] + frame * of.strides[1]);
}

static double get(plait_series of, int64_t channel, int64_t frame) {
    return frame >= 0 && frame < of.shape.extents[1] ? *find(of, channel, frame) : 0;
}

/* Runs `check` for both layouts, with noise for its input. */
static void on_noise(void (*check)(plait_series output, plait_series input), int64_t outputs) {
    uint64_t seed = 1;
    for (int time_major = 0; time_major < 2; time_major++) {
        plait_series input = make(FRAMES, time_major), output = make(outputs, time_major);
        for (int i = 0; i < CHANNELS * FRAMES; i++)
            ((double *)input.data)[i] = random_float(&seed);
        check(output, input);
        free(input.data);
        free(output.data);
    }
}

static void assert_near(double got, double expected) {
    assert_true(fabs(got - expected) < 1e-12);
}

static void check_recursions(plait_series y, plait_series x) {
    assert_ok(plait_series_sosfilt(stream, y, x, section, 1, NULL, NULL));
    for (int c = 0; c < CHANNELS; c++)
        for (int t = 0; t < FRAMES; t++)
            assert_near(get(y, c, t), get(x, c, t) / 2 + (get(x, c, t - 1) + get(y, c, t - 1)) / 4);
    assert_ok(plait_series_sosfiltfilt(stream, y, x, section, 1, PLAIT_PADDING_ODD, 99, NULL));
    for (int c = 0; c < CHANNELS; c++) { /* with that gain and no phase, odd ends stay put */
        assert_near(get(y, c, 0), get(x, c, 0));
        assert_near(get(y, c, FRAMES - 1), get(x, c, FRAMES - 1));
    }
}

static void check_interpolation(plait_series y, plait_series x) {
    assert_ok(plait_series_upfirdn(stream, y, x, (double[]){0.5, 1, 0.5}, 3, 2, 1, 1, NULL));
    for (int c = 0; c < CHANNELS; c++)
        for (int t = 0; t < 2 * FRAMES; t++)
            assert_near(get(y, c, t), (get(x, c, t / 2) + get(x, c, (t + 1) / 2)) / 2);
}

static void check_medians(plait_series y, plait_series x) {
    for (int half = 1; half <= 50; half += 49) {
        assert_ok(plait_series_medfilt(stream, y, x, 2 * half + 1, NULL));
        for (int i = 0; i < CHANNELS * FRAMES; i += 5) {
            int c = i / FRAMES, t = i % FRAMES, below = 0, above = 0;
            for (int near = t - half; near <= t + half; near++) {
                below += get(x, c, near) < get(y, c, t);
                above += get(x, c, near) > get(y, c, t);
            }
            assert_true(below <= half && above <= half);
        }
    }
}

/* Windows of 9 tile the signal, so the spectrum adds up to its mean square. */
static void check_power(plait_series y, plait_series x) {
    assert_ok(
        plait_series_welch(stream, y, x, 9,
                           PLAIT_WELCH_OPTIONS(.length = 9, .step = 9, .window = PLAIT_TAPER_BOXCAR,
                                               .detrend = PLAIT_DETREND_NONE),
                           NULL));
    for (int c = 0; c < CHANNELS; c++) {
        double power = 0, squares = 0;
        for (int t = 0; t < FRAMES; t++) {
            power += get(y, c, t);
            squares += get(x, c, t) * get(x, c, t);
        }
        assert_near(power, squares / FRAMES);
    }
}

static void each_routine_meets_its_definition(void **state) {
    (void)state;
    on_noise(check_recursions, FRAMES);
    on_noise(check_interpolation, 2 * (int64_t)FRAMES);
    on_noise(check_medians, FRAMES);
    on_noise(check_power, 5);
}

/* `x` is one channel, which the strides repeat. On two threads, a few channels get a speculative
 * run, and CHANNELS of them never do. */
static void check_speculation(plait_stream *two, plait_series x, const double *sections) {
    int64_t length = x.shape.extents[1];
    plait_series many = make(length, false), few = make(length, false);
    for (int both_ways = 0; both_ways < 2; both_ways++)
        for (int channels = CHANNELS; channels > 0;
             channels -= channels == CHANNELS ? CHANNELS - 2 : 1) {
            plait_series y = channels == CHANNELS ? many : few;
            x.shape.extents[0] = y.shape.extents[0] = channels;
            assert_ok(both_ways ? plait_series_sosfiltfilt(two, y, x, sections, 1,
                                                           PLAIT_PADDING_ODD, 9, NULL)
                                : plait_series_sosfilt(two, y, x, sections, 1, NULL, NULL));
            assert_memory_equal(find(y, channels - 1, 0), many.data,
                                (size_t)length * sizeof(double));
        }
    free(many.data);
    free(few.data);
}

static void a_long_channel_alone_is_as_among_many(void **state) {
    (void)state;
    static const double forgetful[6] = {0.01, 0.02, 0.01, 1, -1.9, 0.94};
    /* Its poles are fast enough for a speculative run, but its rounding errors are large and
     * persist, so the run does not converge. */
    static const double lasting[6] = {1, -2, 1, 1, -1.9839, 0.98397};
    plait_device *device = NULL;
    assert_ok(plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = 2), &device));
    plait_series x = make(150001, false);
    x.strides[0] = 0;
    uint64_t seed = 1;
    for (int64_t t = 0; t < x.shape.extents[1]; t++)
        *find(x, 0, t) = 1500 + random_float(&seed);
    check_speculation(plait_device_stream(device), x, forgetful);
    check_speculation(plait_device_stream(device), x, lasting);
    *find(x, 0, 50000) = NAN; /* a NaN stays in the state, so no slice after it converges */
    check_speculation(plait_device_stream(device), x, forgetful);
    free(x.data);
    plait_device_release(device);
}

static bool refuse(void *context, const plait_progress *progress) {
    (void)context;
    return progress->done > progress->total;
}

static void check_failures(plait_series y, plait_series x) {
    const plait_series_options *stop = PLAIT_SERIES_OPTIONS(.observer.progress = refuse);
    assert_fails(plait_series_sosfiltfilt(stream, y, x, section, 1, PLAIT_PADDING_EVEN, 9, stop),
                 PLAIT_ERROR_CANCELLED, "filtering");
    assert_fails(plait_series_medfilt(stream, y, x, 3, stop), PLAIT_ERROR_CANCELLED, "medians");
    assert_fails(plait_series_medfilt(NULL, y, x, 3, NULL), PLAIT_ERROR_ARGUMENT, "CPU");
    assert_fails(plait_series_welch(stream, y, x, 1, NULL, NULL), PLAIT_ERROR_ARGUMENT, "129");
    y.shape.extents[0]--;
    assert_fails(plait_series_medfilt(stream, y, x, 3, NULL), PLAIT_ERROR_ARGUMENT, "(10, 4203)");
    y.dtype = PLAIT_INT16;
    assert_fails(plait_series_medfilt(stream, y, x, 3, NULL), PLAIT_ERROR_ARGUMENT, "float32");
}

static void calls_are_refused_and_cancelled(void **state) {
    (void)state;
    on_noise(check_failures, FRAMES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_routine_meets_its_definition),
        cmocka_unit_test(a_long_channel_alone_is_as_among_many),
        cmocka_unit_test(calls_are_refused_and_cancelled),
    };
    plait_device *device = NULL;
    if (plait_device_open("cpu", NULL, &device) != PLAIT_OK)
        return 1;
    stream = plait_device_stream(device);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    plait_device_release(device);
    return failures;
}
