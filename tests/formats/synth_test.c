#include "base/hash.h"
#include "base/integer.h"
#include "base/text.h"
#include "formats/scratch.h"

#include <plait/synth.h>

#include <math.h>
#include <stdio.h>

enum {
    ELECTRODES = 130,
    FRAMES = 30000
};

static int16_t samples[FRAMES][ELECTRODES + 1];

static plait_recording *make_and_read(uint64_t seed) {
    plait_recording *recording = NULL;
    assert_ok(plait_recording_synthesize(PLAIT_SYNTH_OPTIONS(.channels = ELECTRODES, .seed = seed),
                                         &recording));
    assert_ok(plait_recording_read(recording, (plait_range){0, FRAMES}, samples));
    return recording;
}

static void the_bytes_depend_on_the_seed_alone(void **state) {
    (void)state;
    const char *golden = "59b56de789fee453790473e3cad030ec";
    plait_recording_release(make_and_read(2));
    plait_digest_text hash = plait_digest_format(plait_hash(samples, sizeof samples));
    assert_string_not_equal(hash.text, golden);
    plait_recording *recording = make_and_read(1);
    hash = plait_digest_format(plait_hash(samples, sizeof samples));
    assert_string_equal(hash.text, golden);

    int16_t window[37][ELECTRODES + 1];
    for (int64_t start = 0; start + 37 <= FRAMES; start += 37) {
        assert_ok(plait_recording_read(recording, (plait_range){start, start + 37}, window));
        assert_memory_equal(window, samples[start], sizeof window);
    }
    plait_recording_release(recording);
}

/* From the differences between frames, which leave out what is slow. */
static double noise_of(int channel) {
    double sum = 0;
    for (int t = 1; t < FRAMES; t++)
        sum += pow(samples[t][channel] - samples[t - 1][channel], 2);
    return sqrt(sum / FRAMES / 2);
}

static void the_meta_names_the_faults_that_can_be_found(void **state) {
    (void)state;
    plait_recording *recording = make_and_read(7), *start = NULL;
    plait_text dead = {0}, noisy = {0};
    int spikes = 0;
    for (int c = 0; c < ELECTRODES; c++) {
        double noise = noise_of(c);
        if (noise < 2 || noise > 20)
            plait_text_format(noise < 2 ? &dead : &noisy, "%d", c);
        for (int t = 4; t < FRAMES && noise < 20; t++)
            spikes += samples[t - 4][c] - samples[t][c] > 50;
    }
    assert_true(spikes > 100);
    for (int t = 0; t < FRAMES; t++)
        assert_int_equal(samples[t][ELECTRODES], t < FRAMES / 2 ? 64 : 0);

    assert_ok(plait_recording_slice(recording, (plait_range){0, 1}, &start));
    assert_ok(save(start, "a.ap.bin", false));
    char lines[256];
    assert_true(dead.length > 0 && noisy.length > 0);
    snprintf(lines, sizeof lines, "synthDeadChans=%s\nsynthNoisyChans=%s\n", dead.data, noisy.data);
    expect_in_file("a.ap.meta", lines);
    plait_text_release(&dead);
    plait_text_release(&noisy);
    plait_recording_release(start);
    plait_recording_release(recording);
}

static void any_width_is_a_spikeglx_recording(void **state) {
    (void)state;
    const int widths[] = {1, 2, 16, 384, 385, 1536, 1537, 65535};
    for (size_t i = 0; i < PLAIT_COUNT(widths); i++) {
        int width = widths[i];
        plait_recording *made = NULL;
        assert_ok(plait_recording_synthesize(
            PLAIT_SYNTH_OPTIONS(.channels = width, .seconds = {1, 10000}), &made));
        assert_ok(save(made, "a.ap.bin", true));
        assert_int_equal(remove("a.ap.bin.plait.json"), 0);
        assert_int_equal(remove("a.ap.bin.kilosort.json"), 0);
        plait_recording *copy = open_file("a.ap.bin", NULL);
        expect_warning(NULL);
        expect_same_samples(made, copy);
        assert_true(channel_of(copy, width - 1)->gain == (width <= 384 ? 2.34375 : 3.02734375));
        assert_int_equal(channel_of(copy, width)->kind, PLAIT_CHANNEL_DIGITAL);
        plait_recording_release(made);
        plait_recording_release(copy);
    }
}

static void options_have_defaults_and_limits(void **state) {
    (void)state;
    plait_recording *made = NULL;
    assert_fails(plait_recording_synthesize(PLAIT_SYNTH_OPTIONS(.channels = -1), &made),
                 PLAIT_ERROR_ARGUMENT, "not -1");
    assert_fails(plait_recording_synthesize(PLAIT_SYNTH_OPTIONS(.seconds = {0, 1}), &made),
                 PLAIT_ERROR_ARGUMENT, "0 seconds");
    assert_ok(plait_recording_synthesize(NULL, &made));
    assert_int_equal(plait_description_channels(plait_recording_describe(made)), 385);
    assert_int_equal(frames_of(made), 300000);
    plait_recording_release(made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_bytes_depend_on_the_seed_alone),
        scratch_test(the_meta_names_the_faults_that_can_be_found),
        scratch_test(any_width_is_a_spikeglx_recording),
        scratch_test(options_have_defaults_and_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
