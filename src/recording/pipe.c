#include "recording/pipe.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/standard.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

struct plait_pipe {
    int64_t frame_bytes, header_bytes; /* the latter counts down */
    int64_t head, window;              /* frames of `held`: the head, and then a ring */
    char *held;
    int64_t front; /* frames taken in */
    bool ended;
};

/* Where a frame is held. `*count` is cut to the frames that follow it there. */
static char *locate(const plait_pipe *pipe, int64_t frame, int64_t *count) {
    int64_t place = frame < pipe->head ? frame : pipe->head + (frame - pipe->head) % pipe->window;
    *count = plait_min(*count, pipe->head + (frame < pipe->head ? 0 : pipe->window) - place);
    return pipe->held + place * pipe->frame_bytes;
}

static plait_status read_held(void *context, plait_range range, void *frames) {
    const plait_pipe *pipe = context;
    for (int64_t at = range.start, count; at < range.stop; at += count) {
        if (range.stop > pipe->front || (at >= pipe->head && at < pipe->front - pipe->window))
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                              "sample %" PRId64 " of standard input is not at hand: a pipe is read "
                              "once, in order, and through a plan",
                              at);
        count = range.stop - at;
        const char *from = locate(pipe, at, &count);
        memcpy((char *)frames + (at - range.start) * pipe->frame_bytes, from,
               (size_t)(count * pipe->frame_bytes));
    }
    return PLAIT_OK;
}

static void close_pipe(void *context) {
    plait_pipe *pipe = context;
    plait_free(pipe->held);
    plait_free(pipe);
}

plait_status plait_pipe_open(const plait_description *description, int64_t header_bytes,
                             plait_recording **recording) {
    PLAIT_TRY(plait_standard_check_input());
    plait_pipe *pipe = plait_allocate(1, sizeof *pipe);
    if (!pipe)
        return PLAIT_ERROR_MEMORY;
    pipe->frame_bytes = (int64_t)plait_description_frame_bytes(description);
    pipe->header_bytes = header_bytes;
    PLAIT_TRY(plait_recording_create_any(
        description,
        PLAIT_READER(.read = read_held, .close = close_pipe, .context = pipe, .concurrent = true),
        recording));
    plait_recording_set_traits(*recording, (plait_traits){.pipe = pipe});
    return plait_recording_add_file(*recording, PLAIT_STANDARD_INPUT_PATH);
}

int64_t plait_pipe_frame_bytes(const plait_pipe *pipe) {
    return pipe->frame_bytes;
}

plait_status plait_pipe_reserve(plait_pipe *pipe, int64_t head, int64_t window) {
    if (pipe->front > 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "standard input has been read already");
    if (pipe->held) {
        head = plait_max(head, pipe->head);
        window = plait_max(window, pipe->window);
        plait_free(pipe->held);
    }
    pipe->held = plait_allocate_aligned((size_t)((head + window) * pipe->frame_bytes));
    pipe->head = head;
    pipe->window = window;
    return pipe->held ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

void plait_pipe_unreserve(plait_pipe *pipe) {
    if (pipe->front > 0)
        return;
    plait_free(pipe->held);
    pipe->held = NULL;
}

static plait_status skip_header(plait_pipe *pipe) {
    for (size_t got = 1; pipe->header_bytes > 0 && got > 0; pipe->header_bytes -= (int64_t)got)
        PLAIT_TRY(plait_standard_read(
            pipe->held, (size_t)plait_min(pipe->header_bytes, pipe->window * pipe->frame_bytes),
            &got));
    return PLAIT_OK;
}

plait_status plait_pipe_advance(plait_pipe *pipe, int64_t stop, plait_observer observer,
                                int64_t *length) {
    PLAIT_TRY(skip_header(pipe));
    while (!pipe->ended && pipe->front < stop) {
        int64_t count = stop - pipe->front;
        char *into = locate(pipe, pipe->front, &count);
        size_t got = 0;
        PLAIT_TRY(plait_standard_read(into, (size_t)(count * pipe->frame_bytes), &got));
        pipe->front += (int64_t)got / pipe->frame_bytes;
        pipe->ended = (int64_t)got < count * pipe->frame_bytes;
        int64_t spare = (int64_t)got % pipe->frame_bytes;
        if (spare != 0 && pipe->front > 0)
            plait_observer_warn(observer,
                                "standard input ends with %" PRId64
                                " spare byte%s, less than a frame of %" PRId64,
                                spare, spare == 1 ? "" : "s", pipe->frame_bytes);
    }
    *length = pipe->ended ? pipe->front : PLAIT_UNKNOWN_FRAMES;
    if (*length == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "standard input holds no whole frame");
    return PLAIT_OK;
}
