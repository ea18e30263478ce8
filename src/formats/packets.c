#include "formats/packets.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "recording/block.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <string.h>

enum {
    PIECE_BYTES = 1 << 20,
    /* A day can take 1440 files, and a process may often open only 1024. Files beyond this number
     * are opened for each read. */
    MOST_OPEN_FILES = 64,
    /* With more runs side by side than this, it is faster to gather rows and transpose once. */
    FEW_RUNS = 7,
    LONGEST_SHORTFALL = 2 /* in seconds */
};

typedef struct stored_file {
    char *path;
    plait_file *file; /* NULL if it is not kept open */
} stored_file;

static plait_status read_bytes(void *context, plait_range range, void *bytes) {
    const stored_file *self = context;
    size_t count = (size_t)(range.stop - range.start);
    if (self->file)
        return plait_file_read(self->file, range.start, bytes, count);
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(self->path, &file));
    plait_status status = plait_file_read(file, range.start, bytes, count);
    plait_file_close(file);
    return status;
}

static void close_file(void *context) {
    stored_file *self = context;
    plait_file_close(self->file);
    plait_free(self->path);
    plait_free(self);
}

/* Opens a file as a one-channel uint8 recording, so that a range of frames is a range of bytes.
 * Without `keep_open` its descriptor is closed again, which bounds how many are open at once. */
static plait_status open_bytes(const char *path, bool keep_open, plait_recording **recording) {
    stored_file *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    plait_description *description = NULL;
    self->path = plait_path_resolve(path);
    plait_status status = self->path ? plait_file_open(path, &self->file) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_description_create(1, plait_file_size(self->file), (plait_fraction){1, 1},
                                          PLAIT_UINT8, &description);
    if (status != PLAIT_OK) {
        close_file(self);
        return status;
    }
    if (!keep_open) {
        plait_file_close(self->file);
        self->file = NULL;
    }
    status = plait_recording_create(
        description,
        PLAIT_READER(.read = read_bytes, .close = close_file, .context = self, .concurrent = true),
        recording);
    plait_description_release(description);
    return status;
}

plait_status plait_packets_add_file(plait_packets *packets, const char *path) {
    plait_recording **files = (plait_recording **)plait_reallocate(
        (void *)packets->files, (size_t)packets->file_count + 1, sizeof(plait_recording *));
    if (!files)
        return PLAIT_ERROR_MEMORY;
    packets->files = files;
    PLAIT_TRY(open_bytes(path, packets->file_count < MOST_OPEN_FILES, &files[packets->file_count]));
    plait_recording *file = files[packets->file_count++];
    PLAIT_TRY(plait_recording_watch(file, path));
    return plait_recording_add_file(file, path);
}

plait_status plait_packets_add_run(plait_packets *packets, plait_packet_run run) {
    if (packets->run_count == packets->run_capacity) {
        int64_t capacity = plait_max(2 * packets->run_capacity, 16);
        plait_packet_run *runs = plait_reallocate(packets->runs, (size_t)capacity, sizeof *runs);
        if (!runs)
            return PLAIT_ERROR_MEMORY;
        packets->runs = runs;
        packets->run_capacity = capacity;
    }
    packets->runs[packets->run_count++] = run;
    return PLAIT_OK;
}

void plait_packets_release(plait_packets *packets) {
    for (int i = 0; i < packets->file_count; i++)
        plait_recording_release(packets->files[i]);
    plait_free((void *)packets->files);
    plait_free(packets->runs);
    *packets = (plait_packets){0};
}

plait_status plait_packets_check_shortfall(const char *path, double seconds,
                                           plait_observer observer) {
    if (seconds > LONGEST_SHORTFALL)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "'%s' is %g s shorter than other files of its recording: copy it again "
                          "whole",
                          path, seconds);
    if (seconds > 0)
        plait_observer_warn(observer,
                            "'%s' is %g s shorter than other files of its recording, which ends "
                            "with it",
                            path, seconds);
    return PLAIT_OK;
}

typedef struct reader {
    plait_packets packets;
    int channels;
    int64_t piece_frames; /* that are read at once */
} reader;

/* The memory of one read. */
typedef struct buffers {
    char *stored;
    int64_t capacity;
    int file;          /* from which `stored` has */
    plait_range bytes; /* these bytes; runs that share packets read them once */
    int16_t *rows;     /* NULL until it is needed */
} buffers;

/* Reads the packets that hold those frames, which count from the start of the run. */
static plait_status load(const reader *self, const plait_packet_run *run, plait_range frames,
                         buffers *memory) {
    plait_range bytes = {run->offset + frames.start / run->packet_frames * run->packet_bytes,
                         run->offset +
                             plait_divide_up(frames.stop, run->packet_frames) * run->packet_bytes};
    if (memory->stored && run->file == memory->file && bytes.start == memory->bytes.start &&
        bytes.stop == memory->bytes.stop)
        return PLAIT_OK;
    if (!memory->stored || bytes.stop - bytes.start > memory->capacity) {
        plait_free(memory->stored);
        memory->capacity = bytes.stop - bytes.start + run->packet_bytes;
        memory->stored = plait_allocate_aligned((size_t)memory->capacity);
        if (!memory->stored)
            return PLAIT_ERROR_MEMORY;
    }
    memory->file = run->file;
    memory->bytes = bytes;
    return plait_recording_read(self->packets.files[run->file], bytes, memory->stored);
}

/* Copies the run's samples out of its packets, from frame `first` of the first of them. */
static void unpack(const plait_packet_run *run, char *stored, int64_t first, plait_block to) {
    plait_block from = {.data = stored + run->skip,
                        .dtype = PLAIT_INT16,
                        .frames = run->packet_frames,
                        .channels = run->channels,
                        .layout = run->packet_frames > 1 ? PLAIT_CHANNEL_MAJOR : PLAIT_TIME_MAJOR};
    if (run->packet_frames == 1 && run->packet_bytes % 2 == 0) {
        from.frames = to.frames;
        if (run->packet_bytes == 2 && to.layout == PLAIT_CHANNEL_MAJOR)
            from.layout = PLAIT_CHANNEL_MAJOR;
        else
            from.stride = run->packet_bytes / 2;
    }
    for (int64_t done = 0; done < to.frames; first = 0) {
        int64_t count = plait_min(from.frames - first, to.frames - done);
        plait_block_copy(plait_block_frames(to, done, count),
                         plait_block_frames(from, first, count));
        from.data = (char *)from.data + run->packet_bytes;
        done += count;
    }
}

static void decode_row(plait_sample_coding coding, int16_t *row, int64_t length) {
    if (coding == PLAIT_SAMPLE_UNSIGNED)
        for (int64_t i = 0; i < length; i++)
            row[i] ^= INT16_MIN;
    else
        for (int64_t i = 0; i < length; i++)
            row[i] = (int16_t)(row[i] & 0x100 ? -(row[i] & 0xFF) : row[i] & 0xFF);
}

/* The block has its stride. */
static void decode(plait_sample_coding coding, plait_block block) {
    bool by_frame = block.layout == PLAIT_TIME_MAJOR;
    for (int64_t i = 0; i < (by_frame ? block.frames : block.channels); i++)
        decode_row(coding, (int16_t *)block.data + i * block.stride,
                   by_frame ? block.channels : block.frames);
}

static void merge_bit(const plait_packet_run *run, const char *stored, bool first, plait_block to) {
    uint16_t *word = to.data;
    int64_t step = to.layout == PLAIT_TIME_MAJOR ? to.stride : 1;
    for (int64_t i = 0; i < to.frames; i++, word += step, stored += run->packet_bytes)
        *word = (uint16_t)((first ? 0 : *word) | (stored[0] || stored[1]) << run->bit);
}

/* Fills a block from `count` runs that lie side by side, from their frame `start` on. */
static plait_status read_runs(const reader *self, const plait_packet_run *runs, int64_t count,
                              int64_t start, plait_block block, buffers *memory) {
    for (const plait_packet_run *run = runs; run < runs + count; run++) {
        PLAIT_TRY(load(self, run, (plait_range){start, start + block.frames}, memory));
        plait_block to = plait_block_channels(block, run->first_channel, run->channels);
        if (run->coding == PLAIT_SAMPLE_BIT) {
            merge_bit(run, memory->stored,
                      run == runs || run[-1].first_channel != run->first_channel, to);
            continue;
        }
        unpack(run, memory->stored, start % run->packet_frames, to);
        if (run->coding != PLAIT_SAMPLE_SIGNED)
            decode(run->coding, to);
    }
    return PLAIT_OK;
}

/* Reads frames from `count` runs that cover the same frames, from `start` within them. Plain
 * interleaved int16 is read directly. A few runs are decoded into `out`; many are decoded into
 * channel-major rows, and transposed together. */
static plait_status read_piece(const reader *self, const plait_packet_run *runs, int64_t count,
                               int64_t start, plait_block out, buffers *memory) {
    if (count == 1 && runs->coding == PLAIT_SAMPLE_SIGNED &&
        runs->packet_bytes == out.channels * (int64_t)sizeof(int16_t)) {
        int64_t offset = runs->offset + start * runs->packet_bytes;
        return plait_recording_read(self->packets.files[runs->file],
                                    (plait_range){offset, offset + out.frames * runs->packet_bytes},
                                    out.data);
    }
    if (count <= FEW_RUNS)
        return read_runs(self, runs, count, start, out, memory);
    /* An odd number of cache lines between rows keeps them from competing for the same sets. */
    int64_t stride = plait_round_up(self->piece_frames, 64) + 32;
    if (!memory->rows)
        memory->rows = plait_allocate_aligned((size_t)(stride * out.channels) * sizeof(int16_t));
    if (!memory->rows)
        return PLAIT_ERROR_MEMORY;
    plait_block rows = out;
    rows.data = memory->rows;
    rows.layout = PLAIT_CHANNEL_MAJOR;
    rows.stride = stride;
    PLAIT_TRY(read_runs(self, runs, count, start, rows, memory));
    plait_block_copy(out, rows);
    return PLAIT_OK;
}

/* The index of the first run that ends after `frame`. */
static int64_t find_run(const plait_packets *packets, int64_t frame) {
    int64_t low = 0, high = packets->run_count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (packets->runs[middle].frames.stop <= frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Reads in pieces that never cross the end of a run. The runs that share a piece's frames are
 * adjacent in the list. Buffers are local to the call, so reads can be concurrent. */
static plait_status read_frames(void *context, plait_range range, void *frames) {
    const reader *self = context;
    plait_block out = {.data = frames, .dtype = PLAIT_INT16, .channels = self->channels};
    buffers memory = {0};
    plait_status status = PLAIT_OK;
    for (int64_t at = range.start; status == PLAIT_OK && at < range.stop;) {
        int64_t first = find_run(&self->packets, at);
        const plait_packet_run *run = &self->packets.runs[first];
        int64_t stop = plait_min(plait_min(range.stop, run->frames.stop), at + self->piece_frames);
        status = read_piece(self, run, find_run(&self->packets, run->frames.stop) - first,
                            at - run->frames.start,
                            plait_block_frames(out, at - range.start, stop - at), &memory);
        at = stop;
    }
    plait_free(memory.rows);
    plait_free(memory.stored);
    return status;
}

static void close_reader(void *context) {
    reader *self = context;
    plait_packets_release(&self->packets);
    plait_free(self);
}

/* Each read of a file has a fixed cost, so pieces are larger if every channel has a file. */
static int64_t choose_piece(const plait_packets *packets, int channels) {
    int64_t frames = plait_max(4 * (int64_t)PIECE_BYTES / (channels * (int64_t)sizeof(int16_t)), 1);
    for (const plait_packet_run *run = packets->runs; run < packets->runs + packets->run_count;
         run++) {
        int64_t most = plait_max(PIECE_BYTES / run->packet_bytes, 1) * run->packet_frames;
        if (run->frames.stop - run->frames.start > most)
            frames = plait_min(frames, most);
    }
    return frames;
}

plait_status plait_packets_open(plait_packets *packets, const plait_description *description,
                                plait_recording **recording) {
    reader *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    *self = (reader){.packets = *packets,
                     .channels = description->channels,
                     .piece_frames = choose_piece(packets, description->channels)};
    *packets = (plait_packets){0};
    PLAIT_TRY(plait_recording_create(description,
                                     PLAIT_READER(.read = read_frames, .close = close_reader,
                                                  .context = self, .concurrent = true),
                                     recording));
    for (int i = 0; i < self->packets.file_count; i++)
        PLAIT_TRY(plait_recording_add_source(*recording, self->packets.files[i]));
    plait_recording_set_traits(*recording, (plait_traits){.divisible = true});
    return PLAIT_OK;
}
