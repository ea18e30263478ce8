#include "dsp/frames.h"

#include "base/integer.h"

#include <math.h>

plait_columns plait_columns_make(int spatial, int analogue) {
    int strips = (int)plait_divide_up(analogue, PLAIT_STRIP);
    /* A pitch of an odd number of cache lines spreads each column over all the cache's sets. */
    return (plait_columns){.spatial = spatial,
                           .analogue = analogue,
                           .width = strips * PLAIT_STRIP,
                           .pitch = (strips | 1) * PLAIT_STRIP};
}

plait_frames plait_frames_part(plait_frames frames, plait_range range) {
    frames.first += range.start - frames.range.start;
    frames.range = range;
    return frames;
}

plait_span plait_frames_span(plait_frames frames) {
    int pitch = frames.columns.pitch;
    return (plait_span){frames.buffer, frames.first * pitch, plait_frames_count(frames) * pitch};
}

plait_matrix plait_frames_matrix(plait_frames frames, int columns) {
    return (plait_matrix){.span = plait_frames_span(frames),
                          .rows = plait_frames_count(frames),
                          .columns = columns,
                          .pitch = frames.columns.pitch};
}

float plait_signal_round(double value) {
    return fabs(value) < PLAIT_SIGNAL_FLOOR ? 0 : (float)value;
}

float plait_signal_confine(double value) {
    return plait_signal_round(fmin(fmax(value, -PLAIT_SIGNAL_CEILING), PLAIT_SIGNAL_CEILING));
}
