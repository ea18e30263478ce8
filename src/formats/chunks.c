#include "formats/chunks.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/thread.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

enum {
    SMALLEST_BATCH = 2 << 20, /* in bytes; less is not worth waking the threads for */
    LARGEST_BATCH = 256 << 20,
    KEPT_BYTES = 32 << 20, /* of bands already read, for reads that overlap earlier ones */
    MOST_BANDS = 2048,     /* the limit for a batch, and separately for the bands kept */
    WORKING_COPIES = 2,    /* temporary copies that decoding a band may need */
    LARGEST_BAND = INT32_MAX
};

typedef struct slot {
    plait_band band;
    bool ready;
    char *frames;
} slot;

typedef struct cache {
    plait_chunks chunks;
    int64_t frames, frame_bytes;
    int64_t batch, slot_count; /* in bands */
    slot *slots;               /* a ring buffer of decoded bands */
    plait_pool *pool;
    plait_monitor monitor; /* guards `ready` and `failure` while a batch is decoded */
    int64_t first;         /* the batch's first band, which is the one that the reader waits for */
    plait_error failure;
} cache;

static slot *slot_for(const cache *self, int64_t index) {
    return &self->slots[index % self->slot_count];
}

static bool holds(const cache *self, int64_t index) {
    return index >= 0 && slot_for(self, index)->ready && slot_for(self, index)->band.index == index;
}

/* Decodes one chunk of a batch. A failure in a read-ahead band is not reported now: that band is
 * decoded again if the reader reaches it. */
static void decode_part(void *context, int64_t task) {
    cache *self = context;
    const plait_chunks *chunks = &self->chunks;
    slot *into = slot_for(self, self->first + task / chunks->parts);
    plait_status status =
        chunks->decode(chunks->context, into->band, (int)(task % chunks->parts), into->frames);
    if (status == PLAIT_OK)
        return;
    plait_monitor_enter(&self->monitor);
    into->ready = false;
    if (into->band.index == self->first)
        plait_error_keep(&self->failure, status);
    plait_monitor_leave(&self->monitor);
}

/* Decodes a band, and with it some of those that follow and start before `stop`. */
static plait_status decode_batch(cache *self, plait_band band, int64_t stop) {
    const plait_chunks *chunks = &self->chunks;
    self->first = band.index;
    int64_t count = 0;
    while (count < self->batch && !holds(self, band.index)) {
        slot *into = slot_for(self, band.index);
        if (!into->frames)
            into->frames =
                plait_allocate_aligned((size_t)(chunks->band_frames * self->frame_bytes));
        if (!into->frames)
            break;
        into->band = band;
        into->ready = true;
        count++;
        if (band.frames.stop < stop)
            band = chunks->locate(chunks->context, band.frames.stop);
    }
    self->failure.status = PLAIT_OK;
    plait_pool_run(self->pool, count * chunks->parts, decode_part, self);
    return count > 0 ? plait_error_raise(&self->failure) : PLAIT_ERROR_MEMORY;
}

/* A run of consecutive full bands that are decoded directly into the caller's buffer. */
typedef struct bypass {
    cache *cache;
    int64_t start;
    char *frames;
} bypass;

static void decode_in_place(void *context, int64_t task) {
    const bypass *job = context;
    cache *self = job->cache;
    const plait_chunks *chunks = &self->chunks;
    int64_t before = task / chunks->parts * chunks->band_frames;
    plait_status status =
        chunks->decode(chunks->context, chunks->locate(chunks->context, job->start + before),
                       (int)(task % chunks->parts), job->frames + before * self->frame_bytes);
    plait_monitor_enter(&self->monitor);
    plait_error_keep(&self->failure, status);
    plait_monitor_leave(&self->monitor);
}

/* Decodes the start of a long read directly into `frames`, to save a copy, and sets `*done` to the
 * frames read. The last bands still go through the cache, since the next read may overlap them. */
static plait_status bypass_ring(cache *self, plait_range range, char *frames, int64_t *done) {
    const plait_chunks *chunks = &self->chunks;
    int64_t length = chunks->band_frames, count = 0;
    int64_t most = (range.stop - range.start) / length - (self->slot_count - self->batch);
    for (; count < most; count++) {
        int64_t start = range.start + count * length;
        plait_band band = chunks->locate(chunks->context, start);
        if (band.frames.start != start || band.frames.stop != start + length ||
            holds(self, band.index))
            break;
    }
    *done = count < self->batch ? 0 : count * length;
    if (*done == 0)
        return PLAIT_OK;
    self->failure.status = PLAIT_OK;
    plait_pool_run(self->pool, count * chunks->parts, decode_in_place,
                   &(bypass){.cache = self, .start = range.start, .frames = frames});
    return plait_error_raise(&self->failure);
}

/* Reads through the ring of decoded bands, or directly into `frames` for much of a long read. A
 * miss on the first band, or just after a cached one, suggests a sequential reader, so the batch
 * then decodes ahead beyond the range. Any other miss stops at the end of the range. */
static plait_status read_frames(void *context, plait_range range, void *frames) {
    cache *self = context;
    if (!self->pool)
        PLAIT_TRY(plait_pool_create(self->chunks.threads, &self->pool));
    for (int64_t at = range.start, count = 0; at < range.stop; at += count) {
        char *next = (char *)frames + (at - range.start) * self->frame_bytes;
        PLAIT_TRY(bypass_ring(self, (plait_range){at, range.stop}, next, &count));
        if (count > 0)
            continue;
        plait_band band = self->chunks.locate(self->chunks.context, at);
        bool moving_forward = band.index == 0 || holds(self, band.index - 1);
        if (!holds(self, band.index))
            PLAIT_TRY(decode_batch(self, band, moving_forward ? self->frames : range.stop));
        count = plait_min(band.frames.stop, range.stop) - at;
        memcpy(next,
               slot_for(self, band.index)->frames + (at - band.frames.start) * self->frame_bytes,
               (size_t)(count * self->frame_bytes));
    }
    return PLAIT_OK;
}

static void drop_cache(void *context) {
    cache *self = context;
    plait_pool_release(self->pool);
    self->pool = NULL;
    for (int64_t i = 0; self->slots && i < self->slot_count; i++) {
        plait_free(self->slots[i].frames);
        self->slots[i] = (slot){0};
    }
}

static void close_cache(void *context) {
    cache *self = context;
    drop_cache(self);
    self->chunks.close(self->chunks.context);
    plait_free(self->slots);
    plait_monitor_destroy(&self->monitor);
    plait_free(self);
}

static int64_t working_bytes(const cache *self) {
    const plait_chunks *chunks = &self->chunks;
    return plait_max(chunks->band_frames * self->frame_bytes, chunks->parts * chunks->chunk_bytes);
}

/* Sizes the ring and allocates its empty slots: one batch of bands, enough to occupy every thread,
 * plus the bands kept for overlapping reads. The memory target is split equally among the batch,
 * its working copies and the kept bands, but there are always at least two slots. */
static plait_status make_ring(cache *self) {
    plait_chunks *chunks = &self->chunks;
    if (chunks->band_frames > LARGEST_BAND / self->frame_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its chunks are %" PRId64 " frames long, which is more than 2 GiB of all "
                          "its channels: store it in shorter chunks",
                          chunks->band_frames);
    if (chunks->threads <= 0)
        chunks->threads = plait_machine_threads();
    int64_t bytes = working_bytes(self);
    int64_t for_all_threads = plait_divide_up(chunks->threads, chunks->parts);
    int64_t wanted = for_all_threads * plait_divide_up(SMALLEST_BATCH, for_all_threads * bytes);
    int64_t share = chunks->memory > 0 ? chunks->memory / (WORKING_COPIES + 2) : INT64_MAX;
    self->batch =
        plait_clamp(plait_min(wanted, plait_min(share, LARGEST_BATCH) / bytes), 1, MOST_BANDS);
    self->slot_count =
        self->batch + plait_clamp(plait_min(share, KEPT_BYTES) / bytes, 1, MOST_BANDS);
    self->slots = plait_allocate((size_t)self->slot_count, sizeof *self->slots);
    return self->slots ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

plait_status plait_chunks_open(const plait_description *description, plait_chunks chunks,
                               plait_recording **recording) {
    cache *self = plait_allocate(1, sizeof *self);
    if (!self) {
        chunks.close(chunks.context);
        return PLAIT_ERROR_MEMORY;
    }
    plait_monitor_init(&self->monitor);
    self->chunks = chunks;
    self->frames = description->frames;
    self->frame_bytes = (int64_t)plait_description_frame_bytes(description);
    plait_status status = make_ring(self);
    if (status != PLAIT_OK) {
        close_cache(self);
        return status;
    }
    int64_t bytes = self->slot_count * chunks.band_frames * self->frame_bytes +
                    WORKING_COPIES * self->batch * working_bytes(self);
    PLAIT_TRY(plait_recording_create(
        description, PLAIT_READER(.read = read_frames, .close = close_cache, .context = self),
        recording));
    plait_recording_set_traits(*recording,
                               (plait_traits){.cache_bytes = bytes, .drop_cache = drop_cache});
    return PLAIT_OK;
}
