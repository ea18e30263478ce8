#include "dsp/codec/codec.h"

#include "support/devices.h"

#include <math.h>

enum {
    CHANNELS = 19, /* at least one whole vector, and a remainder */
    FRAMES = 15
};

/* Decodes float32 and encodes it as int16. */
static void transcode(const test_device *on, float input[FRAMES][CHANNELS],
                      int16_t output[FRAMES][CHANNELS], uint32_t counters[PLAIT_COUNTER_COUNT]) {
    plait_description *from = NULL, *to = NULL;
    plait_codec *codec = NULL;
    plait_fraction rate = {1, 1};
    assert_ok(plait_description_create(CHANNELS, FRAMES, rate, PLAIT_FLOAT32, &from));
    assert_ok(plait_description_create(CHANNELS, FRAMES, rate, PLAIT_INT16, &to));
    const bool unread[CHANNELS] = {false};
    plait_codec_route route = {.input = from,
                               .output = to,
                               .unread = unread,
                               .digital = {.ratio = {1, 1}},
                               .input_frames = FRAMES,
                               .output_frames = FRAMES};
    assert_ok(plait_codec_create(on->stream, &route, &codec));
    counters[PLAIT_COUNTER_CLIPPED] = 0;
    counters[PLAIT_COUNTER_FAULT] = PLAIT_COUNTER_NO_FAULT;
    int64_t count = (int64_t)FRAMES * CHANNELS;
    plait_span in = plait_buffer_span(upload(on, PLAIT_FLOAT32, input, count));
    plait_span out = plait_buffer_span(upload(on, PLAIT_INT16, output, count));
    plait_span counts = plait_buffer_span(upload(on, PLAIT_UINT32, counters, PLAIT_COUNTER_COUNT));

    plait_frames frames = {.range = {0, FRAMES}, .columns = plait_description_columns(from)};
    assert_ok(plait_buffer_create(on->device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  (int64_t)FRAMES * frames.columns.pitch, &frames.buffer));
    assert_ok(plait_codec_decode(codec, on->stream, in, counts, frames));
    assert_ok(plait_codec_encode(codec, on->stream, frames, false, counts, out));
    assert_ok(plait_stream_read(on->stream, output, out));
    assert_ok(plait_stream_read(on->stream, counters, counts));

    plait_buffer_release(frames.buffer);
    plait_buffer_release(in.buffer);
    plait_buffer_release(out.buffer);
    plait_buffer_release(counts.buffer);
    plait_codec_release(codec);
    plait_description_release(from);
    plait_description_release(to);
}

static void rounds_half_to_even_and_counts_what_it_clamps(void **state) {
    static const float cases[FRAMES][2] = {
        {11.98F, 12},      {-11.98F, -12},    {0.6F, 1},           {-0.6F, -1},
        {0.5F, 0},         {1.5F, 2},         {2.5F, 2},           {-2.5F, -2},
        {32767.4F, 32767}, {32767.5F, 32767}, {-32768.5F, -32768}, {-32768.6F, -32768},
        {1e15F, 32767},    {-1e15F, -32768},  {1e-40F, 0},
    };
    float input[FRAMES][CHANNELS];
    int16_t output[FRAMES][CHANNELS];
    uint32_t counters[PLAIT_COUNTER_COUNT];
    for (int i = 0; i < FRAMES * CHANNELS; i++) {
        input[i / CHANNELS][i % CHANNELS] = cases[i / CHANNELS][0];
        output[i / CHANNELS][i % CHANNELS] = 12345;
    }
    transcode(*state, input, output, counters);
    for (int i = 0; i < FRAMES * CHANNELS; i++)
        assert_int_equal(output[i / CHANNELS][i % CHANNELS], (int)cases[i / CHANNELS][1]);
    assert_int_equal(counters[PLAIT_COUNTER_CLIPPED], 4 * CHANNELS);
    assert_int_equal(counters[PLAIT_COUNTER_FAULT], PLAIT_COUNTER_NO_FAULT);
}

static void finds_the_first_value_that_it_cannot_take(void **state) {
    const float faults[] = {NAN, INFINITY, -INFINITY, PLAIT_SIGNAL_CEILING, -3e38F};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        float input[FRAMES][CHANNELS] = {{0}};
        int16_t output[FRAMES][CHANNELS] = {{0}};
        uint32_t counters[PLAIT_COUNTER_COUNT];
        input[9][CHANNELS - 1] = input[10][0] = faults[i];
        transcode(*state, input, output, counters);
        assert_int_equal(counters[PLAIT_COUNTER_FAULT], 10 * CHANNELS - 1);
        assert_int_equal(counters[PLAIT_COUNTER_CLIPPED], 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_half_to_even_and_counts_what_it_clamps),
        cmocka_unit_test(finds_the_first_value_that_it_cannot_take),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
