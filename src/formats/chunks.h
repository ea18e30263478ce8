/* A recording whose samples are stored in chunks that take work to decode.
 *
 * Chunks are decoded in parallel, ahead of a reader that moves forward. The latest are kept, so
 * reads that overlap do not decode them again. */
#ifndef PLAIT_FORMATS_CHUNKS_H
#define PLAIT_FORMATS_CHUNKS_H

#include <plait/recording.h>

/* A band is one row of the chunk grid: the chunks that together hold all channels of some
 * frames. */
typedef struct plait_band {
    int64_t index; /* counts up by one from each band to the next */
    plait_range frames;
} plait_band;

typedef struct plait_chunks {
    /* Returns the band that contains `frame`. */
    plait_band (*locate)(void *context, int64_t frame);
    /* Decodes chunk `part` of a band into its columns of `frames`, which holds the band's
     * interleaved samples and has room for `band_frames`. It is called from several threads at
     * once. */
    plait_status (*decode)(void *context, plait_band band, int part, void *frames);
    void (*close)(void *context);
    void *context;
    int64_t band_frames; /* the length of the longest band */
    int parts;           /* chunks in a band */
    int threads;         /* 0: one for each core */
    int64_t memory;      /* a target in bytes, though at least two bands are kept; 0: no limit */
    int64_t chunk_bytes; /* a chunk's size, if chunks can extend past the last channel; else 0 */
} plait_chunks;

/* `close` is called once: when the recording is released, or before this call fails. Memory for
 * samples is allocated only when they are read. */
plait_status plait_chunks_open(const plait_description *description, plait_chunks chunks,
                               plait_recording **recording);

#endif
