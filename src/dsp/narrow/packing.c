#include "dsp/narrow/packing.h"

#include "base/integer.h"

#include <string.h>

enum {
    TASK_FRAMES = 2048
};

typedef struct repacking {
    float *to;
    const float *from;
    int64_t frames, columns;
} repacking;

plait_columns plait_columns_arrange(plait_columns columns, bool packed) {
    columns = plait_columns_make(columns.spatial, columns.analogue);
    columns.pitch = packed ? columns.analogue : columns.pitch;
    return columns;
}

bool plait_device_packs(const plait_device *device, plait_columns columns) {
    return plait_device_describe(device)->target == PLAIT_TARGET_CPU &&
           columns.analogue <= PLAIT_MOST_PACKED;
}

/* In both of these, a loop of a fixed length keeps the compiler from calling memcpy for each frame.
 */
static void pack(void *context, int64_t index) {
    const repacking job = *(const repacking *)context;
    int64_t stop = plait_min((index + 1) * TASK_FRAMES, job.frames);
    for (int64_t frame = index * TASK_FRAMES; frame < stop; frame++)
        for (int64_t i = 0; i < PLAIT_MOST_PACKED && i < job.columns; i++)
            job.to[frame * job.columns + i] = job.from[frame * PLAIT_STRIP + i];
}

static void pad(void *context, int64_t index) {
    const repacking job = *(const repacking *)context;
    int64_t stop = plait_min((index + 1) * TASK_FRAMES, job.frames);
    for (int64_t frame = index * TASK_FRAMES; frame < stop; frame++) {
        memset(job.to + frame * PLAIT_STRIP, 0, PLAIT_STRIP * sizeof *job.to);
        for (int64_t i = 0; i < PLAIT_MOST_PACKED && i < job.columns; i++)
            job.to[frame * PLAIT_STRIP + i] = job.from[frame * job.columns + i];
    }
}

plait_status plait_frames_repack(plait_stream *stream, plait_frames to, plait_frames from) {
    repacking job = {plait_span_data(plait_frames_span(to)),
                     plait_span_data(plait_frames_span(from)), plait_frames_count(from),
                     from.columns.analogue};
    return plait_stream_for_each(stream, plait_divide_up(job.frames, TASK_FRAMES),
                                 plait_columns_are_packed(to.columns) ? pack : pad, &job);
}

plait_status plait_frames_arrange(plait_stream *stream, plait_frames *frames, bool packed) {
    plait_frames from = *frames;
    if (plait_columns_are_packed(from.columns) == packed)
        return PLAIT_OK;
    *frames = (plait_frames){from.spare, 0, from.range, plait_columns_arrange(from.columns, packed),
                             from.buffer};
    return plait_frames_repack(stream, *frames, from);
}
