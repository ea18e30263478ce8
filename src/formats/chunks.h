/* A recording whose samples are stored in chunks that take work to decode.
 *
 * Chunks are decoded in parallel, ahead of a reader that moves forward. The latest are kept, so
 * reads that overlap do not decode them again. */
#ifndef PLAIT_FORMATS_CHUNKS_H
#define PLAIT_FORMATS_CHUNKS_H

#include <plait/recording.h>

/* The frames of one chunk, or of several that lie side by side with some channels each. */
typedef struct plait_band {
    int64_t index; /* counts up by one from each band to the next */
    plait_range frames;
} plait_band;

typedef struct plait_chunks {
    /* The band that has that frame of the recording. */
    plait_band (*locate)(void *context, int64_t frame);
    /* Puts one of a band's chunks in its place in `frames`, which is the band's, packed, and has
     * room for `band_frames`. Calls overlap. */
    plait_status (*decode)(void *context, plait_band band, int part, void *frames);
    void (*close)(void *context);
    void *context;
    int64_t band_frames; /* the most that a band has */
    int parts;           /* chunks in a band */
    int threads;         /* 0: one for each core */
    int64_t memory;      /* bytes to aim for, though two bands are kept; 0: no limit */
    int64_t chunk_bytes; /* of one, if chunks can reach beyond the last channel; else 0 */
} plait_chunks;

/* `close` is called once: when the recording is released, or before this call fails. Memory for
 * samples is allocated only when they are read. */
plait_status plait_chunks_open(const plait_description *description, plait_chunks chunks,
                               plait_recording **recording);

#endif
