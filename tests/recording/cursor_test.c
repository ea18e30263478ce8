#include "base/integer.h"
#include "recording/ramp.h"

#include <plait/cursor.h>

enum {
    CHANNELS = 3,
    FRAMES = 200,
    GAP = 90 /* where the second segment starts */
};

static plait_recording *open_two_segments(ramp *source) {
    plait_description *description = ramp_describe(CHANNELS, FRAMES);
    assert_ok(plait_description_start_segment(description, GAP, 5000));
    return ramp_open(source, description);
}

static void check_window(const plait_window *window, const plait_cursor_options *options) {
    plait_range segment = window->segment ? (plait_range){GAP, FRAMES} : (plait_range){0, GAP};
    assert_true(window->owned.start >= segment.start && window->owned.stop <= segment.stop);
    assert_int_equal(window->held.start,
                     plait_max(window->owned.start - options->before, segment.start));
    assert_int_equal(window->held.stop,
                     plait_min(window->owned.stop + options->after, segment.stop));
    plait_block block = window->block;
    assert_int_equal(block.frames, window->held.stop - window->held.start);
    for (int64_t t = 0; t < block.frames; t++) {
        for (int c = 0; c < CHANNELS; c++) {
            int64_t at = block.layout == PLAIT_TIME_MAJOR ? t * CHANNELS + c : c * block.frames + t;
            double value =
                options->physical ? ((double *)block.data)[at] : ((int32_t *)block.data)[at];
            assert_true(value == ramp_value(window->held.start + t, c));
        }
    }
}

static void walk(plait_recording *recording, const plait_cursor_options *options) {
    int owners[FRAMES] = {0};
    plait_cursor *cursor = NULL;
    const plait_window *window = NULL;
    assert_ok(plait_cursor_create(recording, options, &cursor));
    for (assert_ok(plait_cursor_next(cursor, &window)); window;
         assert_ok(plait_cursor_next(cursor, &window))) {
        check_window(window, options);
        for (int64_t t = 0; t < FRAMES; t++)
            owners[t] += plait_window_owns(window, t);
    }
    plait_range range = options->range ? *options->range : (plait_range){0, FRAMES};
    for (int64_t t = 0; t < FRAMES; t++)
        assert_int_equal(owners[t], t >= range.start && t < range.stop);
    plait_cursor_release(cursor);
}

static void every_frame_has_one_owner(void **state) {
    (void)state;
    ramp source = {0};
    plait_recording *recording = open_two_segments(&source);
    const int64_t lengths[] = {0, 1, 7, GAP, INT64_MAX};
    for (size_t i = 0; i < PLAIT_COUNT(lengths); i++) {
        for (int ahead = 0; ahead < 4; ahead++) {
            walk(recording, PLAIT_CURSOR_OPTIONS(.frames = lengths[i], .before = 5, .after = 1000,
                                                 .read_ahead = ahead));
            walk(recording,
                 PLAIT_CURSOR_OPTIONS(.range = &(plait_range){33, 150}, .frames = lengths[i],
                                      .before = 40, .after = 2, .read_ahead = ahead,
                                      .layout = PLAIT_CHANNEL_MAJOR, .physical = PLAIT_FLOAT64));
        }
    }
    walk(recording, PLAIT_CURSOR_OPTIONS(.range = &(plait_range){9, 9}, .read_ahead = 1));
    plait_recording_release(recording);
}

static void a_failure_comes_at_its_window_and_stays(void **state) {
    (void)state;
    for (int ahead = 0; ahead < 8; ahead += 7) {
        ramp source = {.faulty_frame = 25};
        plait_recording *recording = open_two_segments(&source);
        plait_cursor *cursor = NULL;
        const plait_window *window = NULL;
        assert_ok(plait_cursor_create(
            recording, PLAIT_CURSOR_OPTIONS(.frames = 10, .read_ahead = ahead), &cursor));
        plait_recording_release(recording);
        assert_ok(plait_cursor_next(cursor, &window));
        assert_ok(plait_cursor_next(cursor, &window));
        assert_fails(plait_cursor_next(cursor, &window), PLAIT_ERROR_IO, "the cable came out");
        assert_fails(plait_cursor_next(cursor, &window), PLAIT_ERROR_IO, "the cable came out");
        assert_null(window);
        plait_cursor_release(cursor);
        assert_int_equal(source.closes, 1);
    }
}

static bool stop_after_twenty(void *context, const plait_progress *progress) {
    *(plait_progress *)context = *progress;
    return progress->done < 20;
}

static void progress_can_cancel(void **state) {
    (void)state;
    ramp source = {0};
    plait_recording *recording = open_two_segments(&source);
    plait_progress last = {0};
    plait_observer observer = {.progress = stop_after_twenty, .context = &last};
    plait_cursor *cursor = NULL;
    const plait_window *window = NULL;
    assert_ok(plait_cursor_create(
        recording, PLAIT_CURSOR_OPTIONS(.frames = 10, .read_ahead = 2, .observer = observer),
        &cursor));
    assert_ok(plait_cursor_next(cursor, &window));
    assert_ok(plait_cursor_next(cursor, &window));
    assert_fails(plait_cursor_next(cursor, &window), PLAIT_ERROR_CANCELLED, "cancelled");
    assert_true(last.done == 20 && last.total == FRAMES);
    plait_cursor_release(cursor);
    assert_in_range(source.reads, 2, 4);

    assert_fails(plait_cursor_create(recording, PLAIT_CURSOR_OPTIONS(.before = -1), &cursor),
                 PLAIT_ERROR_ARGUMENT, "negative");
    assert_null(cursor);
    plait_recording_release(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_frame_has_one_owner),
        cmocka_unit_test(a_failure_comes_at_its_window_and_stays),
        cmocka_unit_test(progress_can_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
