#include "dsp/measure/blocker.h"

#include "base/error.h"
#include "base/integer.h"

/* Less than a block is held, and what completes its last block is less than another. */
static int64_t room_values(int64_t length, plait_columns columns) {
    return 2 * length * columns.pitch;
}

int64_t plait_blocker_bytes(int64_t length, plait_columns columns) {
    return 2 * room_values(length, columns) * (int64_t)sizeof(float);
}

plait_status plait_blocker_make(plait_blocker *blocker, plait_device *device,
                                plait_columns columns) {
    int64_t count = room_values(blocker->length, columns);
    blocker->held = (plait_frames){.columns = columns};
    if (count > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "so long a window of %d channels is too large: take fewer at a time",
                          columns.analogue);
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, count, &blocker->spare));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, count,
                               &blocker->held.buffer);
}

void plait_blocker_release(plait_blocker *blocker) {
    plait_buffer_release(blocker->held.buffer);
    plait_buffer_release(blocker->spare);
}

static plait_frames from_frame(plait_frames frames, int64_t start) {
    return plait_frames_part(frames, (plait_range){start, frames.range.stop});
}

/* Leaves `*frames` starting at the first block that is not whole. */
static plait_status take_blocks(plait_blocker *self, plait_stream *stream, plait_frames *frames) {
    while (plait_frames_count(*frames) >= self->length) {
        int64_t whole = (plait_frames_count(*frames) - self->length) / self->step + 1;
        int64_t count = plait_min(whole, self->most), start = frames->range.start;
        plait_range range = {start, start + (count - 1) * self->step + self->length};
        PLAIT_TRY(self->take(self, stream, plait_frames_part(*frames, range), count));
        *frames = from_frame(*frames, start + count * self->step);
    }
    return PLAIT_OK;
}

static plait_status append(plait_blocker *self, plait_stream *stream, plait_frames frames) {
    self->held.range.stop = frames.range.stop;
    return plait_stream_copy(stream, plait_frames_span(plait_frames_part(self->held, frames.range)),
                             plait_frames_span(frames));
}

/* The frames may be some of those that are held. */
static plait_status hold_only(plait_blocker *self, plait_stream *stream, plait_frames frames) {
    plait_buffer *used = self->held.buffer;
    self->held = (plait_frames){self->spare, .range = frames.range, .columns = frames.columns};
    self->spare = used;
    return append(self, stream, frames);
}

plait_status plait_blocker_add(plait_blocker *blocker, plait_stream *stream, plait_frames part) {
    int64_t start = part.range.start;
    if (start != blocker->held.range.stop)
        PLAIT_TRY(plait_blocker_end_run(blocker, stream));
    if (plait_frames_count(blocker->held) > 0) {
        plait_range head = {start, plait_min(start + blocker->length - 1, part.range.stop)};
        PLAIT_TRY(append(blocker, stream, plait_frames_part(part, head)));
        plait_frames rest = blocker->held;
        PLAIT_TRY(take_blocks(blocker, stream, &rest));
        if (rest.first == 0)
            return PLAIT_OK;
        if (rest.range.start < start)
            return hold_only(blocker, stream, rest);
        part = from_frame(part, rest.range.start);
    }
    PLAIT_TRY(take_blocks(blocker, stream, &part));
    return hold_only(blocker, stream, part);
}

plait_status plait_blocker_end_run(plait_blocker *blocker, plait_stream *stream) {
    plait_frames rest = blocker->held;
    blocker->held.range.start = rest.range.stop;
    return plait_frames_count(rest) > 0 ? blocker->take(blocker, stream, rest, 0) : PLAIT_OK;
}
