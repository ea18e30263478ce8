#include "dsp/frames.h"

#include "base/integer.h"

#include <math.h>
#include <stdlib.h>

plait_columns plait_columns_make(int spatial, int analogue) {
    int strips = (int)plait_divide_up(analogue, PLAIT_STRIP);
    /* A pitch of an odd number of cache lines spreads each column over all the cache's sets. */
    return (plait_columns){.spatial = spatial,
                           .analogue = analogue,
                           .width = strips * PLAIT_STRIP,
                           .pitch = (strips | 1) * PLAIT_STRIP};
}

static int compare_starts(const void *left, const void *right) {
    const plait_range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

int64_t plait_ranges_merge(plait_range *ranges, int64_t count) {
    if (count == 0)
        return 0;
    qsort(ranges, (size_t)count, sizeof *ranges, compare_starts);
    plait_range *last = ranges;
    for (int64_t i = 1; i < count; i++) {
        if (ranges[i].start > last->stop)
            *++last = ranges[i];
        else if (ranges[i].stop > last->stop)
            last->stop = ranges[i].stop;
    }
    return last - ranges + 1;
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
