/* Reading a .cbin: parsing its index, and decoding its chunks. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/coding.h"
#include "formats/metadata.h"
#include "formats/mtscomp/mtscomp.h"
#include "recording/block.h"
#include "recording/json.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <string.h>

enum {
    BEST_DEFLATE_RATIO = 1032
};

/* Reads `count` + 1 numbers that rise from 0. */
static plait_status read_list(const json_t *json, const char *key, int64_t count,
                              int64_t **values) {
    const json_t *list = json_object_get(json, key);
    if (count < 1 || json_array_size(list) != (size_t)count + 1)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%s must have a number for each chunk, and one more",
                          key);
    *values = plait_allocate((size_t)count + 1, sizeof **values);
    if (!*values)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i <= count; i++) {
        const json_t *item = json_array_get(list, (size_t)i);
        int64_t value = (*values)[i] = json_integer_value(item);
        if (!json_is_integer(item) || (i == 0 ? value != 0 : value <= (*values)[i - 1]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "%s must be whole numbers that rise from 0", key);
    }
    return PLAIT_OK;
}

static plait_status check_sizes(const plait_mtscomp *self) {
    if (self->offsets[self->count] != plait_file_size(self->file))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it is the index of %" PRId64 " bytes, but '%s' has %" PRId64,
                          self->offsets[self->count], self->path, plait_file_size(self->file));
    double frame_bytes = (double)self->channels * (double)plait_dtype_size(self->dtype);
    for (int64_t i = 0; i < self->count; i++)
        if ((double)(self->bounds[i + 1] - self->bounds[i]) * frame_bytes >
            (double)(self->offsets[i + 1] - self->offsets[i]) * BEST_DEFLATE_RATIO)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "chunk %" PRId64 " has too few bytes for its samples", i);
    return PLAIT_OK;
}

/* Reads and checks the JSON of a .ch. Its chunk_bounds (in frames) and chunk_offsets (in bytes)
 * each have one more item than there are chunks. */
static plait_status unpack(json_t *json, plait_mtscomp *self) {
    const char *algorithm = NULL, *dtype = NULL, *order = NULL;
    json_int_t channels = 0;
    double rate = 0;
    int in_time = 0, in_space = 0;
    PLAIT_TRY(plait_json_unpack(json, "{s:s, s:s, s:s, s:I, s:F, s:b, s:b}", "algorithm",
                                &algorithm, "dtype", &dtype, "chunk_order", &order, "n_channels",
                                &channels, "sample_rate", &rate, "do_time_diff", &in_time,
                                "do_spatial_diff", &in_space));
    if (strcmp(algorithm, "zlib") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its algorithm is '%s', not zlib", algorithm);
    if (strcmp(order, "F") != 0 && strcmp(order, "C") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its chunk_order is '%s', not F or C", order);
    PLAIT_TRY(plait_metadata_check_channels(channels));
    PLAIT_TRY(plait_metadata_rate(rate, &self->rate));
    PLAIT_TRY(plait_dtype_parse_sample(dtype, &self->dtype));
    if (self->dtype == PLAIT_INT24)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "NumPy has no int24");
    self->channels = (int)channels;
    self->layout = *order == 'F' ? PLAIT_CHANNEL_MAJOR : PLAIT_TIME_MAJOR;
    self->time_differences = in_time;
    self->channel_differences = in_space;
    self->count = (int64_t)json_array_size(json_object_get(json, "chunk_bounds")) - 1;
    PLAIT_TRY(read_list(json, "chunk_bounds", self->count, &self->bounds));
    PLAIT_TRY(read_list(json, "chunk_offsets", self->count, &self->offsets));
    for (int64_t i = 0; i < self->count; i++)
        self->longest = plait_max(self->longest, self->bounds[i + 1] - self->bounds[i]);
    return check_sizes(self);
}

plait_status plait_mtscomp_read_index(const char *path, plait_mtscomp *self) {
    json_t *json = NULL;
    PLAIT_TRY(plait_metadata_load_json(path, &json));
    plait_status status = plait_metadata_wrap_error(unpack(json, self), path);
    json_decref(json);
    return status;
}

plait_band plait_mtscomp_locate(void *context, int64_t frame) {
    const plait_mtscomp *self = context;
    int64_t low = 0, high = self->count;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(self->bounds[middle] <= frame ? &low : &high) = middle;
    }
    return (plait_band){low, {self->bounds[low], self->bounds[low + 1]}};
}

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

/* Reads and inflates chunk `index`, and undoes any differences between channels. Differences in
 * time are left to the caller. */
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

/* Decodes one chunk into interleaved frames. A channel-major chunk is transposed in tiles, and each
 * tile's differences in time are undone as soon as it is copied. */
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
