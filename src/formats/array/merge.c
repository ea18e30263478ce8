#include "formats/array/merge.h"

#include "base/error.h"
#include "base/memory.h"
#include "recording/block.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

typedef struct merged {
    plait_block shape;
    int *channels;
    int count;
    plait_recording *parts[];
} merged;

typedef struct scattering {
    plait_block frames;
    const int *channels;
} scattering;

static plait_status scatter(void *context, plait_block piece, int64_t before) {
    const scattering *job = context;
    plait_block_scatter(plait_block_frames(job->frames, before, piece.frames), job->channels,
                        piece);
    return PLAIT_OK;
}

static plait_status read_merged(void *context, plait_range range, void *frames) {
    const merged *self = context;
    scattering job = {.frames = self->shape, .channels = self->channels};
    job.frames.data = frames;
    job.frames.frames = range.stop - range.start;
    for (int i = 0; i < self->count; i++) {
        PLAIT_TRY(plait_recording_read_pieces(self->parts[i], range, scatter, &job));
        job.channels += plait_recording_describe(self->parts[i])->channels;
    }
    return PLAIT_OK;
}

static void close_merged(void *context) {
    merged *self = context;
    plait_free(self->channels);
    plait_free(self);
}

/* Checks that every part has the length and type of the whole, and combines the parts' traits:
 * their caches add up, and the whole is divisible only if each part is. */
static plait_status check_parts(const plait_merge *merge, plait_traits *traits) {
    const plait_description *whole = merge->whole;
    *traits = (plait_traits){.divisible = true};
    for (int i = 0; i < merge->count; i++) {
        const plait_description *part = plait_recording_describe(merge->parts[i]);
        if (part->frames != whole->frames || part->dtype != whole->dtype)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "samples are missing: it has %" PRId64
                              " of %s, but its auxiliary channels have %" PRId64 " of %s",
                              whole->frames, plait_dtype_name(whole->dtype), part->frames,
                              plait_dtype_name(part->dtype));
        plait_traits own = plait_recording_traits(merge->parts[i]);
        traits->cache_bytes += own.cache_bytes;
        traits->divisible &= own.divisible;
    }
    return PLAIT_OK;
}

plait_status plait_merge_open(const plait_merge *merge, plait_recording **recording) {
    const plait_description *whole = merge->whole;
    plait_traits traits;
    PLAIT_TRY(check_parts(merge, &traits));
    size_t part_bytes = (size_t)merge->count * sizeof(plait_recording *);
    merged *self = plait_allocate(1, sizeof *self + part_bytes);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    *self = (merged){.shape = {.dtype = whole->dtype, .channels = whole->channels},
                     .channels = plait_allocate((size_t)whole->channels, sizeof(int)),
                     .count = merge->count};
    if (!self->channels) {
        close_merged(self);
        return PLAIT_ERROR_MEMORY;
    }
    memcpy(self->channels, merge->channels, (size_t)whole->channels * sizeof(int));
    memcpy(self->parts, merge->parts, part_bytes);
    PLAIT_TRY(plait_recording_create(whole,
                                     PLAIT_READER(.read = read_merged, .close = close_merged,
                                                  .context = self, .concurrent = traits.divisible),
                                     recording));
    for (int i = 0; i < merge->count; i++)
        PLAIT_TRY(plait_recording_add_source(*recording, merge->parts[i]));
    plait_recording_set_traits(*recording, traits);
    return PLAIT_OK;
}
