/* Walking through a recording in windows that overlap. One thread at a time may use a cursor. */
#ifndef PLAIT_CURSOR_H
#define PLAIT_CURSOR_H

#include <plait/observer.h>
#include <plait/recording.h>

/* Every frame of the walk is owned by exactly one window. So work that looks at all of `held`, and
 * keeps only the samples and events whose frames it owns, misses none and repeats none.
 *
 * The library owns this struct and may append fields. */
typedef struct plait_window {
    plait_range owned;
    plait_range held;  /* `owned` and its halos, which end where the segment does */
    plait_block block; /* the frames of `held`, which the caller may overwrite */
    int64_t segment;
} plait_window;

PLAIT_API bool plait_window_owns(const plait_window *window, int64_t frame);

typedef struct plait_cursor_options {
    size_t size;
    const plait_range *range; /* the frames to own; NULL: all. Halos reach outside it. */
    int64_t frames;           /* the most that one window owns; 0: about 4 MiB of them */
    int64_t before, after;    /* the halos, in frames */
    plait_layout layout;
    plait_dtype physical; /* float32 or float64 for physical values; 0: stored values */
    int read_ahead;       /* windows that a thread of the cursor's own keeps ready; 0: none */
    plait_observer observer;
} plait_cursor_options;

#define PLAIT_CURSOR_OPTIONS(...) PLAIT_SIZED(plait_cursor_options, __VA_ARGS__)

typedef struct plait_cursor plait_cursor;

/* Holds a reference to the recording. `options` may be NULL. */
PLAIT_API plait_status plait_cursor_create(plait_recording *recording,
                                           const plait_cursor_options *options,
                                           plait_cursor **cursor);

/* Reports progress, and blocks until the next window is read. It is valid until the next call, and
 * NULL after the last. A failure comes at the window that met it, and again at every later call. */
PLAIT_API plait_status plait_cursor_next(plait_cursor *cursor, const plait_window **window);

/* Blocks until a read that is under way has ended. */
PLAIT_API void plait_cursor_release(plait_cursor *cursor);

#endif
