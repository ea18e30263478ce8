#include "formats/mtscomp/mtscomp.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/sums.h"
#include "recording/block.h"

#include <inttypes.h>
#include <libdeflate.h>

enum {
    TILE_FRAMES = 256 /* frames to transpose at a time, so that they stay in the cache */
};

static void undo_differences(plait_block chunk, bool of_channels) {
    if (chunk.layout == PLAIT_TIME_MAJOR)
        plait_running_sums(chunk.dtype, chunk.data, chunk.frames, chunk.channels, of_channels);
    else
        plait_running_sums(chunk.dtype, chunk.data, chunk.channels, chunk.frames, !of_channels);
}

/* Undoes the differences in time of `count` interleaved frames, whose predecessors are done. It
 * runs after transposing, where the sums vectorise across channels. */
static void undo_time_differences(const plait_mtscomp *self, plait_block frames, int64_t first,
                                  int64_t count) {
    int64_t before = first > 0;
    if (self->time_differences)
        undo_differences(plait_block_frames(frames, first - before, count + before), false);
}

static plait_status inflate(const void *stored, size_t count, plait_block chunk, bool *whole) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for decompressing");
    size_t bytes = (size_t)(chunk.frames * chunk.channels) * plait_dtype_size(chunk.dtype);
    *whole = libdeflate_zlib_decompress(inflater, stored, count, chunk.data, bytes, NULL) ==
             LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return PLAIT_OK;
}

static plait_status restore(const plait_mtscomp *self, int64_t index, plait_block chunk) {
    size_t count = (size_t)(self->offsets[index + 1] - self->offsets[index]);
    void *stored = plait_allocate_aligned(count);
    bool whole = false;
    plait_status status = stored ? plait_file_read(self->file, self->offsets[index], stored, count)
                                 : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = inflate(stored, count, chunk, &whole);
    plait_free(stored);
    PLAIT_TRY(status);
    if (!whole)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "'%s' is damaged, or its .ch is another file's: samples %" PRId64
                          " to %" PRId64 " do not decompress",
                          self->path, self->bounds[index], self->bounds[index + 1]);
    if (self->channel_differences)
        undo_differences(chunk, true);
    return PLAIT_OK;
}

plait_status plait_mtscomp_decode(void *context, plait_band band, int part, void *frames) {
    (void)part;
    const plait_mtscomp *self = context;
    plait_block out = {.data = frames,
                       .dtype = self->dtype,
                       .frames = band.frames.stop - band.frames.start,
                       .channels = self->channels};
    if (self->layout == PLAIT_TIME_MAJOR) {
        PLAIT_TRY(restore(self, band.index, out));
        undo_time_differences(self, out, 0, out.frames);
        return PLAIT_OK;
    }
    plait_block rows = out;
    rows.layout = PLAIT_CHANNEL_MAJOR;
    rows.data =
        plait_allocate_aligned((size_t)(out.frames * out.channels) * plait_dtype_size(out.dtype));
    plait_status status = rows.data ? restore(self, band.index, rows) : PLAIT_ERROR_MEMORY;
    for (int64_t at = 0; status == PLAIT_OK && at < out.frames; at += TILE_FRAMES) {
        int64_t count = plait_min(TILE_FRAMES, out.frames - at);
        plait_block_copy(plait_block_frames(out, at, count), plait_block_frames(rows, at, count));
        undo_time_differences(self, out, at, count);
    }
    plait_free(rows.data);
    return status;
}
