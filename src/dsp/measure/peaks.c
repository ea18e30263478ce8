#include "dsp/measure/peaks.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/measure/peaks.plk.h"
#include "dsp/measure/peaks_vector.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAPACITY = 2 * PLAIT_MAX_CHANNELS /* so that one frame always fits */
};

static int compare(const void *left, const void *right) {
    const plait_detection *a = left, *b = right;
    return a->frame != b->frame ? (a->frame > b->frame ? 1 : -1) : a->channel - b->channel;
}

static plait_status fetch(plait_peaks *self, plait_stream *stream, plait_frames frames,
                          int64_t count) {
    PLAIT_TRY(plait_stream_read(stream, self->fetched, (plait_span){self->list, 0, 2 * count}));
    for (int64_t i = 0; i < count; i++) {
        int32_t index = self->fetched[2 * i];
        self->found[i].frame = frames.range.start + index / frames.columns.pitch;
        self->found[i].channel = self->channels[index % frames.columns.pitch];
        memcpy(&self->found[i].value, &self->fetched[2 * i + 1], sizeof(float));
    }
    qsort(self->found, (size_t)count, sizeof *self->found, compare);
    return PLAIT_OK;
}

static plait_status search(plait_peaks *self, plait_stream *stream, plait_frames frames,
                           plait_range range, int32_t *count) {
    plait_peaks_shape shape = {(int32_t)plait_frames_count(frames),
                               (int32_t)(range.start - frames.range.start),
                               (int32_t)(range.stop - frames.range.start),
                               frames.columns.width,
                               frames.columns.pitch,
                               (int32_t)(self->blocker.length / 2),
                               self->crossings,
                               CAPACITY};
    plait_span counter = plait_buffer_span(self->count);
    plait_routine_call call = {
        .spans = {counter, plait_buffer_span(self->list), plait_frames_span(frames),
                  plait_buffer_span(self->bounds)},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = (range.stop - range.start) * shape.width / 4,
        .tasks = plait_divide_up(range.stop - range.start, PLAIT_PEAKS_TASK_FRAMES),
    };
    PLAIT_TRY(plait_stream_write(stream, counter, &(int32_t){0}));
    PLAIT_TRY(plait_routine_launch(&self->routine, stream, &call));
    return plait_stream_read(stream, count, counter);
}

/* A block is a frame with its neighbours. The frames at a run's ends have no block of their own,
 * and go with the first call and the last. */
static plait_status take(plait_blocker *blocker, plait_stream *stream, plait_frames frames,
                         int64_t blocks) {
    plait_peaks *self = (plait_peaks *)blocker;
    int64_t stop = frames.range.stop - (blocks > 0 ? blocker->length / 2 : 0);
    int64_t start = plait_max(self->examined, frames.range.start), stretch = stop - start;
    while (start < stop) {
        plait_range range = {start, plait_min(start + stretch, stop)};
        int32_t count = 0;
        PLAIT_TRY(search(self, stream, frames, range, &count));
        if (count > CAPACITY) {
            stretch = plait_max((range.stop - start) * (CAPACITY / 2) / count, 1);
            continue;
        }
        if (count > 0)
            PLAIT_TRY(fetch(self, stream, frames, count));
        bool ends = blocks == 0 && range.stop == stop;
        PLAIT_TRY(self->taker(self->context, self->found, count, ends ? INT64_MAX : range.stop));
        start = range.stop;
    }
    self->examined = blocks > 0 ? stop : 0;
    return PLAIT_OK;
}

/* A float exceeds the result exactly if it exceeds the level. */
static float round_down(double level) {
    if (fabs(level) <= FLT_MIN)
        return 0;
    float nearest = (float)fmin(level, FLT_MAX);
    return nearest > level ? nextafterf(nearest, -FLT_MAX) : nearest;
}

static plait_status upload_bounds(plait_peaks *self, plait_stream *stream, plait_columns columns,
                                  const plait_detect_options *options, const double *centres) {
    float *bounds = plait_allocate(2 * (size_t)columns.width, sizeof *bounds);
    if (!bounds)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < columns.width; i++) {
        double level = i < columns.analogue ? options->levels[self->channels[i]] : FLT_MAX;
        double centre = i < columns.analogue ? centres[self->channels[i]] : 0;
        bounds[i] = options->sign == PLAIT_SIGN_NEGATIVE ? FLT_MAX : round_down(level + centre);
        bounds[columns.width + i] =
            options->sign == PLAIT_SIGN_POSITIVE ? -FLT_MAX : -round_down(level - centre);
    }
    plait_status status =
        plait_upload(stream, PLAIT_FLOAT32, bounds, 2 * (int64_t)columns.width, &self->bounds);
    plait_free(bounds);
    return status;
}

int64_t plait_peaks_bytes(plait_columns columns, int64_t exclusion) {
    return CAPACITY * (int64_t)(4 * sizeof(int32_t) + sizeof(plait_detection)) +
           plait_blocker_bytes(2 * exclusion + 1, columns);
}

plait_status plait_peaks_make(plait_peaks *peaks, plait_stream *stream, const plait_signal *signal,
                              const plait_detect_options *options, const double *centres) {
    plait_device *device = plait_stream_device(stream);
    *peaks = (plait_peaks){
        .blocker = {take, 2 * options->exclusion + 1, 1, .most = INT32_MAX},
        .channels = signal->channels,
        .crossings = options->kind == PLAIT_DETECT_CROSSINGS,
        .fetched = plait_allocate(CAPACITY, 2 * sizeof *peaks->fetched),
        .found = plait_allocate(CAPACITY, sizeof *peaks->found),
    };
    if (!peaks->fetched || !peaks->found)
        return PLAIT_ERROR_MEMORY;
    plait_routine_source source = {PLAIT_VECTOR_PICK(plait_find_peaks, plait_routine_isa(device)),
                                   peaks_source, "peaks.plk", .kernel_name = "find_peaks"};
    PLAIT_TRY(plait_routine_make(&peaks->routine, device, &source));
    PLAIT_TRY(plait_blocker_make(&peaks->blocker, device, signal->columns));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_INT32, 1, &peaks->count));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_INT32, 2 * (int64_t)CAPACITY,
                                  &peaks->list));
    return upload_bounds(peaks, stream, signal->columns, options, centres);
}

void plait_peaks_release(plait_peaks *peaks) {
    plait_blocker_release(&peaks->blocker);
    plait_buffer_release(peaks->count);
    plait_buffer_release(peaks->list);
    plait_buffer_release(peaks->bounds);
    plait_free(peaks->fetched);
    plait_free(peaks->found);
}
