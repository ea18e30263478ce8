/* tests/python/formats/test_audio.py compares the values with SciPy's. */
#include "base/integer.h"
#include "formats/scratch.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    CHANNELS = 3,
    FRAMES = 7001
};

static plait_recording *make_noise(plait_dtype dtype, plait_fraction rate) {
    static unsigned char bytes[sizeof(double) * FRAMES * CHANNELS];
    uint64_t seed = 9;
    for (size_t i = 0; i < sizeof bytes;
         i++) /* bit 6 is clear in floats, which keeps them finite */
        bytes[i] =
            (unsigned char)(random_bits(&seed) & (plait_dtype_is_float(dtype) ? 0xBF : 0xFF));
    plait_description *description = NULL;
    plait_recording *recording = NULL;
    assert_ok(plait_description_create(CHANNELS, FRAMES, rate, dtype, &description));
    plait_block block = {.data = bytes, .dtype = dtype, .frames = FRAMES, .channels = CHANNELS};
    assert_ok(plait_recording_from_memory(description, block, &recording));
    plait_description_release(description);
    return recording;
}

#ifdef PLAIT_HAVE_SNDFILE

static void round_trip(const char *path, const char *format, plait_dtype dtype, double gain) {
    plait_recording *source = make_noise(dtype, (plait_fraction){48000, 1});
    assert_ok(save(source, path, true));
    assert_ok(try_to_open(path, NULL));
    expect_warning(NULL);
    assert_null(memmem(contents(path), 200, "PEAK", 4));

    char record[64];
    snprintf(record, sizeof record, "%s.plait.json", path);
    assert_int_equal(remove(record), 0);
    plait_recording *copy = open_file(path, NULL);
    const plait_description *description = plait_recording_describe(copy);
    assert_string_equal(plait_description_format(description), format);
    assert_int_equal(plait_description_dtype(description), dtype);
    assert_true(channel_of(copy, 2)->gain == gain);
    assert_true(channel_of(copy, 2)->offset == (dtype == PLAIT_UINT8 ? -1 : 0));
    assert_string_equal(channel_of(copy, 2)->unit, "FS");
    expect_same_samples(source, copy);
    plait_recording_release(source);
    plait_recording_release(copy);
}

static void every_type_comes_back_bit_for_bit(void **state) {
    (void)state;
    static const struct {
        plait_dtype dtype;
        double gain;
    } types[] = {{PLAIT_UINT8, 0x1p-7},  {PLAIT_INT16, 0x1p-15}, {PLAIT_INT24, 0x1p-23},
                 {PLAIT_INT32, 0x1p-31}, {PLAIT_FLOAT32, 1},     {PLAIT_FLOAT64, 1}};
    for (size_t i = 0; i < PLAIT_COUNT(types); i++) {
        round_trip("a.WAV", "wav", types[i].dtype, types[i].gain);
        round_trip("a.rf64", "wav", types[i].dtype, types[i].gain);
        round_trip("a.aiff", "aiff", types[i].dtype, types[i].gain);
    }
    round_trip("a.flac", "flac", PLAIT_INT8, 0x1p-7);
    round_trip("a.flac", "flac", PLAIT_INT16, 0x1p-15);
    round_trip("a.flac", "flac", PLAIT_INT24, 0x1p-23);
}

static void a_wav_that_may_pass_4_gib_is_rf64(void **state) {
    (void)state;
    plait_description *description = NULL;
    plait_writer *writer = NULL;
    assert_ok(plait_description_create(1, PLAIT_UNKNOWN_FRAMES, (plait_fraction){8000, 1},
                                       PLAIT_INT16, &description));
    assert_fails(plait_writer_create("a.aif", description, NULL, &writer), PLAIT_ERROR_UNSUPPORTED,
                 "2 GiB");
    assert_ok(plait_writer_create("a.wav", description, NULL, &writer));
    assert_ok(plait_writer_write(writer, (int16_t[]){1, 2}, 2));
    assert_ok(plait_writer_finish(writer, NULL));
    assert_memory_equal(contents("a.wav"), "RF64", 4);
    plait_writer_release(writer);
    plait_description_release(description);
}

static void what_audio_cannot_hold_is_said(void **state) {
    (void)state;
    plait_recording *source = make_noise(PLAIT_INT32, (plait_fraction){750003, 25});
    assert_fails(save(source, "a.flac", false), PLAIT_ERROR_UNSUPPORTED, "not 3 of int32");
    expect_files("");
    assert_ok(save(source, "a.wav", false));
    expect_warning("says 30000 Hz: its record keeps 30000.12");
    plait_recording *copy = open_file("a.wav", NULL);
    assert_int_equal(plait_description_rate(plait_recording_describe(copy)).numerator, 750003);

    put_zeros("b.dat", 8);
    plait_recording *scaled = open_file("b.dat", "channels=1,rate=8,dtype=int16,gain=2,unit=uV");
    assert_ok(save(scaled, "b.wav", false));
    expect_warning("cannot hold gains");
    plait_recording_release(source);
    plait_recording_release(copy);
    plait_recording_release(scaled);
}

static void damaged_audio_is_noticed(void **state) {
    (void)state;
    plait_recording *source = make_noise(PLAIT_INT16, (plait_fraction){8000, 1});
    const char *names[] = {"a.wav", "a.aiff", "a.rf64", "a.flac"};
    for (size_t i = 0; i < PLAIT_COUNT(names); i++) {
        assert_ok(save(source, names[i], false));
        assert_int_equal(truncate(names[i], 30000), 0);
        char record[32];
        snprintf(record, sizeof record, "%s.plait.json", names[i]);
        assert_int_equal(unlink(record), 0);
        plait_recording *cut = open_file(names[i], NULL);
        static int16_t values[FRAMES * CHANNELS];
        if (frames_of(cut) < FRAMES)
            expect_warning("not as long as its header says");
        else
            assert_fails(plait_recording_read(cut, (plait_range){0, FRAMES}, values),
                         PLAIT_ERROR_DATA, "shorter than its header says");
        plait_recording_release(cut);
    }
    put_text("b.wav", "These are only words, and no sound.");
    assert_fails(try_to_open("b.wav", NULL), PLAIT_ERROR_DATA, "cannot read 'b.wav' as audio");
    plait_recording_release(source);
}

static const struct CMUnitTest tests[] = {
    scratch_test(every_type_comes_back_bit_for_bit),
    scratch_test(a_wav_that_may_pass_4_gib_is_rf64),
    scratch_test(what_audio_cannot_hold_is_said),
    scratch_test(damaged_audio_is_noticed),
};

#else

static void a_build_without_audio_says_so(void **state) {
    (void)state;
    plait_recording *source = make_noise(PLAIT_INT16, (plait_fraction){8000, 1});
    assert_fails(save(source, "a.wav", false), PLAIT_ERROR_UNSUPPORTED, "without libsndfile");
    expect_files("");
    put_text("a.wav", "RIFF");
    assert_fails(try_to_open("a.wav", NULL), PLAIT_ERROR_UNSUPPORTED, "without libsndfile");
    plait_recording_release(source);
}

static const struct CMUnitTest tests[] = {scratch_test(a_build_without_audio_says_so)};

#endif

int main(void) {
    return cmocka_run_group_tests(tests, NULL, NULL);
}
