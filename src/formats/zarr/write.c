#include "formats/zarr/write.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/pool.h"
#include "formats/array/coding.h"
#include "formats/array/element.h"
#include "formats/array/list.h"
#include "recording/block.h"
#include "recording/description.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LARGEST_BATCH = 32, /* chunks */
    BLOSC_HEADER_BYTES = 16,
    BLOSC_LEVEL = 1,
    BLOSC_BLOCK_BYTES = 256 << 10,
    BLOSC_SHUFFLE_BITS = 2,
    NAME_BYTES = 128
};

/* A stretch of frames, which makes a chunk in each part. */
typedef struct chunk {
    int64_t segment, index;
    char *frames, *coded; /* in one allocation; the frames of one part follow those of another */
    int64_t held, coded_bytes;
    plait_error failure;
} chunk;

struct plait_zarr_writer {
    plait_output *output;
    const char *stem;
    const plait_folder_part *parts;
    int part_count;
    plait_pool *pool;
    int64_t chunk_frames, frame_bytes, written;
    int batch, full; /* chunks that are compressed together, and that are ready to be */
    chunk chunks[LARGEST_BATCH];
    plait_range loaded; /* the frames that were read back into the first of them */
};

#ifdef PLAIT_HAVE_BLOSC
#include <blosc.h>

static int64_t compress(const void *frames, size_t bytes, size_t width, void *coded) {
    return blosc_compress_ctx(BLOSC_LEVEL, BLOSC_SHUFFLE_BITS, width, bytes, frames, coded,
                              bytes + BLOSC_HEADER_BYTES, "zstd", BLOSC_BLOCK_BYTES, 1);
}
#else
static int64_t compress(const void *frames, size_t bytes, size_t width, void *coded) {
    (void)frames, (void)bytes, (void)width, (void)coded;
    return 0;
}
#endif

plait_status plait_zarr_writer_create(plait_output *output, const char *stem,
                                      const plait_folder_part *parts, int count,
                                      plait_zarr_writer **writer) {
    plait_zarr_writer *self = *writer = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    if (plait_coding_add(&(plait_coding){0}, "blosc", 0) != PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "cannot write '%s': %s", output->path,
                          plait_last_error());
    const plait_description *description = output->description;
    self->output = output;
    self->stem = stem;
    self->parts = parts;
    self->part_count = count;
    output->compressed = true;
    self->frame_bytes = (int64_t)plait_description_frame_bytes(description);
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_range frames = description->segments[i].frames;
        self->chunk_frames = plait_clamp(frames.stop - frames.start, self->chunk_frames,
                                         PLAIT_ZARR_CHUNK_BYTES / self->frame_bytes);
    }
    int threads = output->options.threads > 0 ? output->options.threads : plait_machine_threads();
    self->batch = (int)plait_min(threads, LARGEST_BATCH);
    return plait_pool_create(self->batch, &self->pool);
}

/* The frames of the chunk that holds `frame`. */
static plait_range find_chunk(const plait_zarr_writer *self, int64_t frame) {
    const plait_description *description = self->output->description;
    plait_range segment =
        description->segments[plait_description_find_segment(description, frame)].frames;
    int64_t start = frame - (frame - segment.start) % self->chunk_frames;
    return (plait_range){start, start + plait_min(self->chunk_frames, segment.stop - start)};
}

/* Gives a chunk its memory, and the place of the one that holds `frame`. */
static plait_status place_chunk(const plait_zarr_writer *self, chunk *into, int64_t frame) {
    const plait_description *description = self->output->description;
    size_t bytes = (size_t)(self->chunk_frames * self->frame_bytes);
    if (!into->frames)
        into->frames = plait_allocate_aligned(2 * bytes + BLOSC_HEADER_BYTES);
    if (!into->frames)
        return PLAIT_ERROR_MEMORY;
    into->coded = into->frames + bytes;
    into->segment = plait_description_find_segment(description, frame);
    into->index = (frame - description->segments[into->segment].frames.start) / self->chunk_frames;
    return PLAIT_OK;
}

typedef struct chunk_name {
    char text[NAME_BYTES];
} chunk_name;

static chunk_name name_chunk(const plait_zarr_writer *self, const chunk *of, int part) {
    chunk_name name;
    snprintf(name.text, sizeof name.text, "%s%s%" PRId64 "/%" PRId64 ".0", self->parts[part].prefix,
             self->stem, of->segment, of->index);
    return name;
}

/* Where a chunk has the frames of one part. */
static plait_block find_part(const plait_zarr_writer *self, const chunk *in, int part) {
    plait_dtype dtype = self->output->description->dtype;
    int64_t before = 0;
    for (int i = 0; i < part; i++)
        before += self->parts[i].count * self->chunk_frames;
    return (plait_block){.data = in->frames + before * (int64_t)plait_dtype_size(dtype),
                         .dtype = dtype,
                         .frames = self->chunk_frames,
                         .channels = self->parts[part].count};
}

static plait_status store_part(const plait_zarr_writer *self, chunk *each, int part) {
    plait_block block = find_part(self, each, part);
    size_t width = plait_dtype_size(block.dtype), frame_bytes = (size_t)block.channels * width;
    size_t bytes = (size_t)block.frames * frame_bytes, used = (size_t)each->held * frame_bytes;
    memset((char *)block.data + used, 0, bytes - used);
    int64_t coded_bytes = compress(block.data, bytes, width, each->coded);
    if (coded_bytes <= 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s': c-blosc failed to compress with zstd",
                          self->output->path);
    each->coded_bytes += coded_bytes;
    return plait_draft_put_within(self->output->draft, name_chunk(self, each, part).text,
                                  each->coded, (size_t)coded_bytes);
}

static void store_chunk(void *context, int64_t index) {
    plait_zarr_writer *self = context;
    chunk *each = &self->chunks[index];
    each->coded_bytes = 0;
    plait_status status = PLAIT_OK;
    for (int i = 0; status == PLAIT_OK && i < self->part_count; i++)
        status = store_part(self, each, i);
    each->held = 0;
    plait_error_keep(&each->failure, status);
}

static plait_status store_full_chunks(plait_zarr_writer *self) {
    plait_pool_run(self->pool, self->full, store_chunk, self);
    for (int i = 0; i < self->full; i++) {
        PLAIT_TRY(plait_error_raise(&self->chunks[i].failure));
        self->output->bytes += self->chunks[i].coded_bytes;
    }
    self->full = 0;
    self->output->held = 0;
    return PLAIT_OK;
}

/* Takes as many of the frames as the present chunk has room for. */
static plait_status fill_chunk(plait_zarr_writer *self, const char *frames, int64_t *count) {
    const plait_description *description = self->output->description;
    chunk *into = &self->chunks[self->full];
    PLAIT_TRY(place_chunk(self, into, self->written));
    int64_t room = find_chunk(self, self->written).stop - self->written;
    *count = plait_min(*count, room);
    for (int i = 0; i < self->part_count; i++)
        plait_block_gather(plait_block_frames(find_part(self, into, i), into->held, *count),
                           plait_block_packed(description, (void *)frames, *count),
                           self->parts[i].channels);
    into->held += *count;
    self->written += *count;
    self->output->held += *count;
    self->full += *count == room;
    return self->full == self->batch ? store_full_chunks(self) : PLAIT_OK;
}

plait_status plait_zarr_writer_write(plait_zarr_writer *writer, const void *frames, int64_t count) {
    for (int64_t done = 0, taken = 0; done < count; done += taken) {
        taken = count - done;
        PLAIT_TRY(fill_chunk(writer, (const char *)frames + done * writer->frame_bytes, &taken));
    }
    return PLAIT_OK;
}

plait_status plait_zarr_writer_seek(plait_zarr_writer *writer, int64_t frames) {
    if (frames < writer->output->description->frames && find_chunk(writer, frames).start != frames)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its chunks have another length");
    writer->written = frames;
    writer->loaded = (plait_range){0};
    return store_full_chunks(writer);
}

plait_range plait_zarr_writer_widen(const plait_zarr_writer *writer, plait_range range) {
    return (plait_range){find_chunk(writer, range.start).start,
                         find_chunk(writer, range.stop - 1).stop};
}

static plait_status decode_part(const plait_file *file, const chunk *into, plait_block part) {
    size_t stored = (size_t)plait_file_size(file);
    size_t bytes = (size_t)(part.frames * part.channels) * plait_dtype_size(part.dtype);
    if (stored > bytes + BLOSC_HEADER_BYTES)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "a saved chunk is too long");
    plait_coding coding = {0};
    PLAIT_TRY(plait_coding_add(&coding, "blosc", 0));
    PLAIT_TRY(plait_file_read(file, 0, into->coded, stored));
    return plait_coding_decode(&coding, into->coded, stored, part.data, bytes, NULL);
}

static plait_status load_chunk(plait_zarr_writer *self, int64_t frame) {
    chunk *into = self->chunks;
    self->loaded = (plait_range){0};
    PLAIT_TRY(place_chunk(self, into, frame));
    for (int i = 0; i < self->part_count; i++) {
        plait_file *file = NULL;
        PLAIT_TRY(plait_output_open_saved(self->output, name_chunk(self, into, i).text, &file));
        plait_status status = decode_part(file, into, find_part(self, into, i));
        plait_file_close(file);
        PLAIT_TRY(status);
    }
    self->loaded = find_chunk(self, frame);
    return PLAIT_OK;
}

plait_status plait_zarr_writer_read_back(plait_zarr_writer *writer, plait_range range,
                                         void *frames) {
    plait_block all =
        plait_block_packed(writer->output->description, frames, range.stop - range.start);
    for (int64_t at = range.start, count = 0; at < range.stop; at += count) {
        if (at < writer->loaded.start || at >= writer->loaded.stop)
            PLAIT_TRY(load_chunk(writer, at));
        count = plait_min(writer->loaded.stop, range.stop) - at;
        for (int i = 0; i < writer->part_count; i++)
            plait_block_scatter(plait_block_frames(all, at - range.start, count),
                                writer->parts[i].channels,
                                plait_block_frames(find_part(writer, writer->chunks, i),
                                                   at - writer->loaded.start, count));
    }
    return PLAIT_OK;
}

static plait_status put_member(plait_output *output, const char *folder, const char *member,
                               const plait_text *contents) {
    char name[2 * NAME_BYTES];
    snprintf(name, sizeof name, "%s/%s", folder, member);
    return plait_output_put(output, name, contents);
}

typedef struct layout {
    plait_element element;
    int64_t rows, columns, chunk_rows;
    bool compressed;
} layout;

static plait_status put_array_metadata(plait_output *output, const char *name, layout array) {
    char columns[32] = "";
    if (array.columns > 0)
        snprintf(columns, sizeof columns, ", %" PRId64, array.columns);
    plait_text text = {0};
    plait_text_format(&text,
                      "{\n  \"zarr_format\": 2,\n  \"dtype\": \"%s\",\n  \"shape\": [%" PRId64
                      "%s],\n  \"chunks\": [%" PRId64 "%s],\n  \"order\": \"C\",\n"
                      "  \"fill_value\": null,\n  \"filters\": null,\n  \"compressor\": ",
                      plait_element_format(array.element).text, array.rows, columns,
                      array.chunk_rows, columns);
    if (array.compressed)
        plait_text_format(&text,
                          "{\"id\": \"blosc\", \"cname\": \"zstd\", \"clevel\": %d, "
                          "\"shuffle\": %d, \"blocksize\": %d}\n}\n",
                          BLOSC_LEVEL, BLOSC_SHUFFLE_BITS, BLOSC_BLOCK_BYTES);
    else
        plait_text_append(&text, "null\n}\n");
    plait_status status = put_member(output, name, ".zarray", &text);
    plait_text_release(&text);
    return status;
}

static plait_status describe_arrays(const plait_zarr_writer *self, plait_folder_part part) {
    const plait_description *description = self->output->description;
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_range frames = description->segments[i].frames;
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "%s%s%" PRId64, part.prefix, self->stem, i);
        PLAIT_TRY(put_array_metadata(self->output, name,
                                     (layout){plait_element_number(description->dtype),
                                              frames.stop - frames.start, part.count,
                                              self->chunk_frames, .compressed = true}));
    }
    return PLAIT_OK;
}

plait_status plait_zarr_writer_finish(plait_zarr_writer *writer) {
    /* Where the length was not known, the last chunk is still waiting for more. */
    writer->full += writer->chunks[writer->full].held > 0;
    PLAIT_TRY(store_full_chunks(writer));
    for (int i = 0; i < writer->part_count; i++)
        PLAIT_TRY(describe_arrays(writer, writer->parts[i]));
    return PLAIT_OK;
}

void plait_zarr_writer_release(plait_zarr_writer *writer) {
    if (!writer)
        return;
    plait_pool_release(writer->pool);
    for (int i = 0; i < writer->batch; i++)
        plait_free(writer->chunks[i].frames);
    plait_free(writer);
}

plait_status plait_zarr_put_group(plait_output *output, const char *name,
                                  const json_t *attributes) {
    char path[NAME_BYTES];
    snprintf(path, sizeof path, "%s/.zattrs", name);
    if (attributes)
        PLAIT_TRY(plait_output_put_json(output, path, attributes));
    plait_text text = {0};
    plait_text_append(&text, "{\"zarr_format\": 2}\n");
    plait_status status = put_member(output, name, ".zgroup", &text);
    plait_text_release(&text);
    return status;
}

plait_status plait_zarr_put_list(plait_output *output, const char *name, const json_t *list,
                                 int64_t columns) {
    int64_t rows = (int64_t)json_array_size(list) / plait_max(columns, 1);
    layout array = {.rows = rows, .columns = columns, .chunk_rows = rows};
    plait_text stored = {0};
    plait_status status = plait_list_store(list, &array.element, &stored);
    if (status == PLAIT_OK)
        status = put_member(output, name, columns > 0 ? "0.0" : "0", &stored);
    plait_text_release(&stored);
    return status == PLAIT_OK ? put_array_metadata(output, name, array) : status;
}
