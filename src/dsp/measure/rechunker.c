#include "dsp/measure/rechunker.h"

#include "base/error.h"
#include "base/integer.h"

/* The size of a buffer. Less than one block is held over, and less than another is appended. */
static int64_t buffer_values(int64_t length, plait_columns columns) {
    return 2 * length * columns.pitch;
}

int64_t plait_rechunker_bytes(int64_t length, plait_columns columns) {
    return 2 * buffer_values(length, columns) * (int64_t)sizeof(float);
}

plait_status plait_rechunker_make(plait_rechunker *rechunker, plait_device *device,
                                  plait_columns columns) {
    int64_t count = buffer_values(rechunker->length, columns);
    rechunker->held = (plait_frames){.columns = columns};
    if (count > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "so long a window of %d channels is too large: take fewer at a time",
                          columns.analogue);
    PLAIT_TRY(
        plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, count, &rechunker->spare));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, count,
                               &rechunker->held.buffer);
}

void plait_rechunker_release(plait_rechunker *rechunker) {
    plait_buffer_release(rechunker->held.buffer);
    plait_buffer_release(rechunker->spare);
}

static plait_frames from_frame(plait_frames frames, int64_t start) {
    return plait_frames_part(frames, (plait_range){start, frames.range.stop});
}

/* Passes on every complete block, and leaves `*frames` starting at the first incomplete one. */
static plait_status take_blocks(plait_rechunker *self, plait_stream *stream, plait_frames *frames) {
    while (plait_frames_count(*frames) >= self->length) {
        int64_t whole = (plait_frames_count(*frames) - self->length) / self->step + 1;
        int64_t count = plait_min(whole, self->most), start = frames->range.start;
        plait_range range = {start, start + (count - 1) * self->step + self->length};
        PLAIT_TRY(self->take(self, stream, plait_frames_part(*frames, range), count));
        *frames = from_frame(*frames, start + count * self->step);
    }
    return PLAIT_OK;
}

static plait_status append(plait_rechunker *self, plait_stream *stream, plait_frames frames) {
    self->held.range.stop = frames.range.stop;
    return plait_stream_copy(stream, plait_frames_span(plait_frames_part(self->held, frames.range)),
                             plait_frames_span(frames));
}

/* Replaces the held frames with `frames`, which may be a part of them. */
static plait_status hold_only(plait_rechunker *self, plait_stream *stream, plait_frames frames) {
    plait_buffer *used = self->held.buffer;
    self->held =
        (plait_frames){.buffer = self->spare, .range = frames.range, .columns = frames.columns};
    self->spare = used;
    return append(self, stream, frames);
}

plait_status plait_rechunker_add(plait_rechunker *rechunker, plait_stream *stream,
                                 plait_frames part) {
    int64_t start = part.range.start;
    if (start != rechunker->held.range.stop)
        PLAIT_TRY(plait_rechunker_end_run(rechunker, stream));
    /* Blocks that start in the held frames are completed there, with a copy of the part's head. */
    if (plait_frames_count(rechunker->held) > 0) {
        plait_range head = {start, plait_min(start + rechunker->length - 1, part.range.stop)};
        PLAIT_TRY(append(rechunker, stream, plait_frames_part(part, head)));
        plait_frames rest = rechunker->held;
        PLAIT_TRY(take_blocks(rechunker, stream, &rest));
        if (rest.first == 0)
            return PLAIT_OK;
        if (rest.range.start < start)
            return hold_only(rechunker, stream, rest);
        part = from_frame(part, rest.range.start);
    }
    PLAIT_TRY(take_blocks(rechunker, stream, &part));
    return hold_only(rechunker, stream, part);
}

plait_status plait_rechunker_end_run(plait_rechunker *rechunker, plait_stream *stream) {
    plait_frames rest = rechunker->held;
    rechunker->held.range.start = rest.range.stop;
    return plait_frames_count(rest) > 0 ? rechunker->take(rechunker, stream, rest, 0) : PLAIT_OK;
}
