/* The narrow layout, for signals of few channels on the CPU.
 *
 * In the usual, wide layout, a frame is padded to whole strips of 16 columns, so a few channels
 * would leave most SIMD lanes idle. In the narrow layout each frame follows the last with no spare
 * column. An operator that sets `takes_narrow` is given such frames, and vectorises along time,
 * most simply through plait_run_interleaved below. The arithmetic is the same in both layouts.
 *
 * Buffers are always sized for the wide layout, so a vector may read past the last narrow frame. */
#ifndef PLAIT_DSP_NARROW_NARROW_H
#define PLAIT_DSP_NARROW_NARROW_H

#include <plait/device.h>

#include "base/dispatch.h"
#include "dsp/frames.h"
#include "dsp/operator.h"
#include "dsp/padded_input.h"

enum {
    PLAIT_MOST_NARROW_COLUMNS = PLAIT_STRIP / 2
};

static inline bool plait_columns_are_narrow(plait_columns columns) {
    return columns.pitch < columns.width;
}

/* The same columns in the narrow or the wide layout. */
plait_columns plait_columns_in_layout(plait_columns columns, bool narrow);

/* Whether this device uses the narrow layout for such columns, where an operator accepts it. */
bool plait_device_uses_narrow(const plait_device *device, plait_columns columns);

/* Copies frames from one layout to the other. */
plait_status plait_frames_copy_layout(plait_stream *stream, plait_frames to, plait_frames from);

/* Converts the frames to that layout, in their spare buffer, unless they already have it. */
plait_status plait_frames_set_layout(plait_stream *stream, plait_frames *frames, bool narrow);

/* Interleaving turns narrow frames into a wide signal, for vector code that is written for one.
 *
 * Sixteen slices of time are placed side by side: column c of slice s becomes column 16 c + s. Each
 * channel then fills a strip. For any number of channels, that is one transposition. */

/* Slice s has `length` frames, from frame first + s x step. The wide signal has slices 0 to 15 in
 * its first `length` frames, slices 16 to 31 in the next, and so on. */
typedef struct plait_slices {
    int64_t first, step, length;
    plait_edges edges; /* the padding for slices that reach beyond the narrow frames */
} plait_slices;

plait_columns plait_columns_interleaved(plait_columns narrow);

plait_status plait_slices_interleave(plait_stream *stream, plait_frames wide, plait_frames narrow,
                                     plait_slices slices);

/* The inverse, for slices that do not overlap. What lies beyond the narrow frames is dropped. */
plait_status plait_slices_deinterleave(plait_stream *stream, plait_frames narrow, plait_frames wide,
                                       plait_slices slices);

typedef plait_status plait_wide_run(plait_operator *self, plait_stream *stream,
                                    const plait_step *step, plait_frames *frames);

/* Implements an operator's `run` with a function that knows only the wide layout. Narrow frames are
 * interleaved for it or, if there are too few, converted to the wide layout, so it must take its
 * columns from the frames. The operator must use the default plan, keep no state between passes,
 * and pad a segment as `edges` says. */
plait_status plait_run_interleaved(plait_operator *self, plait_stream *stream,
                                   const plait_step *step, plait_frames *frames, plait_edges edges,
                                   plait_wide_run *run);

enum {
    PLAIT_INTERLEAVE_VALUES = 512 /* the most values of each slice that a task moves */
};

/* The context of the two tasks below. A task takes the same frames of sixteen slices. */
typedef struct plait_interleave_job {
    float *narrow, *wide;
    plait_padded_input source;   /* the narrow frames */
    int64_t first, step, length; /* as in plait_slices, but in rows of the source */
    int64_t pitch;               /* of the wide frames */
    int64_t task_frames;
} plait_interleave_job;

PLAIT_VECTOR_DECLARE(plait_interleave_task);
PLAIT_VECTOR_DECLARE(plait_deinterleave_task);

#endif
