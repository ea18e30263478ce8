/* Narrow signals on the CPU.
 *
 * A few channels would leave most of each strip idle, so their frames are packed: each follows the
 * last with no spare column. An operator that `packs` is given them so, and finds work for its
 * lanes along time, most simply through stretches.h. The arithmetic is that of a wide signal.
 *
 * Buffers are still sized for padded frames, so a vector may reach beyond the last packed one. */
#ifndef PLAIT_DSP_NARROW_PACKING_H
#define PLAIT_DSP_NARROW_PACKING_H

#include <plait/device.h>

#include "dsp/frames.h"

enum {
    PLAIT_MOST_PACKED = PLAIT_STRIP / 2 /* columns */
};

static inline bool plait_columns_are_packed(plait_columns columns) {
    return columns.pitch < columns.width;
}

/* The same columns, packed or padded. */
plait_columns plait_columns_arrange(plait_columns columns, bool packed);

/* Whether this device gives such columns packed to an operator that `packs`. */
bool plait_device_packs(const plait_device *device, plait_columns columns);

/* Copies between two arrangements of the same frames. */
plait_status plait_frames_repack(plait_stream *stream, plait_frames to, plait_frames from);

/* Moves the frames to their spare buffer, unless they are arranged so already. */
plait_status plait_frames_arrange(plait_stream *stream, plait_frames *frames, bool packed);

#endif
