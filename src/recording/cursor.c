#include <plait/cursor.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/thread.h"
#include "recording/description.h"
#include "recording/observer.h"

enum {
    DEFAULT_WINDOW_BYTES = 4 << 20,
    MOST_READ_AHEAD = 64
};

struct plait_cursor {
    plait_recording *recording;
    plait_cursor_options options;
    plait_range range;
    int slots; /* window N is in windows[N % slots] */
    plait_window windows[MOST_READ_AHEAD + 1];
    plait_thread thread;

    int64_t unread; /* used by the reading thread: the first frame not in a window yet */

    /* Used by the caller: the next frame to deliver, and the windows delivered so far. */
    int64_t undelivered, given;
    plait_error failure;

    plait_monitor monitor; /* guards the rest */
    int64_t ready, returned;
    bool closing;
    plait_error read_failure;
};

bool plait_window_owns(const plait_window *window, int64_t frame) {
    return frame >= window->owned.start && frame < window->owned.stop;
}

/* Reads the next window and advances `unread`. Neither its own frames nor its margins cross the
 * boundary of a segment; the margins may extend outside the cursor's range. */
static plait_status read_window(plait_cursor *cursor, plait_window *window) {
    const plait_description *description = plait_recording_describe(cursor->recording);
    const plait_cursor_options *options = &cursor->options;
    int64_t start = cursor->unread;
    window->segment = plait_description_find_segment(description, start);
    plait_range segment = description->segments[window->segment].frames;
    int64_t stop = plait_min(start + options->frames, plait_min(segment.stop, cursor->range.stop));
    window->owned = (plait_range){start, stop};
    window->held = (plait_range){plait_max(start - options->before, segment.start),
                                 plait_min(stop + options->after, segment.stop)};
    window->block.frames = window->held.stop - window->held.start;
    cursor->unread = stop;
    if (options->physical)
        return plait_recording_read_physical(cursor->recording, window->held.start, window->block);
    return plait_recording_read_block(cursor->recording, window->held.start, window->block);
}

/* The read-ahead thread: fills the ring of windows, waiting while no slot is free, until the end, a
 * failure or closing. It reads outside the lock, and publishes a window by advancing `ready`. */
static void read_ahead(void *context) {
    plait_cursor *cursor = context;
    plait_monitor_enter(&cursor->monitor);
    while (!cursor->closing && !cursor->read_failure.status &&
           cursor->unread < cursor->range.stop) {
        if (cursor->ready - cursor->returned == cursor->slots) {
            plait_monitor_wait(&cursor->monitor);
            continue;
        }
        plait_window *window = &cursor->windows[cursor->ready % cursor->slots];
        plait_monitor_leave(&cursor->monitor);
        plait_status status = read_window(cursor, window);
        plait_monitor_enter(&cursor->monitor);
        plait_error_keep(&cursor->read_failure, status);
        cursor->ready += status == PLAIT_OK;
        plait_monitor_notify(&cursor->monitor);
    }
    plait_monitor_leave(&cursor->monitor);
}

/* Returns the earlier windows to the read-ahead thread, and waits for the next one. */
static plait_status await_window(plait_cursor *cursor) {
    plait_monitor_enter(&cursor->monitor);
    cursor->returned = cursor->given;
    plait_monitor_notify(&cursor->monitor);
    while (cursor->ready == cursor->given && !cursor->read_failure.status)
        plait_monitor_wait(&cursor->monitor);
    plait_status status =
        cursor->ready > cursor->given ? PLAIT_OK : plait_error_raise(&cursor->read_failure);
    plait_monitor_leave(&cursor->monitor);
    return status;
}

static plait_status advance(plait_cursor *cursor, const plait_window **window) {
    plait_range range = cursor->range;
    plait_progress progress = {"reading", cursor->undelivered - range.start,
                               range.stop - range.start};
    PLAIT_TRY(plait_observer_report(cursor->options.observer, progress));
    if (cursor->undelivered == range.stop)
        return PLAIT_OK;
    plait_window *next = &cursor->windows[cursor->given % cursor->slots];
    PLAIT_TRY(cursor->options.read_ahead ? await_window(cursor) : read_window(cursor, next));
    cursor->given++;
    cursor->undelivered = next->owned.stop;
    *window = next;
    return PLAIT_OK;
}

plait_status plait_cursor_next(plait_cursor *cursor, const plait_window **window) {
    *window = NULL;
    if (!cursor->failure.status)
        plait_error_keep(&cursor->failure, advance(cursor, window));
    return plait_error_raise(&cursor->failure);
}

/* Checks the options, and cuts the lengths in them down to the recording's. */
static plait_status check_options(plait_cursor_options *options,
                                  const plait_description *description) {
    if (options->frames < 0 || options->before < 0 || options->after < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a window's length and halos cannot be negative");
    if (options->read_ahead < 0 || options->read_ahead > MOST_READ_AHEAD)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a cursor reads from 0 to %d windows ahead, not %d",
                          MOST_READ_AHEAD, options->read_ahead);
    if (options->physical)
        PLAIT_TRY(plait_dtype_check_sample(options->physical));
    if (options->physical && !plait_dtype_is_float(options->physical))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "physical values are float32 or float64");
    if (options->frames == 0)
        options->frames =
            DEFAULT_WINDOW_BYTES / (int64_t)plait_description_frame_bytes(description);
    options->frames = plait_min(options->frames, description->frames);
    options->before = plait_min(options->before, description->frames);
    options->after = plait_min(options->after, description->frames);
    return PLAIT_OK;
}

/* Validates the options, allocates one window for the caller and one for each read-ahead slot, and
 * starts the read-ahead thread if there is to be one. */
static plait_status start(plait_cursor *cursor, const plait_cursor_options *given) {
    const plait_description *description = plait_recording_describe(cursor->recording);
    plait_cursor_options *options = &cursor->options;
    PLAIT_TRY(plait_options_read(options, sizeof *options, given));
    PLAIT_TRY(check_options(options, description));
    cursor->range = options->range ? *options->range : (plait_range){0, description->frames};
    PLAIT_TRY(plait_description_check_range(description, cursor->range));
    cursor->unread = cursor->undelivered = cursor->range.start;

    plait_block block = {.dtype = options->physical ? options->physical : description->dtype,
                         .channels = description->channels,
                         .layout = options->layout};
    int64_t longest =
        plait_min(options->before + options->frames + options->after, description->frames);
    for (; cursor->slots <= options->read_ahead; cursor->slots++) {
        block.data = plait_allocate_aligned((size_t)(longest * block.channels) *
                                            plait_dtype_size(block.dtype));
        if (!block.data)
            return PLAIT_ERROR_MEMORY;
        cursor->windows[cursor->slots].block = block;
    }
    return options->read_ahead ? plait_thread_start(&cursor->thread, read_ahead, cursor) : PLAIT_OK;
}

plait_status plait_cursor_create(plait_recording *recording, const plait_cursor_options *options,
                                 plait_cursor **cursor) {
    *cursor = plait_allocate(1, sizeof **cursor);
    if (!*cursor)
        return PLAIT_ERROR_MEMORY;
    (*cursor)->recording = plait_recording_retain(recording);
    plait_monitor_init(&(*cursor)->monitor);
    plait_status status = start(*cursor, options);
    if (status != PLAIT_OK) {
        plait_cursor_release(*cursor);
        *cursor = NULL;
    }
    return status;
}

void plait_cursor_release(plait_cursor *cursor) {
    if (!cursor)
        return;
    plait_monitor_enter(&cursor->monitor);
    cursor->closing = true;
    plait_monitor_notify(&cursor->monitor);
    plait_monitor_leave(&cursor->monitor);
    plait_thread_join(&cursor->thread);
    plait_monitor_destroy(&cursor->monitor);
    for (int slot = 0; slot < cursor->slots; slot++)
        plait_free(cursor->windows[slot].block.data);
    plait_recording_release(cursor->recording);
    plait_free(cursor);
}
