/* Writing a .cbin, its .ch and any .meta. Chunks are compressed several at a time, and the bytes do
 * not depend on how many. */
#include "formats/mtscomp/mtscomp.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/pool.h"
#include "formats/array/coding.h"
#include "formats/array/element.h"
#include "formats/sha1.h"
#include "formats/spikeglx/spikeglx.h"
#include "recording/block.h"
#include "recording/description.h"
#include "recording/json.h"

#include <libdeflate.h>
#include <math.h>
#include <string.h>

enum {
    LARGEST_BATCH = 32,             /* chunks */
    LARGEST_CHUNK_BYTES = 64 << 20, /* otherwise a chunk is one second, as mtscomp makes it */
    DEFLATE_LEVEL = 4, /* about as small as zlib makes them, in a seventh of its time */
    COMPRESSOR_BYTES = 1 << 20
};

typedef struct chunk {
    char *frames; /* the interleaved input; later overwritten by the zlib stream */
    char *rows;   /* their differences, channel after channel */
    int64_t held;
    size_t stream_bytes;
    struct libdeflate_compressor *compressor;
} chunk;

typedef struct cbin_writer {
    plait_output *output;
    plait_draft *index, *meta;
    plait_pool *pool;
    int64_t chunk_frames, frame_bytes;
    size_t room;     /* for a chunk's frames or its stream */
    int batch, full; /* the chunks compressed together, and how many are filled so far */
    chunk chunks[LARGEST_BATCH];
    int64_t next; /* the index of the first of them */
    /* Where each of the first `located` chunks starts, and where the last ends. A resumed draft has
     * no index yet, so these are found by decompressing it. */
    int64_t *offsets, located;
    int64_t loaded,
        damaged;    /* the chunk that is in chunks[0], and one that would not load; or -1 */
    int64_t hashed; /* how many chunks the two hashes cover */
    plait_sha1 of_frames, of_streams;
} cbin_writer;

static int64_t count_chunk_frames(const plait_description *description) {
    int64_t most = LARGEST_CHUNK_BYTES / (int64_t)plait_description_frame_bytes(description);
    double second = fmin(rint(plait_fraction_to_double(description->rate)), (double)most);
    return plait_max(plait_min((int64_t)second, description->frames), 1);
}

int64_t plait_mtscomp_thread_bytes(const plait_description *description, const char *codec) {
    (void)codec;
    size_t bytes =
        (size_t)count_chunk_frames(description) * plait_description_frame_bytes(description);
    return (int64_t)(bytes + libdeflate_zlib_compress_bound(NULL, bytes)) + COMPRESSOR_BYTES;
}

/* Differences of floats are rounded, and would not give the samples back. */
static bool takes_differences(const cbin_writer *self) {
    return !plait_dtype_is_float(self->output->description->dtype);
}

static plait_range find_frames(const cbin_writer *self, int64_t index) {
    int64_t start = index * self->chunk_frames, all = self->output->description->frames;
    return (plait_range){start, start + plait_min(self->chunk_frames, all - start)};
}

static void restart_hashes(cbin_writer *self) {
    self->hashed = 0;
    self->of_frames = self->of_streams = plait_sha1_start();
}

static plait_status add_index(cbin_writer *self) {
    plait_text path = {0};
    plait_status status = plait_find_partner(self->output->path, ".ch", &path);
    if (status == PLAIT_OK)
        status = plait_output_add(self->output, path.data, &self->index);
    plait_text_release(&path);
    return status;
}

plait_status plait_mtscomp_start(plait_output *output) {
    const plait_description *description = output->description;
    PLAIT_TRY(plait_element_check_output(description->dtype, output->path));
    cbin_writer *self = output->state = plait_allocate(1, sizeof *self);
    if (!self || !(self->offsets = plait_allocate(1, sizeof *self->offsets)))
        return PLAIT_ERROR_MEMORY;
    output->compressed = true;
    self->output = output;
    self->chunk_frames = count_chunk_frames(description);
    self->frame_bytes = (int64_t)plait_description_frame_bytes(description);
    self->room =
        libdeflate_zlib_compress_bound(NULL, (size_t)(self->chunk_frames * self->frame_bytes));
    self->loaded = self->damaged = -1;
    restart_hashes(self);
    PLAIT_TRY(plait_spikeglx_start_meta(output, PLAIT_MTSCOMP, PLAIT_MTSCOMP, &self->meta));
    PLAIT_TRY(add_index(self));
    int threads = output->options.threads > 0 ? output->options.threads : plait_machine_threads();
    self->batch = (int)plait_min(threads, LARGEST_BATCH);
    return plait_pool_create(self->batch, &self->pool);
}

static plait_status allocate_chunk(const cbin_writer *self, chunk *each) {
    if (!each->frames)
        each->frames = plait_allocate_aligned(self->room);
    if (each->frames && !each->rows)
        each->rows = plait_allocate_aligned(self->room);
    return each->rows ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

/* Views of a chunk's buffer: interleaved, and channel after channel. */
static plait_block view_frames(const cbin_writer *self, void *data, int64_t count) {
    return plait_block_packed(self->output->description, data, count);
}

static plait_block view_rows(const cbin_writer *self, void *data, int64_t count) {
    plait_block rows = view_frames(self, data, count);
    rows.layout = PLAIT_CHANNEL_MAJOR;
    return rows;
}

/* Records the size of a chunk's stream, and forgets the offsets of later chunks. */
static plait_status locate(cbin_writer *self, int64_t index, size_t stream_bytes) {
    int64_t *offsets = plait_reallocate(self->offsets, (size_t)index + 2, sizeof *offsets);
    if (!offsets)
        return PLAIT_ERROR_MEMORY;
    self->offsets = offsets;
    self->located = index + 1;
    offsets[index + 1] = offsets[index] + (int64_t)stream_bytes;
    return PLAIT_OK;
}

/* Reads up to one chunk's stream from the resumed draft. It reopens the file, which keeps
 * growing. */
static plait_status read_saved(const cbin_writer *self, int64_t offset, void *bytes,
                               size_t *count) {
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(self->output->resumed, &file));
    *count = (size_t)plait_clamp(plait_file_size(file) - offset, 0, (int64_t)self->room);
    plait_status status = plait_file_read(file, offset, bytes, *count);
    plait_file_close(file);
    return status;
}

/* `*count` becomes the size of the stream. */
static plait_status inflate_saved(const chunk *each, size_t bytes, size_t *count) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for decompressing");
    bool whole = libdeflate_zlib_decompress_ex(inflater, each->frames, *count, each->rows, bytes,
                                               count, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole ? PLAIT_OK : PLAIT_FAIL(PLAIT_ERROR_DATA, "a saved chunk is damaged");
}

/* Decodes a saved chunk whose offset is known, and hashes it if it is the next one to be hashed. */
static plait_status load_located(cbin_writer *self, int64_t index) {
    chunk *into = self->chunks;
    plait_range range = find_frames(self, index);
    int64_t count = range.stop - range.start;
    size_t bytes = (size_t)(count * self->frame_bytes), stream_bytes = 0;
    self->loaded = -1;
    PLAIT_TRY(allocate_chunk(self, into));
    PLAIT_TRY(read_saved(self, self->offsets[index], into->frames, &stream_bytes));
    plait_status status = inflate_saved(into, bytes, &stream_bytes);
    self->damaged = status == PLAIT_ERROR_DATA ? index : self->damaged;
    PLAIT_TRY(status);
    if (index == self->located)
        PLAIT_TRY(locate(self, index, stream_bytes));
    if (index == self->hashed)
        plait_sha1_add(&self->of_streams, into->frames, stream_bytes);
    plait_block frames = view_frames(self, into->frames, count);
    plait_block_copy(frames, view_rows(self, into->rows, count));
    if (takes_differences(self))
        plait_running_sums(frames.dtype, frames.data, count, frames.channels, false);
    if (index == self->hashed) {
        plait_sha1_add(&self->of_frames, into->frames, bytes);
        self->hashed++;
    }
    self->loaded = index;
    return PLAIT_OK;
}

/* Decodes and hashes the saved chunks before `index`, which also finds their offsets. */
static plait_status catch_up(cbin_writer *self, int64_t index) {
    if (self->hashed > index)
        restart_hashes(self);
    while (self->hashed < index)
        PLAIT_TRY(load_located(self, self->hashed));
    return PLAIT_OK;
}

/* Loads a saved chunk. All after a damaged one count as damaged, since their offsets are
 * unknown. */
static plait_status load_chunk(cbin_writer *self, int64_t index) {
    if (self->damaged >= 0 && index >= self->damaged)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "a saved chunk is damaged");
    if (index > self->located)
        PLAIT_TRY(catch_up(self, index));
    return index == self->loaded ? PLAIT_OK : load_located(self, index);
}

plait_status plait_mtscomp_read_back(plait_output *output, plait_range range, void *frames) {
    cbin_writer *self = output->state;
    for (int64_t at = range.start, count = 0; at < range.stop; at += count) {
        PLAIT_TRY(load_chunk(self, at / self->chunk_frames));
        plait_range held = find_frames(self, self->loaded);
        count = plait_min(held.stop, range.stop) - at;
        memcpy((char *)frames + (at - range.start) * self->frame_bytes,
               self->chunks->frames + (at - held.start) * self->frame_bytes,
               (size_t)(count * self->frame_bytes));
    }
    return PLAIT_OK;
}

plait_range plait_mtscomp_widen(const plait_output *output, plait_range range) {
    const cbin_writer *self = output->state;
    return (plait_range){find_frames(self, range.start / self->chunk_frames).start,
                         find_frames(self, (range.stop - 1) / self->chunk_frames).stop};
}

/* Task 0 hashes all the frames in order. Each other task transposes and delta-codes one chunk. */
static void hash_or_transpose(void *context, int64_t task) {
    cbin_writer *self = context;
    if (task == 0) {
        for (const chunk *each = self->chunks; each < self->chunks + self->full; each++)
            plait_sha1_add(&self->of_frames, each->frames,
                           (size_t)(each->held * self->frame_bytes));
        return;
    }
    const chunk *each = &self->chunks[task - 1];
    plait_block rows = view_rows(self, each->rows, each->held);
    plait_block_copy(rows, view_frames(self, each->frames, each->held));
    if (takes_differences(self))
        plait_take_differences(rows.dtype, rows.data, rows.channels, rows.frames);
}

static plait_status deflate_chunk(void *context, int64_t index) {
    cbin_writer *self = context;
    chunk *each = &self->chunks[index];
    if (!each->compressor && !(each->compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL)))
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for compressing");
    each->stream_bytes = libdeflate_zlib_compress(each->compressor, each->rows,
                                                  (size_t)(each->held * self->frame_bytes),
                                                  each->frames, self->room);
    return PLAIT_OK;
}

/* Compresses the waiting chunks in parallel, and then writes and hashes them in order. By then each
 * chunk's `frames` buffer holds its compressed stream, not its samples. */
static plait_status store_full_chunks(cbin_writer *self) {
    if (self->full == 0)
        return PLAIT_OK;
    plait_pool_run(self->pool, 1 + self->full, hash_or_transpose, self);
    PLAIT_TRY(plait_pool_try(self->pool, self->full, deflate_chunk, self));
    for (chunk *each = self->chunks; each < self->chunks + self->full; each++) {
        PLAIT_TRY(plait_draft_write(self->output->draft, self->offsets[self->next], each->frames,
                                    each->stream_bytes));
        PLAIT_TRY(locate(self, self->next++, each->stream_bytes));
        plait_sha1_add(&self->of_streams, each->frames, each->stream_bytes);
        each->held = 0;
    }
    self->hashed = self->next;
    self->damaged = -1;
    self->full = 0;
    self->output->bytes = self->offsets[self->next];
    self->output->held = 0;
    return PLAIT_OK;
}

/* Takes as many of the frames as the present chunk has room for. */
static plait_status fill_chunk(cbin_writer *self, const char *frames, int64_t *count) {
    chunk *into = &self->chunks[self->full];
    if (self->full == 0 && into->held == 0)
        PLAIT_TRY(catch_up(self, self->next));
    self->loaded = -1;
    PLAIT_TRY(allocate_chunk(self, into));
    plait_range range = find_frames(self, self->next + self->full);
    int64_t room = range.stop - range.start - into->held;
    *count = plait_min(*count, room);
    memcpy(into->frames + into->held * self->frame_bytes, frames,
           (size_t)(*count * self->frame_bytes));
    into->held += *count;
    self->output->held += *count;
    self->full += *count == room;
    return self->full == self->batch ? store_full_chunks(self) : PLAIT_OK;
}

plait_status plait_mtscomp_write(plait_output *output, const void *frames, int64_t count) {
    cbin_writer *self = output->state;
    for (int64_t done = 0, taken = 0; done < count; done += taken) {
        taken = count - done;
        PLAIT_TRY(fill_chunk(self, (const char *)frames + done * self->frame_bytes, &taken));
    }
    return PLAIT_OK;
}

plait_status plait_mtscomp_seek(plait_output *output, int64_t frames) {
    cbin_writer *self = output->state;
    if (frames < output->description->frames && frames % self->chunk_frames != 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its chunks have another length");
    PLAIT_TRY(store_full_chunks(self));
    self->next = plait_divide_up(frames, self->chunk_frames);
    return PLAIT_OK;
}

/* Builds the JSON of the .ch, in mtscomp's schema: the coding, the chunks' boundaries in frames and
 * in bytes, and the SHA-1 of the data before and after compression. */
static json_t *make_index(const cbin_writer *self) {
    const plait_description *description = self->output->description;
    json_t *bounds = json_array(), *offsets = json_array();
    for (int64_t i = 0; i <= self->next; i++) {
        bounds = plait_json_append(
            bounds, json_integer(plait_min(i * self->chunk_frames, description->frames)));
        offsets = plait_json_append(offsets, json_integer(self->offsets[i]));
    }
    return json_pack("{s:s, s:s, s:i, s:b, s:b, s:s, s:s, s:i, s:f, s:[I,i], s:o, s:o, s:s, s:s}",
                     "version", "1.0", "algorithm", "zlib", "comp_level", -1, "do_time_diff",
                     takes_differences(self), "do_spatial_diff", false, "chunk_order", "F", "dtype",
                     plait_dtype_name(description->dtype), "n_channels", description->channels,
                     "sample_rate", plait_fraction_to_double(description->rate), "shape",
                     (json_int_t)description->frames, description->channels, "chunk_bounds", bounds,
                     "chunk_offsets", offsets, "sha1_compressed",
                     plait_sha1_finish(self->of_streams).text, "sha1_uncompressed",
                     plait_sha1_finish(self->of_frames).text);
}

static plait_status write_index(const cbin_writer *self) {
    json_t *index = make_index(self);
    plait_text text = {0};
    bool made = json_dump_callback(index, plait_json_append_piece, &text,
                                   JSON_INDENT(2) | JSON_SORT_KEYS) == 0;
    plait_status status = made && !text.failed
                              ? plait_draft_write(self->index, 0, text.data, text.length)
                              : PLAIT_JSON_OUT_OF_MEMORY;
    plait_text_release(&text);
    json_decref(index);
    return status;
}

plait_status plait_mtscomp_finish(plait_output *output) {
    cbin_writer *self = output->state;
    /* Where the length was not known, the last chunk is still waiting for more. */
    self->full += self->chunks[self->full].held > 0;
    PLAIT_TRY(store_full_chunks(self));
    PLAIT_TRY(catch_up(self, self->next));
    output->bytes = self->offsets[self->next];
    /* The interrupted run may have left a longer file, if it used another libdeflate version. */
    if (output->resumed)
        PLAIT_TRY(plait_draft_truncate(output->draft, output->bytes));
    PLAIT_TRY(write_index(self));
    return plait_spikeglx_finish_meta(output, self->meta);
}

void plait_mtscomp_release(plait_output *output) {
    cbin_writer *self = output->state;
    if (!self)
        return;
    plait_pool_release(self->pool);
    for (int i = 0; i < self->batch; i++) {
        plait_free(self->chunks[i].frames);
        plait_free(self->chunks[i].rows);
        libdeflate_free_compressor(self->chunks[i].compressor);
    }
    plait_free(self->offsets);
    plait_free(self);
}
