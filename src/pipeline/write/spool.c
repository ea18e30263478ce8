#include "pipeline/write/spool.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/recording.h"

#include <string.h>

/* Where the first of `frames` belongs. They are cut off at the ring's end. */
static char *locate(const plait_spool *spool, plait_range *frames) {
    int64_t place = frames->start % spool->capacity;
    frames->stop = plait_min(frames->stop, frames->start + spool->capacity - place);
    return spool->ring + place * spool->frame_bytes;
}

static plait_status take_in(plait_spool *spool, int64_t stop) {
    while (spool->held.stop < stop) {
        plait_range next = {spool->held.stop, stop};
        char *place = locate(spool, &next);
        spool->held.start = plait_max(spool->held.start, next.stop - spool->capacity);
        PLAIT_TRY(plait_recording_read(spool->input, next, place));
        spool->held.stop = next.stop;
    }
    return PLAIT_OK;
}

/* Reads as much of the range as comes from one place, and cuts it to that. */
static plait_status read_part(const plait_spool *spool, plait_range *range, void *frames) {
    if (range->start < spool->held.start)
        range->stop = plait_min(range->stop, spool->held.start);
    if (range->start < spool->held.start || range->start >= spool->held.stop)
        return plait_recording_read(spool->input, *range, frames);
    range->stop = plait_min(range->stop, spool->held.stop);
    const char *place = locate(spool, range);
    memcpy(frames, place, (size_t)((range->stop - range->start) * spool->frame_bytes));
    return PLAIT_OK;
}

static plait_status read_spooled(void *context, plait_range range, void *frames) {
    plait_spool *spool = context;
    if (range.start < spool->horizon)
        PLAIT_TRY(take_in(spool, plait_min(range.stop, spool->horizon)));
    for (plait_range part = range; part.start < range.stop;
         part = (plait_range){part.stop, range.stop})
        PLAIT_TRY(read_part(spool, &part,
                            (char *)frames + (part.start - range.start) * spool->frame_bytes));
    return PLAIT_OK;
}

plait_status plait_spool_start(plait_spool *spool, plait_recording *input, int64_t first,
                               int64_t bytes) {
    const plait_description *description = plait_recording_describe(input);
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(description);
    *spool = (plait_spool){.input = input,
                           .held = {first, first},
                           .capacity = bytes / frame_bytes,
                           .frame_bytes = frame_bytes};
    spool->ring = plait_allocate_aligned((size_t)bytes);
    if (!spool->ring)
        return PLAIT_ERROR_MEMORY;
    return plait_recording_create(description, PLAIT_READER(.read = read_spooled, .context = spool),
                                  &spool->view);
}

void plait_spool_release(plait_spool *spool) {
    plait_recording_release(spool->view);
    plait_free(spool->ring);
}
