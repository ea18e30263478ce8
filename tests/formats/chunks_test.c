#include "support/check.h"

#include "base/integer.h"
#include "formats/chunks.h"

#include <stdatomic.h>

enum {
    CHANNELS = 2,
    BAND_FRAMES = 1 << 18,
    BANDS = 32, /* more than are kept */
    FRAMES = BANDS * BAND_FRAMES - 5,
    WINDOW = 100000
};

/* A chunk for each channel, whose every sample says where it is. */
typedef struct source {
    atomic_int decodes[BANDS];
    int64_t faulty_band; /* 0: none */
    int closes;
} source;

static plait_band locate(void *context, int64_t frame) {
    (void)context;
    int64_t start = plait_round_down(frame, BAND_FRAMES);
    return (plait_band){frame / BAND_FRAMES, {start, plait_min(start + BAND_FRAMES, FRAMES)}};
}

static plait_status decode(void *context, plait_band band, int part, void *frames) {
    source *self = context;
    self->decodes[band.index]++;
    if (band.index > 0 && band.index == self->faulty_band && part == 1)
        return plait_fail(PLAIT_ERROR_DATA, "a faulty chunk");
    for (int64_t frame = band.frames.start; frame < band.frames.stop; frame++)
        ((int32_t *)frames)[(frame - band.frames.start) * CHANNELS + part] =
            (int32_t)(frame * CHANNELS + part);
    return PLAIT_OK;
}

static void count_close(void *context) {
    ((source *)context)->closes++;
}

static plait_recording *open_source(source *self) {
    plait_description *description = NULL;
    assert_ok(plait_description_create(CHANNELS, FRAMES, (plait_fraction){1, 1}, PLAIT_INT32,
                                       &description));
    plait_recording *recording = NULL;
    plait_chunks chunks = {locate, decode, count_close, self, BAND_FRAMES, CHANNELS, .threads = 7};
    assert_ok(plait_chunks_open(description, chunks, &recording));
    plait_description_release(description);
    return recording;
}

static plait_status read_range(plait_recording *recording, plait_range range) {
    static int32_t values[FRAMES * CHANNELS];
    int64_t start = range.start;
    plait_status status = plait_recording_read(recording, range, values);
    int64_t wrong = 0;
    for (int64_t i = 0; status == PLAIT_OK && i < (range.stop - start) * CHANNELS; i++)
        wrong += values[i] != start * CHANNELS + i;
    assert_int_equal(wrong, 0);
    return status;
}

static plait_status read_window(plait_recording *recording, int64_t start) {
    return read_range(recording, (plait_range){start, plait_min(start + WINDOW, FRAMES)});
}

static void a_long_read_decodes_each_chunk_once_and_keeps_its_end(void **state) {
    (void)state;
    source self = {0};
    plait_recording *recording = open_source(&self);
    assert_ok(read_range(recording, (plait_range){3, FRAMES}));
    assert_ok(read_window(recording, FRAMES - 3 * BAND_FRAMES));
    for (int band = 0; band < BANDS; band++)
        assert_int_equal(self.decodes[band], CHANNELS);
    self.faulty_band = 2;
    assert_fails(read_range(recording, (plait_range){0, FRAMES}), PLAIT_ERROR_DATA, "faulty");
    plait_recording_release(recording);
}

static void overlapping_reads_decode_each_chunk_once(void **state) {
    (void)state;
    source self = {0};
    plait_recording *recording = open_source(&self);
    for (int64_t start = 0; start < FRAMES; start += WINDOW / 2)
        assert_ok(read_window(recording, start));
    for (int band = 0; band < BANDS; band++)
        assert_int_equal(self.decodes[band], CHANNELS);
    plait_recording_release(recording);
    assert_int_equal(self.closes, 1);
}

static void reads_come_in_any_order_and_a_lone_one_decodes_nothing_ahead(void **state) {
    (void)state;
    source self = {0};
    plait_recording *recording = open_source(&self);
    assert_ok(read_window(recording, 5 * (int64_t)BAND_FRAMES));
    assert_int_equal(self.decodes[6], 0);
    uint64_t seed = 1;
    for (int i = 0; i < 60; i++)
        assert_ok(read_window(recording, (int64_t)(random_bits(&seed) % FRAMES)));
    plait_recording_release(recording);
}

static void a_fault_ahead_waits_for_the_reader(void **state) {
    (void)state;
    source self = {.faulty_band = 3};
    plait_recording *recording = open_source(&self);
    for (int64_t band = 0; band < 3; band++)
        assert_ok(read_window(recording, band * BAND_FRAMES));
    assert_int_equal(self.decodes[3], CHANNELS);
    assert_fails(read_window(recording, 3 * (int64_t)BAND_FRAMES), PLAIT_ERROR_DATA, "faulty");
    assert_ok(read_window(recording, 4 * (int64_t)BAND_FRAMES));
    plait_recording_release(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_read_decodes_each_chunk_once_and_keeps_its_end),
        cmocka_unit_test(overlapping_reads_decode_each_chunk_once),
        cmocka_unit_test(reads_come_in_any_order_and_a_lone_one_decodes_nothing_ahead),
        cmocka_unit_test(a_fault_ahead_waits_for_the_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
