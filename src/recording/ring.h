/* A ring buffer for frames that arrive once, in order. It keeps the first `head` frames
 * permanently, and the latest `window` frames. */
#ifndef PLAIT_RECORDING_RING_H
#define PLAIT_RECORDING_RING_H

#include <plait/time.h>

typedef struct plait_frame_ring {
    int64_t frame_bytes;
    int64_t head, window; /* the capacity of each part, in frames */
    int64_t front;        /* frames written so far; the writer advances it */
    char *held;
} plait_frame_ring;

/* Allocates or reallocates `held` from the other fields, discarding its contents. The caller frees
 * it. */
plait_status plait_frame_ring_allocate(plait_frame_ring *ring);

/* The address of a frame. `*count` is reduced to the number of frames that are contiguous from
 * there. */
char *plait_frame_ring_locate(const plait_frame_ring *ring, int64_t frame, int64_t *count);

/* Copies the range. Returns `range.stop`, or else the frame from which the copy failed because
 * frames are missing. */
int64_t plait_frame_ring_read(const plait_frame_ring *ring, plait_range range, void *frames);

#endif
