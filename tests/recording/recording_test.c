#include "base/integer.h"
#include "base/thread.h"
#include "recording/ramp.h"

#include <plait/mask.h>

#include <stdlib.h>
#include <string.h>

enum {
    CHANNELS = 37,
    FRAMES = 5000, /* several pieces */
    PADDING = 3
};

static int64_t place(plait_block block, int64_t frame, int channel) {
    return block.layout == PLAIT_TIME_MAJOR ? frame * block.stride + channel
                                            : channel * block.stride + frame;
}

/* Its bytes are all 0xFF. */
static plait_block make_block(plait_dtype dtype, plait_layout layout, int padding) {
    size_t bytes = sizeof(double) * (CHANNELS + PADDING) * (FRAMES + PADDING);
    void *data = malloc(bytes);
    if (!data)
        abort();
    return (plait_block){.data = memset(data, 0xFF, bytes),
                         .dtype = dtype,
                         .frames = FRAMES,
                         .channels = CHANNELS,
                         .layout = layout,
                         .stride = (layout == PLAIT_TIME_MAJOR ? CHANNELS : FRAMES) + padding};
}

static void expect_ramp(plait_recording *recording, int64_t first_frame, const int *channels) {
    const plait_description *description = plait_recording_describe(recording);
    int64_t frames = plait_description_frames(description);
    int count = plait_description_channels(description);
    static int32_t values[FRAMES * CHANNELS];
    assert_ok(plait_recording_read(recording, (plait_range){1, frames}, values));
    for (int64_t t = 1; t < frames; t++)
        for (int c = 0; c < count; c++)
            assert_int_equal(values[(t - 1) * count + c],
                             ramp_value(first_frame + t, channels ? channels[c] : c));
}

static void blocks_of_any_layout_are_filled_and_borrowed(void **state) {
    (void)state;
    ramp source = {0};
    int64_t start = INT64_C(1) << 40;
    plait_recording *recording = ramp_open(&source, ramp_describe(CHANNELS, 2 * start));
    plait_description *description = ramp_describe(CHANNELS, FRAMES);
    for (int form = 0; form < 4; form++) {
        plait_block block = make_block(PLAIT_INT32, (plait_layout)(form / 2), form % 2 * PADDING);
        assert_ok(plait_recording_read_block(recording, start, block));
        const int32_t *values = block.data;
        for (int64_t t = 0; t < FRAMES; t++)
            for (int c = 0; c < CHANNELS; c++)
                assert_int_equal(values[place(block, t, c)], ramp_value(start + t, c));
        assert_true(form % 2 == 0 || values[block.stride - 1] == -1);

        plait_recording *borrowed = NULL;
        assert_ok(plait_recording_from_memory(description, block, &borrowed));
        expect_ramp(borrowed, start, NULL);
        plait_recording_release(borrowed);
        free(block.data);
    }
    plait_description_release(description);
    plait_recording_release(recording);
}

static void physical_values_have_gain_and_offset(void **state) {
    (void)state;
    plait_description *description = ramp_describe(CHANNELS, FRAMES);
    for (int c = 0; c < CHANNELS; c++) {
        plait_channel channel = *plait_description_channel(description, c);
        channel.gain = 0.1 * (c + 1);
        channel.offset = -c;
        channel.kind = c == 5 ? PLAIT_CHANNEL_DIGITAL : PLAIT_CHANNEL_SIGNAL;
        assert_ok(plait_description_set_channel(description, c, &channel));
    }
    ramp source = {0};
    plait_recording *recording = ramp_open(&source, description);
    for (int form = 0; form < 4; form++) {
        plait_block block = make_block(PLAIT_FLOAT32, (plait_layout)(form / 2), form % 2 * PADDING);
        assert_ok(plait_recording_read_physical(recording, 0, block));
        for (int64_t t = 0; t < FRAMES; t++) {
            for (int c = 0; c < CHANNELS; c++) {
                double value = c == 5 ? ramp_value(t, c) : ramp_value(t, c) * (0.1 * (c + 1)) - c;
                assert_true(((float *)block.data)[place(block, t, c)] == (float)value);
            }
        }
        free(block.data);
    }
    plait_recording_release(recording);
}

static void views_stack_and_keep_their_source(void **state) {
    (void)state;
    ramp source = {0};
    plait_recording *whole = ramp_open(&source, ramp_describe(CHANNELS, FRAMES));
    plait_recording *slice = NULL, *remapped = NULL, *inner = NULL;
    const int channels[] = {36, 2, 3, 4, 4, 0};
    assert_ok(plait_recording_slice(whole, (plait_range){100, FRAMES}, &slice));
    assert_ok(plait_recording_remap(slice, channels, 6, &remapped));
    assert_ok(plait_recording_slice(remapped, (plait_range){11, 4500}, &inner));
    plait_recording_release(whole);
    plait_recording_release(slice);
    plait_recording_release(remapped);

    expect_ramp(inner, 111, channels);
    const plait_description *description = plait_recording_describe(inner);
    assert_string_equal(plait_description_channel(description, 0)->name, "36");
    assert_int_equal(plait_description_segment(description, 0)->first_sample, 111);
    assert_int_equal(source.closes, 0);
    plait_recording_release(inner);
    assert_int_equal(source.closes, 1);
}

static void wrong_requests_do_not_reach_the_reader(void **state) {
    (void)state;
    ramp source = {0};
    plait_recording *recording = ramp_open(&source, ramp_describe(2, 10)), *other = NULL;
    int32_t values[8];
    plait_block block = {.data = values, .dtype = PLAIT_INT32, .frames = 4, .channels = 2};
    plait_status wrong = PLAIT_ERROR_ARGUMENT;
    assert_fails(plait_recording_read(recording, (plait_range){-1, 1}, values), wrong, "within");
    assert_fails(plait_recording_read(recording, (plait_range){3, 2}, values), wrong, "before");
    assert_ok(plait_recording_read(recording, (plait_range){10, 10}, NULL));
    assert_fails(plait_recording_read_block(recording, 7, block), wrong, "has 10");
    assert_fails(plait_recording_read_block(recording, INT64_MAX, block), wrong, "has 10");
    assert_fails(plait_recording_read_physical(recording, 0, block), wrong, "float32");
    assert_fails(plait_recording_from_memory(plait_recording_describe(recording), block, &other),
                 wrong, "4 frames");
    block.stride = 1;
    assert_fails(plait_recording_read_block(recording, 0, block), wrong, "stride of 1");
    assert_int_equal(source.reads, 0);

    /* The leak sanitizer checks that `close` is called. */
    assert_fails(plait_recording_create(plait_recording_describe(recording),
                                        PLAIT_READER(.close = free, .context = malloc(1)), &other),
                 wrong, "`read`");
    plait_recording_release(recording);
}

static void read_often(void *recording) {
    int32_t values[CHANNELS * 500];
    for (int i = 0; i < 300; i++)
        plait_recording_read(recording, (plait_range){0, 500}, values);
}

static void a_reader_that_is_not_concurrent_is_called_in_turns(void **state) {
    (void)state;
    ramp source = {0};
    plait_recording *recording = ramp_open(&source, ramp_describe(CHANNELS, FRAMES));
    plait_thread threads[4] = {0};
    for (int i = 0; i < 4; i++)
        assert_ok(plait_thread_start(&threads[i], read_often, recording));
    for (int i = 0; i < 4; i++)
        plait_thread_join(&threads[i]);
    assert_int_equal(source.reads, 1200);
    assert_false(source.overlapped);
    plait_recording_release(recording);
}

static void masks_select_by_index_range_and_name(void **state) {
    (void)state;
    plait_description *description = ramp_describe(CHANNELS, 10);
    plait_channel channel = *plait_description_channel(description, 20);
    channel.name = "Fp1-A2";
    assert_ok(plait_description_set_channel(description, 20, &channel));
    static const char *const wrong[][2] = {{"", "empty"},
                                           {"1,,2", "empty"},
                                           {"37", "the last is 36"},
                                           {"5-3", "backwards"},
                                           {"-3", "not a range"},
                                           {"0:5", "0-63"},
                                           {"0-99999999999999999999", "not a range"},
                                           {"fp1-a2", "did you mean 'Fp1-A2'"}};
    plait_mask *mask = NULL;
    for (size_t i = 0; i < PLAIT_COUNT(wrong); i++)
        assert_fails(plait_mask_parse(wrong[i][0], description, &mask), PLAIT_ERROR_ARGUMENT,
                     wrong[i][1]);

    assert_ok(plait_mask_parse("36, 1 - 3,Fp1-A2,2", description, &mask));
    assert_ok(plait_mask_set(mask, 2, false));
    assert_int_equal(plait_mask_count(mask), 4);
    assert_true(plait_mask_has(mask, 20) && !plait_mask_has(mask, 37));
    ramp source = {0};
    plait_recording *recording = ramp_open(&source, description), *view = NULL, *other = NULL;
    assert_ok(plait_recording_select(recording, mask, &view));
    expect_ramp(view, 0, (int[]){1, 3, 20, 36});
    assert_fails(plait_recording_select(view, mask, &other), PLAIT_ERROR_ARGUMENT, "37 channels");
    plait_mask_release(mask);
    plait_recording_release(view);
    plait_recording_release(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_layout_are_filled_and_borrowed),
        cmocka_unit_test(physical_values_have_gain_and_offset),
        cmocka_unit_test(views_stack_and_keep_their_source),
        cmocka_unit_test(wrong_requests_do_not_reach_the_reader),
        cmocka_unit_test(a_reader_that_is_not_concurrent_is_called_in_turns),
        cmocka_unit_test(masks_select_by_index_range_and_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
