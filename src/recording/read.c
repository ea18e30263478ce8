/* Reading a recording in parts, or into other layouts and types than its own. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/block.h"
#include "recording/convert.h"
#include "recording/recording.h"

enum {
    PIECE_BYTES = 256 << 10,
    TASK_BYTES = 1 << 20 /* the least that is worth giving to another thread */
};

static int64_t piece_frames(const plait_description *description, int64_t frames) {
    int64_t fitting = PIECE_BYTES / (int64_t)plait_description_frame_bytes(description);
    return plait_min(frames, plait_max(fitting, 1));
}

plait_status plait_recording_read_pieces(plait_recording *recording, plait_range range,
                                         plait_status (*take)(void *context, plait_block piece,
                                                              int64_t before),
                                         void *context) {
    const plait_description *description = plait_recording_describe(recording);
    int64_t step = piece_frames(description, range.stop - range.start);
    void *data = plait_allocate_aligned((size_t)step * plait_description_frame_bytes(description));
    plait_status status = data ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t at = range.start; status == PLAIT_OK && at < range.stop; at += step) {
        int64_t count = plait_min(step, range.stop - at);
        status = plait_recording_read(recording, (plait_range){at, at + count}, data);
        if (status == PLAIT_OK)
            status = take(context, plait_block_packed(description, data, count), at - range.start);
    }
    plait_free(data);
    return status;
}

typedef struct parallel_read {
    plait_recording *recording;
    plait_range range;
    char *frames;
    int64_t step, frame_bytes;
} parallel_read;

static plait_status read_task(void *context, int64_t index) {
    const parallel_read *read = context;
    int64_t before = index * read->step, start = read->range.start + before;
    return plait_recording_read(
        read->recording, (plait_range){start, plait_min(start + read->step, read->range.stop)},
        read->frames + before * read->frame_bytes);
}

plait_status plait_recording_read_parallel(plait_recording *recording, plait_range range,
                                           void *frames, plait_pool *pool) {
    if (!pool || !plait_recording_traits(recording).divisible)
        return plait_recording_read(recording, range, frames);
    int64_t frame_bytes =
        (int64_t)plait_description_frame_bytes(plait_recording_describe(recording));
    parallel_read read = {.recording = recording,
                          .range = range,
                          .frames = frames,
                          .step = plait_divide_up(TASK_BYTES, frame_bytes),
                          .frame_bytes = frame_bytes};
    return plait_pool_try(pool, plait_divide_up(range.stop - range.start, read.step), read_task,
                          &read);
}

/* Checks a block that is to be filled from frame `start` on, and gives the frames that fill it. */
static plait_status find_range(const plait_description *description, int64_t start,
                               plait_block block, plait_dtype dtype, plait_range *range) {
    PLAIT_TRY(plait_block_check(block, dtype, description->channels));
    range->start = start;
    if (!plait_checked_add(start, block.frames, &range->stop))
        range->stop = INT64_MAX;
    return plait_description_check_range(description, *range);
}

static plait_status place_stored(void *context, plait_block piece, int64_t before) {
    const plait_block *block = context;
    plait_block_copy(plait_block_frames(*block, before, piece.frames), piece);
    return PLAIT_OK;
}

plait_status plait_recording_read_block(plait_recording *recording, int64_t start,
                                        plait_block block) {
    const plait_description *description = plait_recording_describe(recording);
    plait_range range;
    PLAIT_TRY(find_range(description, start, block, description->dtype, &range));
    if (plait_block_is_packed(block))
        return plait_recording_read(recording, range, block.data);
    return plait_recording_read_pieces(recording, range, place_stored, &block);
}

typedef struct physical_read {
    const plait_description *description;
    plait_block block;
    void *scratch; /* a temporary buffer, if the block is not packed */
} physical_read;

static plait_status place_physical(void *context, plait_block piece, int64_t before) {
    const physical_read *read = context;
    plait_block place = plait_block_frames(read->block, before, piece.frames);
    plait_block values = piece;
    values.dtype = place.dtype;
    values.data = read->scratch ? read->scratch : place.data;
    PLAIT_TRY(plait_convert_to_physical(values.dtype, values.data, read->description, piece.data,
                                        piece.frames));
    if (read->scratch)
        plait_block_copy(place, values);
    return PLAIT_OK;
}

plait_status plait_recording_read_physical(plait_recording *recording, int64_t start,
                                           plait_block block) {
    if (!plait_dtype_is_float(block.dtype))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "physical values need a block of float32 or float64");
    physical_read read = {plait_recording_describe(recording), block, NULL};
    plait_range range;
    PLAIT_TRY(find_range(read.description, start, block, block.dtype, &range));
    if (!plait_block_is_packed(block)) {
        int64_t values = piece_frames(read.description, block.frames) * block.channels;
        read.scratch = plait_allocate_aligned((size_t)values * plait_dtype_size(block.dtype));
        if (!read.scratch)
            return PLAIT_ERROR_MEMORY;
    }
    plait_status status = plait_recording_read_pieces(recording, range, place_physical, &read);
    plait_free(read.scratch);
    return status;
}
