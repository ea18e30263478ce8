#include "recording/ring.h"

#include "base/integer.h"
#include "base/memory.h"

#include <string.h>

plait_status plait_frame_ring_allocate(plait_frame_ring *ring) {
    plait_free(ring->held);
    ring->held = plait_allocate((size_t)(ring->head + ring->window), (size_t)ring->frame_bytes);
    return ring->held ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

char *plait_frame_ring_locate(const plait_frame_ring *ring, int64_t frame, int64_t *count) {
    int64_t place = frame < ring->head ? frame : ring->head + (frame - ring->head) % ring->window;
    *count = plait_min(*count, ring->head + (frame < ring->head ? 0 : ring->window) - place);
    return ring->held + place * ring->frame_bytes;
}

int64_t plait_frame_ring_read(const plait_frame_ring *ring, plait_range range, void *frames) {
    for (int64_t at = range.start, count; at < range.stop; at += count) {
        if (range.stop > ring->front || (at >= ring->head && at < ring->front - ring->window))
            return at;
        count = range.stop - at;
        const char *from = plait_frame_ring_locate(ring, at, &count);
        memcpy((char *)frames + (at - range.start) * ring->frame_bytes, from,
               (size_t)(count * ring->frame_bytes));
    }
    return range.stop;
}
