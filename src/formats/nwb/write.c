/* The samples of an NWB file. Each thread compresses a slab of frames into a row of chunks, and
 * HDF5 only stores those. */
#include "formats/nwb/write.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/pool.h"
#include "formats/array/element.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <libdeflate.h>
#include <math.h>
#include <string.h>

enum {
    SLAB_BYTES = 4 << 20,
    LONGEST_SLAB = 1 << 17, /* frames */
    CHUNK_CHANNELS = 64,
    LARGEST_BATCH = 32, /* slabs */
    DEFLATE_LEVEL = 1,
    COMPRESSOR_BYTES = 1 << 20
};

/* The columns of an array that make one chunk of each slab. */
typedef struct strip {
    const plait_builder_array *array;
    int column;          /* the first, in the array */
    const int *channels; /* of its columns; NULL if it has the timestamps */
    int count;
} strip;

typedef struct slab {
    int64_t start, held; /* its first frame, and how many it has */
    char *frames;
    unsigned char *shuffled; /* one chunk */
    char *coded;             /* the chunks, end to end */
    size_t *sizes;           /* of each of those */
    plait_digest digest;     /* of the frames */
    struct libdeflate_compressor *compressor;
} slab;

typedef struct nwb_writer {
    plait_nwb_contents contents;
    plait_builder_array *arrays; /* the electrodes, the timestamps, and each other channel */
    strip *strips;
    int strip_count;
    int64_t slab_frames, frame_bytes, written;
    size_t chunk_bytes, coded_bytes; /* the most for one chunk, and for all of a slab's */
    plait_hasher *identity;
    plait_pool *pool;
    int batch, full; /* slabs that are compressed together, and that are ready to be */
    slab slabs[LARGEST_BATCH];
} nwb_writer;

static double find_microvolt_offset(const plait_channel *channel) {
    plait_channel converted = *channel;
    plait_metadata_to_microvolts(&converted);
    return converted.offset;
}

/* Whether the channels of the ElectricalSeries have one offset, which is all that it can state. */
static bool share_offset(const plait_description *description) {
    bool has_signals = false;
    for (int i = 0; i < description->channels; i++)
        has_signals |= description->columns[i].channel.kind == PLAIT_CHANNEL_SIGNAL;
    const plait_channel *first = NULL;
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        if (has_signals && channel->kind != PLAIT_CHANNEL_SIGNAL)
            continue;
        first = first ? first : channel;
        if (find_microvolt_offset(channel) != find_microvolt_offset(first))
            return false;
    }
    return true;
}

plait_dtype plait_nwb_choose_dtype(const char *path, const plait_description *description) {
    (void)path;
    if (!share_offset(description))
        return plait_dtype_size(description->dtype) > 4 ? PLAIT_FLOAT64 : PLAIT_FLOAT32;
    return description->dtype == PLAIT_INT24 ? PLAIT_INT32 : description->dtype;
}

static int64_t count_slab_frames(const plait_description *description) {
    int64_t most = SLAB_BYTES / (int64_t)plait_description_frame_bytes(description);
    return plait_clamp(most, 1, plait_min(LONGEST_SLAB, description->frames));
}

/* The frames, one chunk, and all chunks with their padding. The type may yet become another. */
int64_t plait_nwb_thread_bytes(const plait_description *description, const char *codec) {
    (void)codec;
    int64_t frames = plait_min(LONGEST_SLAB, description->frames);
    int64_t samples = plait_min(SLAB_BYTES, frames * description->channels * 8);
    return 3 * samples + samples / 8 + 2 * frames * (int64_t)sizeof(double) + COMPRESSOR_BYTES;
}

static size_t measure_chunk(const plait_builder_array *array) {
    return (size_t)(array->chunk_rows * array->chunk_columns) * plait_dtype_size(array->dtype);
}

/* Chunks are as equal in width as they can be, since the last is padded. */
static plait_builder_array *shape_array(nwb_writer *self, int index, int columns,
                                        const int *channels) {
    int count = (int)plait_max(columns, 1);
    int width = (int)plait_divide_up(count, plait_divide_up(count, CHUNK_CHANNELS));
    plait_builder_array *array = &self->arrays[index];
    *array = (plait_builder_array){.dtype = channels ? self->contents.output->description->dtype
                                                     : PLAIT_FLOAT64,
                                   .columns = columns,
                                   .chunk_rows = self->slab_frames,
                                   .chunk_columns = width,
                                   .level = DEFLATE_LEVEL};
    size_t bytes = measure_chunk(array);
    self->chunk_bytes = bytes > self->chunk_bytes ? bytes : self->chunk_bytes;
    for (int column = 0; column < count; column += width) {
        self->strips[self->strip_count++] = (strip){.array = array,
                                                    .column = column,
                                                    .channels = channels ? channels + column : NULL,
                                                    .count = (int)plait_min(width, count - column)};
        self->coded_bytes += libdeflate_zlib_compress_bound(NULL, bytes);
    }
    return array;
}

/* Creates the file's objects: the table of electrodes, their ElectricalSeries, a TimeSeries for
 * each other channel, and the events. Array 0 is the electrodes' samples, array 1 the timestamps
 * (only if there are gaps), and the rest are the other channels. */
static plait_status add_series(nwb_writer *self) {
    const plait_nwb_contents *contents = &self->contents;
    plait_folder_part electrodes = contents->layout.parts[0], others = contents->layout.parts[1];
    self->arrays = plait_allocate((size_t)others.count + 2, sizeof *self->arrays);
    self->strips = plait_allocate((size_t)(electrodes.count + others.count) + 1, sizeof(strip));
    if (!self->arrays || !self->strips)
        return PLAIT_ERROR_MEMORY;
    plait_nwb_add_electrodes(contents);
    plait_builder_array *data = shape_array(self, 0, electrodes.count, electrodes.channels);
    plait_nwb_add_electrical_series(
        contents, data, contents->placement.has_gaps ? shape_array(self, 1, 0, NULL) : NULL);
    for (int i = 0; i < others.count; i++)
        plait_nwb_add_other_series(contents, i, shape_array(self, 2 + i, 0, others.channels + i));
    plait_nwb_add_events(contents);
    return plait_builder_status(contents->builder);
}

static void warn_of_units(const plait_nwb_contents *contents) {
    const plait_description *description = contents->output->description;
    for (int i = 0; i < contents->layout.parts->count; i++) {
        plait_channel channel = description->columns[contents->layout.parts->channels[i]].channel;
        if (!plait_metadata_to_microvolts(&channel)) {
            plait_observer_warn(contents->output->options.observer,
                                "NWB has electrodes only in volts, but channel '%s' is in no "
                                "voltage: option `unit` gives it one",
                                channel.name);
            return;
        }
    }
}

static plait_status describe_contents(plait_output *output, plait_nwb_contents *contents) {
    const plait_description *description = output->description;
    contents->output = output;
    PLAIT_TRY(plait_nwb_load_session(output, &contents->session));
    PLAIT_TRY(plait_si_lay_out(description, "", &contents->layout));
    PLAIT_TRY(plait_placement_create(description, &contents->placement));
    double start = plait_description_segment_time(description, 0) - contents->session.origin;
    contents->start = fabs(start) < 1e-9 ? 0 : start;
    warn_of_units(contents);
    PLAIT_TRY(plait_description_set_source(output->description, "nwb", NULL));
    return plait_builder_create(output->draft, output->path, &contents->builder);
}

plait_status plait_nwb_start(plait_output *output) {
    const plait_description *description = output->description;
    if (description->dtype != plait_nwb_choose_dtype(output->path, description))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s' as %s: NWB has %s, so ask for the dtype float32",
                          output->path, plait_dtype_name(description->dtype),
                          share_offset(description) ? "no such type"
                                                    : "one offset for all electrodes");
    nwb_writer *self = output->state = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    output->compressed = output->sequential = output->holds_events = true;
    self->slab_frames = count_slab_frames(description);
    self->frame_bytes = (int64_t)plait_description_frame_bytes(description);
    PLAIT_TRY(describe_contents(output, &self->contents));
    PLAIT_TRY(add_series(self));
    PLAIT_TRY(plait_hasher_create(&self->identity));
    int threads = output->options.threads > 0 ? output->options.threads : plait_machine_threads();
    self->batch = (int)plait_min(threads, LARGEST_BATCH);
    return plait_pool_create(self->batch, &self->pool);
}

static plait_status allocate_slab(const nwb_writer *self, slab *each) {
    if (each->compressor)
        return PLAIT_OK;
    if (!(each->frames = plait_allocate_aligned((size_t)(self->slab_frames * self->frame_bytes))) ||
        !(each->shuffled = plait_allocate_aligned(self->chunk_bytes)) ||
        !(each->coded = plait_allocate_aligned(self->coded_bytes)) ||
        !(each->sizes = plait_allocate((size_t)self->strip_count, sizeof *each->sizes)))
        return PLAIT_ERROR_MEMORY;
    each->compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
    return each->compressor ? PLAIT_OK
                            : PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for compressing");
}

/* HDF5's shuffle puts the first bytes of all values first, then their second bytes, and so on. */
static void shuffle_samples(const nwb_writer *self, const slab *each, strip part) {
    size_t size = plait_dtype_size(part.array->dtype), width = (size_t)part.array->chunk_columns;
    size_t plane = (size_t)self->slab_frames * width;
    for (size_t row = 0; row < (size_t)each->held; row++)
        for (size_t byte = 0; byte < size; byte++) {
            const char *from = each->frames + row * (size_t)self->frame_bytes + byte;
            unsigned char *to = each->shuffled + byte * plane + row * width;
            for (int i = 0; i < part.count; i++)
                to[i] = (unsigned char)from[(size_t)part.channels[i] * size];
        }
}

static void shuffle_times(const nwb_writer *self, const slab *each) {
    for (int64_t row = 0; row < each->held; row++) {
        double seconds = self->contents.start +
                         plait_placement_seconds(&self->contents.placement, each->start + row, 0);
        for (int64_t byte = 0; byte < (int64_t)sizeof seconds; byte++)
            each->shuffled[byte * self->slab_frames + row] = ((unsigned char *)&seconds)[byte];
    }
}

/* A pool task: byte-shuffles and deflates each strip of one slab into a chunk, packed end to end in
 * `coded`, and hashes the slab's frames. Chunks at an edge are padded with zeros to full size. */
static void compress_slab(void *context, int64_t index) {
    nwb_writer *self = context;
    slab *each = &self->slabs[index];
    size_t used = 0;
    for (int i = 0; i < self->strip_count; i++) {
        strip part = self->strips[i];
        size_t bytes = measure_chunk(part.array);
        if (each->held < self->slab_frames || part.count < part.array->chunk_columns)
            memset(each->shuffled, 0, bytes);
        if (part.channels)
            shuffle_samples(self, each, part);
        else
            shuffle_times(self, each);
        each->sizes[i] = libdeflate_zlib_compress(each->compressor, each->shuffled, bytes,
                                                  each->coded + used, self->coded_bytes - used);
        used += each->sizes[i];
    }
    each->digest = plait_hash(each->frames, (size_t)(each->held * self->frame_bytes));
}

/* Compresses the waiting slabs in parallel, and then stores their chunks and adds their digests to
 * the file's identity, in order and on this thread. */
static plait_status store_full_slabs(nwb_writer *self) {
    plait_pool_run(self->pool, self->full, compress_slab, self);
    for (slab *each = self->slabs; each < self->slabs + self->full; each++) {
        const char *coded = each->coded;
        for (int i = 0; i < self->strip_count; coded += each->sizes[i++])
            plait_builder_add_chunk(self->contents.builder, self->strips[i].array,
                                    (plait_builder_chunk){.row = each->start,
                                                          .rows = each->held,
                                                          .column = self->strips[i].column,
                                                          .bytes = coded,
                                                          .count = each->sizes[i]});
        plait_hasher_add(self->identity, &each->digest, sizeof each->digest);
        each->held = 0;
    }
    self->full = 0;
    return plait_builder_status(self->contents.builder);
}

plait_status plait_nwb_write(plait_output *output, const void *frames, int64_t count) {
    nwb_writer *self = output->state;
    for (int64_t done = 0, taken = 0; done < count; done += taken) {
        slab *into = &self->slabs[self->full];
        PLAIT_TRY(allocate_slab(self, into));
        taken = plait_min(count - done, self->slab_frames - into->held);
        memcpy(into->frames + into->held * self->frame_bytes,
               (const char *)frames + done * self->frame_bytes,
               (size_t)(taken * self->frame_bytes));
        into->start = self->written - into->held;
        into->held += taken;
        self->written += taken;
        self->full += into->held == self->slab_frames;
        if (self->full == self->batch)
            PLAIT_TRY(store_full_slabs(self));
    }
    return PLAIT_OK;
}

/* The file's identifier is a hash of its samples, unless the session's facts give one. */
plait_status plait_nwb_finish(plait_output *output) {
    nwb_writer *self = output->state;
    self->full += self->slabs[self->full].held > 0;
    PLAIT_TRY(store_full_slabs(self));
    plait_nwb_add_session(self->contents.builder, &self->contents.session,
                          plait_digest_format(plait_hasher_finish(self->identity)).text);
    PLAIT_TRY(plait_nwb_add_description(&self->contents));
    return plait_builder_finish(self->contents.builder, &output->bytes);
}

void plait_nwb_release(plait_output *output) {
    nwb_writer *self = output->state;
    if (!self)
        return;
    plait_pool_release(self->pool);
    for (slab *each = self->slabs; each < self->slabs + self->batch; each++) {
        plait_free(each->frames);
        plait_free(each->shuffled);
        plait_free(each->coded);
        plait_free(each->sizes);
        libdeflate_free_compressor(each->compressor);
    }
    plait_builder_release(self->contents.builder);
    json_decref(self->contents.session.facts);
    plait_free(self->contents.layout.channels);
    plait_placement_release(&self->contents.placement);
    plait_hasher_release(self->identity);
    plait_free(self->arrays);
    plait_free(self->strips);
    plait_free(self);
}
