/* The latest frames of a recording, held so that plans which take turns read each frame once.
 *
 * The spool is filled by the reads themselves, and so on the threads that load. Frames that it has
 * dropped, or that lie beyond its horizon, are read from the recording: its size bears on speed
 * alone. */
#ifndef PLAIT_PIPELINE_WRITE_SPOOL_H
#define PLAIT_PIPELINE_WRITE_SPOOL_H

#include <plait/recording.h>

/* It must not move once it has started. */
typedef struct plait_spool {
    plait_recording *view; /* for the plans to read in place of the input */
    int64_t horizon;       /* the owner moves it on, between reads */
    plait_recording *input;
    plait_range held;
    int64_t capacity, frame_bytes;
    char *ring;
} plait_spool;

/* Takes a struct of zeros, and borrows the input. It will hold up to `bytes` of frames, from
 * `first` on. Release it even after a failure. */
plait_status plait_spool_start(plait_spool *spool, plait_recording *input, int64_t first,
                               int64_t bytes);
void plait_spool_release(plait_spool *spool);

#endif
