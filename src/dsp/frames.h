/* A signal on a device: float32 frames, one after another, in each channel's physical unit. */
#ifndef PLAIT_DSP_FRAMES_H
#define PLAIT_DSP_FRAMES_H

#include <plait/matmul.h>
#include <plait/time.h>

/* Stages flush a value below the floor to zero, so no result depends on whether a device keeps
 * subnormals or on the sign of a zero. Input at or above the ceiling is refused, so nothing
 * overflows. The kernels repeat these numbers. */
#define PLAIT_SIGNAL_FLOOR 0x1p-56F
#define PLAIT_SIGNAL_CEILING 0x1p56F

/* Columns are stored in strips of 16: a cache line, and a whole number of vectors on any CPU. */
enum {
    PLAIT_STRIP = 16
};

/* The columns of a frame. Digital channels are not among them. */
typedef struct plait_columns {
    int spatial;  /* the first columns: the electrodes in use, which spatial stages mix */
    int analogue; /* those and the other analogue channels, which temporal stages filter */
    int width;    /* `analogue` rounded up to strips; the spare columns hold zeros */
    int pitch;    /* values from one frame to the next; less than `width` in the narrow layout */
} plait_columns;

plait_columns plait_columns_make(int spatial, int analogue);

typedef struct plait_frames {
    plait_buffer *buffer;
    int64_t first; /* the row of the buffer that holds frame range.start */
    plait_range range;
    plait_columns columns;
    plait_buffer *spare; /* as large as `buffer`, if any operator works out of place */
} plait_frames;

static inline int64_t plait_range_length(plait_range range) {
    return range.stop - range.start;
}

/* Sorts ranges, and joins those that overlap or touch. Returns how many are left. */
int64_t plait_ranges_merge(plait_range *ranges, int64_t count);

static inline int64_t plait_frames_count(plait_frames frames) {
    return plait_range_length(frames.range);
}

/* A view of some of the frames. `range` must lie within their own. */
plait_frames plait_frames_part(plait_frames frames, plait_range range);
plait_span plait_frames_span(plait_frames frames);

/* The frames' first `columns` columns. */
plait_matrix plait_frames_matrix(plait_frames frames, int columns);

/* Rounds to float32, with the floor applied. */
float plait_signal_round(double value);

/* Clamps to the ceiling, and then rounds as plait_signal_round does. */
float plait_signal_confine(double value);

#endif
