#include "recording/pipe.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/standard.h"
#include "recording/observer.h"
#include "recording/recording.h"
#include "recording/ring.h"

#include <inttypes.h>

struct plait_pipe {
    plait_frame_ring ring;
    int64_t header_bytes; /* still to be skipped */
    bool ended;
};

static plait_status read_held(void *context, plait_range range, void *frames) {
    const plait_pipe *pipe = context;
    int64_t missing = plait_frame_ring_read(&pipe->ring, range, frames);
    if (missing < range.stop)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "sample %" PRId64 " of standard input is not at hand: a pipe is read "
                          "once, in order, and through a plan",
                          missing);
    return PLAIT_OK;
}

static void close_pipe(void *context) {
    plait_pipe *pipe = context;
    plait_free(pipe->ring.held);
    plait_free(pipe);
}

plait_status plait_pipe_open(const plait_description *description, int64_t header_bytes,
                             plait_recording **recording) {
    PLAIT_TRY(plait_standard_check_input());
    plait_pipe *pipe = plait_allocate(1, sizeof *pipe);
    if (!pipe)
        return PLAIT_ERROR_MEMORY;
    pipe->ring.frame_bytes = (int64_t)plait_description_frame_bytes(description);
    pipe->header_bytes = header_bytes;
    PLAIT_TRY(plait_recording_create_any(
        description,
        PLAIT_READER(.read = read_held, .close = close_pipe, .context = pipe, .concurrent = true),
        recording));
    plait_recording_set_traits(*recording, (plait_traits){.pipe = pipe});
    return plait_recording_add_file(*recording, PLAIT_STANDARD_INPUT_PATH);
}

int64_t plait_pipe_frame_bytes(const plait_pipe *pipe) {
    return pipe->ring.frame_bytes;
}

plait_status plait_pipe_reserve(plait_pipe *pipe, int64_t head, int64_t window) {
    if (pipe->ring.front > 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "standard input has been read already");
    pipe->ring.head = plait_max(head, pipe->ring.head);
    pipe->ring.window = plait_max(window, pipe->ring.window);
    return plait_frame_ring_allocate(&pipe->ring);
}

void plait_pipe_unreserve(plait_pipe *pipe) {
    if (pipe->ring.front > 0)
        return;
    plait_free(pipe->ring.held);
    pipe->ring = (plait_frame_ring){.frame_bytes = pipe->ring.frame_bytes};
}

static plait_status skip_header(plait_pipe *pipe) {
    for (size_t got = 1; pipe->header_bytes > 0 && got > 0; pipe->header_bytes -= (int64_t)got)
        PLAIT_TRY(plait_standard_read(
            pipe->ring.held,
            (size_t)plait_min(pipe->header_bytes, pipe->ring.window * pipe->ring.frame_bytes),
            &got));
    return PLAIT_OK;
}

plait_status plait_pipe_advance(plait_pipe *pipe, int64_t stop, plait_observer observer,
                                int64_t *length) {
    PLAIT_TRY(skip_header(pipe));
    while (!pipe->ended && pipe->ring.front < stop) {
        int64_t count = stop - pipe->ring.front;
        char *into = plait_frame_ring_locate(&pipe->ring, pipe->ring.front, &count);
        size_t got = 0;
        PLAIT_TRY(plait_standard_read(into, (size_t)(count * pipe->ring.frame_bytes), &got));
        pipe->ring.front += (int64_t)got / pipe->ring.frame_bytes;
        pipe->ended = (int64_t)got < count * pipe->ring.frame_bytes;
        int64_t spare = (int64_t)got % pipe->ring.frame_bytes;
        if (spare != 0 && pipe->ring.front > 0)
            plait_observer_warn(observer,
                                "standard input ends with %" PRId64
                                " spare byte%s, less than a frame of %" PRId64,
                                spare, spare == 1 ? "" : "s", pipe->ring.frame_bytes);
    }
    *length = pipe->ended ? pipe->ring.front : PLAIT_UNKNOWN_FRAMES;
    if (*length == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "standard input holds no whole frame");
    return PLAIT_OK;
}
