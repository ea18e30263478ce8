#include "formats/zarr/write.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/pool.h"
#include "formats/array/element.h"
#include "formats/zarr/codec.h"
#include "recording/block.h"
#include "recording/description.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LARGEST_BATCH = 32,      /* chunks */
    SLICE_BYTES = 512 << 10, /* that one thread copies into a chunk, */
    SLICE_FRAMES = 64,       /* in a multiple of so many frames */
    SLICE_CHANNELS = 8,
    NAME_BYTES = 128
};

/* A stretch of frames, which makes a chunk in each part. */
typedef struct chunk {
    int64_t segment, index;
    char *frames, *coded; /* the frames of one part follow those of another */
    int64_t held, coded_bytes;
    plait_error failure;
} chunk;

struct plait_zarr_writer {
    plait_output *output;
    const char *stem;
    const plait_folder_part *parts;
    int part_count;
    plait_zarr_codec codec;
    plait_coding coding;
    size_t room; /* for a coded chunk */
    plait_pool *pool;
    int64_t chunk_frames, frame_bytes, written;
    int batch, full; /* the chunks compressed together, and how many are filled so far */
    chunk chunks[LARGEST_BATCH];
    plait_range loaded; /* the frames that were read back into the first of them */
};

typedef struct chunk_name {
    char text[NAME_BYTES];
} chunk_name;

/* Chooses the codec and the chunk layout. An empty .zarray marks a draft with the current layout. A
 * resumed draft without it came from an earlier release, and must stay time-major. */
static plait_status choose_codec(plait_zarr_writer *self) {
    const plait_output *output = self->output;
    chunk_name marker;
    snprintf(marker.text, sizeof marker.text, "%s0/.zarray", self->stem);
    bool by_frame = false;
    PLAIT_TRY(plait_output_lacks_saved(output, marker.text, &by_frame));
    PLAIT_TRY(plait_zarr_choose_codec(output, by_frame, &self->codec, &self->coding));
    return by_frame ? PLAIT_OK : plait_draft_put_within(output->draft, marker.text, "", 0);
}

plait_status plait_zarr_writer_create(plait_output *output, const char *stem,
                                      const plait_folder_part *parts, int count,
                                      plait_zarr_writer **writer) {
    plait_zarr_writer *self = *writer = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    const plait_description *description = output->description;
    self->output = output;
    self->stem = stem;
    self->parts = parts;
    self->part_count = count;
    output->compressed = true;
    PLAIT_TRY(choose_codec(self));
    self->frame_bytes = (int64_t)plait_description_frame_bytes(description);
    int64_t most =
        plait_round_down(self->codec.chunk_bytes / self->frame_bytes, self->codec.granule);
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_range frames = description->segments[i].frames;
        self->chunk_frames = plait_clamp(frames.stop - frames.start, self->chunk_frames, most);
    }
    self->chunk_frames = plait_round_up(self->chunk_frames, self->codec.granule);
    self->room =
        plait_coding_bound(&self->coding, (size_t)(self->chunk_frames * self->frame_bytes));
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

/* Allocates a chunk's buffers if needed, and sets its position to that which contains `frame`. */
static plait_status place_chunk(const plait_zarr_writer *self, chunk *into, int64_t frame) {
    const plait_description *description = self->output->description;
    size_t bytes = (size_t)(self->chunk_frames * self->frame_bytes);
    if (!into->frames)
        into->frames = plait_allocate_aligned(bytes);
    if (into->frames && !into->coded)
        into->coded = plait_allocate_aligned(self->room);
    if (!into->coded)
        return PLAIT_ERROR_MEMORY;
    into->segment = plait_description_find_segment(description, frame);
    into->index = (frame - description->segments[into->segment].frames.start) / self->chunk_frames;
    return PLAIT_OK;
}

static chunk_name name_chunk(const plait_zarr_writer *self, const chunk *of, int part) {
    chunk_name name;
    snprintf(name.text, sizeof name.text, "%s%s%" PRId64 "/%" PRId64 ".0", self->parts[part].prefix,
             self->stem, of->segment, of->index);
    return name;
}

/* Where a chunk has the frames of one part, in the layout in which they are stored. */
static plait_block find_part(const plait_zarr_writer *self, const chunk *in, int part) {
    plait_dtype dtype = self->output->description->dtype;
    int64_t before = 0;
    for (int i = 0; i < part; i++)
        before += self->parts[i].count * self->chunk_frames;
    return (plait_block){.data = in->frames + before * (int64_t)plait_dtype_size(dtype),
                         .dtype = dtype,
                         .frames = self->chunk_frames,
                         .channels = self->parts[part].count,
                         .layout = self->codec.layout};
}

/* Zeroes what follows the first `held` frames. */
static void pad(plait_block part, int64_t held) {
    plait_block rest = plait_block_frames(part, held, part.frames - held);
    size_t bytes = (size_t)rest.frames * plait_dtype_size(rest.dtype);
    if (part.layout == PLAIT_TIME_MAJOR)
        memset(rest.data, 0, bytes * (size_t)rest.channels);
    else
        for (int i = 0; i < rest.channels; i++)
            memset(plait_block_channels(rest, i, 1).data, 0, bytes);
}

static plait_status store_part(const plait_zarr_writer *self, chunk *each, int part) {
    plait_block block = find_part(self, each, part);
    pad(block, each->held);
    size_t count = self->codec.compress(block, each->coded, self->room);
    if (count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "cannot write '%s': %s failed to compress",
                          self->output->path, self->codec.name);
    each->coded_bytes += (int64_t)count;
    return plait_draft_put_within(self->output->draft, name_chunk(self, each, part).text,
                                  each->coded, count);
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

typedef struct filling {
    const plait_zarr_writer *writer;
    const chunk *into;
    plait_block frames;
    int64_t step; /* frames in a slice */
} filling;

/* Copies one slice of frames into a chunk, transposing a few channels at a time for the cache. */
static void fill_slice(void *context, int64_t index) {
    const filling *job = context;
    const plait_zarr_writer *self = job->writer;
    int64_t first = index * job->step, count = plait_min(job->step, job->frames.frames - first);
    plait_block from = plait_block_frames(job->frames, first, count);
    for (int i = 0; i < self->part_count; i++) {
        plait_block to =
            plait_block_frames(find_part(self, job->into, i), job->into->held + first, count);
        int step = to.layout == PLAIT_CHANNEL_MAJOR ? SLICE_CHANNELS : to.channels;
        for (int at = 0; at < to.channels; at += step)
            plait_block_gather(plait_block_channels(to, at, (int)plait_min(step, to.channels - at)),
                               from, self->parts[i].channels + at);
    }
}

/* Takes as many of the frames as the present chunk has room for. */
static plait_status fill_chunk(plait_zarr_writer *self, const char *frames, int64_t *count) {
    const plait_description *description = self->output->description;
    chunk *into = &self->chunks[self->full];
    PLAIT_TRY(place_chunk(self, into, self->written));
    int64_t room = find_chunk(self, self->written).stop - self->written;
    *count = plait_min(*count, room);
    filling job = {
        .writer = self,
        .into = into,
        .frames = plait_block_packed(description, (void *)frames, *count),
        .step = plait_round_up(plait_divide_up(SLICE_BYTES, self->frame_bytes), SLICE_FRAMES)};
    plait_pool_run(self->pool, plait_divide_up(*count, job.step), fill_slice, &job);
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

static plait_status decode_part(const plait_zarr_writer *self, const plait_file *file, int part) {
    const chunk *into = self->chunks;
    plait_block block = find_part(self, into, part);
    size_t stored = (size_t)plait_file_size(file);
    size_t bytes = (size_t)(block.frames * block.channels) * plait_dtype_size(block.dtype);
    PLAIT_TRY(plait_coding_check_stored(&self->coding, stored, bytes));
    PLAIT_TRY(plait_file_read(file, 0, into->coded, stored));
    return plait_coding_decode(&self->coding, into->coded, stored, block.data, bytes, NULL);
}

static plait_status load_chunk(plait_zarr_writer *self, int64_t frame) {
    chunk *into = self->chunks;
    self->loaded = (plait_range){0};
    PLAIT_TRY(place_chunk(self, into, frame));
    for (int i = 0; i < self->part_count; i++) {
        plait_file *file = NULL;
        PLAIT_TRY(plait_output_open_saved(self->output, name_chunk(self, into, i).text, &file));
        plait_status status = decode_part(self, file, i);
        plait_file_close(file);
        PLAIT_TRY(status);
    }
    self->loaded = find_chunk(self, frame);
    return PLAIT_OK;
}

/* Reads written frames back, loading one row of chunks at a time and scattering each part's columns
 * to their channels. The last row loaded is kept for the next call. */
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
    const plait_zarr_codec *codec; /* NULL if its chunks are not compressed */
} layout;

static plait_status put_array_metadata(plait_output *output, const char *name, layout array) {
    char columns[32] = "";
    if (array.columns > 0)
        snprintf(columns, sizeof columns, ", %" PRId64, array.columns);
    plait_text text = {0};
    plait_text_format(&text,
                      "{\n  \"zarr_format\": 2,\n  \"dtype\": \"%s\",\n  \"shape\": [%" PRId64
                      "%s],\n  \"chunks\": [%" PRId64 "%s],\n  \"order\": \"%c\",\n"
                      "  \"fill_value\": null,\n  \"filters\": null,\n  \"compressor\": ",
                      plait_element_format(array.element).text, array.rows, columns,
                      array.chunk_rows, columns,
                      array.codec && array.codec->layout == PLAIT_CHANNEL_MAJOR ? 'F' : 'C');
    if (array.codec)
        plait_text_format(&text, "{\"id\": \"%s\", %s}\n}\n", array.codec->name,
                          array.codec->settings);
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
                                              self->chunk_frames, .codec = &self->codec}));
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
    for (int i = 0; i < writer->batch; i++) {
        plait_free(writer->chunks[i].frames);
        plait_free(writer->chunks[i].coded);
    }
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

plait_status plait_zarr_put_bytes(plait_output *output, const char *name, const plait_text *bytes) {
    int64_t rows = (int64_t)bytes->length;
    PLAIT_TRY(put_member(output, name, "0", bytes));
    return put_array_metadata(
        output, name,
        (layout){.element = plait_element_number(PLAIT_UINT8), .rows = rows, .chunk_rows = rows});
}
