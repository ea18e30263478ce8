/* What is kept of frames that go by once: the first ones for good, and a window of the latest. */
#ifndef PLAIT_RECORDING_RING_H
#define PLAIT_RECORDING_RING_H

#include <plait/time.h>

typedef struct plait_frame_ring {
    int64_t frame_bytes;
    int64_t head, window; /* frames of each part */
    int64_t front;        /* frames so far; the one who writes them counts */
    char *held;
} plait_frame_ring;

/* Allocates `held` anew, for the ring's other fields. The caller frees it. */
plait_status plait_frame_ring_allocate(plait_frame_ring *ring);

/* Where a frame is held. `*count` is cut to the frames that follow it there. */
char *plait_frame_ring_locate(const plait_frame_ring *ring, int64_t frame, int64_t *count);

/* Returns the first frame of the range that is not held, or its stop once all are copied. */
int64_t plait_frame_ring_read(const plait_frame_ring *ring, plait_range range, void *frames);

#endif
