#include "dsp/measure/peaks.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include "dsp/measure/peaks.plk.h"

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

/* Lists the detections in `range` on the device, and waits for their count. The count may exceed
 * CAPACITY, in which case the list is incomplete. */
static plait_status search(plait_peaks *self, plait_stream *stream, plait_frames frames,
                           plait_range range, int32_t *count) {
    plait_peaks_params params = {.frames = (int32_t)plait_frames_count(frames),
                                 .first = (int32_t)(range.start - frames.range.start),
                                 .stop = (int32_t)(range.stop - frames.range.start),
                                 .width = frames.columns.width,
                                 .pitch = frames.columns.pitch,
                                 .exclusion = (int32_t)(self->rechunker.length / 2),
                                 .crossings = self->crossings,
                                 .capacity = CAPACITY};
    plait_span counter = plait_buffer_span(self->count);
    plait_routine_call call = {
        .spans = {counter, plait_buffer_span(self->list), plait_frames_span(frames),
                  plait_buffer_span(self->bounds)},
        .params = &params,
        .params_size = sizeof params,
        .items = (range.stop - range.start) * params.width / 4,
        .tasks = plait_divide_up(range.stop - range.start, PLAIT_PEAKS_TASK_FRAMES),
    };
    PLAIT_TRY(plait_stream_write(stream, counter, &(int32_t){0}));
    PLAIT_TRY(plait_routine_launch(&self->routine, stream, &call));
    return plait_stream_read(stream, count, counter);
}

/* Searches the frames. A block of the re-chunker is one frame with its neighbours on both sides, so
 * the frames at a run's ends are searched with its first call and its last. If the list of
 * detections overflows, the search is repeated on a shorter range. */
static plait_status take(plait_rechunker *rechunker, plait_stream *stream, plait_frames frames,
                         int64_t blocks) {
    plait_peaks *self = (plait_peaks *)rechunker;
    int64_t stop = frames.range.stop - (blocks > 0 ? rechunker->length / 2 : 0);
    int64_t start = plait_max(self->examined, frames.range.start), length = stop - start;
    while (start < stop) {
        plait_range range = {start, plait_min(start + length, stop)};
        int32_t count = 0;
        PLAIT_TRY(search(self, stream, frames, range, &count));
        if (count > CAPACITY) {
            length = plait_max((range.stop - start) * (CAPACITY / 2) / count, 1);
            continue;
        }
        if (count > 0)
            PLAIT_TRY(fetch(self, stream, frames, count));
        bool ends = blocks == 0 && range.stop == stop;
        PLAIT_TRY(self->callback(self->context, self->found, count, ends ? INT64_MAX : range.stop));
        start = range.stop;
    }
    self->examined = blocks > 0 ? stop : 0;
    return PLAIT_OK;
}

/* Rounds a level down to float32, so that a float exceeds the result exactly if it exceeds the
 * level. */
static float round_down(double level) {
    if (fabs(level) <= FLT_MIN)
        return 0;
    float nearest = (float)fmin(level, FLT_MAX);
    return nearest > level ? nextafterf(nearest, -FLT_MAX) : nearest;
}

/* Uploads a row of upper bounds and a row of lower ones: each channel's centre plus and minus its
 * level. Spare columns, and a sign that is not wanted, get bounds that no sample passes. */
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
           plait_rechunker_bytes(2 * exclusion + 1, columns);
}

plait_status plait_peaks_make(plait_peaks *peaks, plait_stream *stream, const plait_signal *signal,
                              const plait_detect_options *options, const double *centres) {
    plait_device *device = plait_stream_device(stream);
    *peaks = (plait_peaks){
        .rechunker = {take, 2 * options->exclusion + 1, 1, .most = INT32_MAX},
        .channels = signal->channels,
        .crossings = options->kind == PLAIT_DETECT_CROSSINGS,
        .fetched = plait_allocate(CAPACITY, 2 * sizeof *peaks->fetched),
        .found = plait_allocate(CAPACITY, sizeof *peaks->found),
    };
    if (!peaks->fetched || !peaks->found)
        return PLAIT_ERROR_MEMORY;
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_find_peaks, plait_routine_isa(device)),
        .text = peaks_source,
        .file_name = "peaks.plk",
        .kernel_name = "find_peaks"};
    PLAIT_TRY(plait_routine_make(&peaks->routine, device, &source));
    PLAIT_TRY(plait_rechunker_make(&peaks->rechunker, device, signal->columns));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_INT32, 1, &peaks->count));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_INT32, 2 * (int64_t)CAPACITY,
                                  &peaks->list));
    return upload_bounds(peaks, stream, signal->columns, options, centres);
}

void plait_peaks_release(plait_peaks *peaks) {
    plait_rechunker_release(&peaks->rechunker);
    plait_buffer_release(peaks->count);
    plait_buffer_release(peaks->list);
    plait_buffer_release(peaks->bounds);
    plait_free(peaks->fetched);
    plait_free(peaks->found);
}

static bool are_near(const plait_suppressor *self, int first, int second) {
    const plait_channel *a = plait_description_channel(self->description, first);
    const plait_channel *b = plait_description_channel(self->description, second);
    double across = a->x - b->x, along = a->y - b->y;
    return first == second ||
           (plait_channel_is_spatial(a) && plait_channel_is_spatial(b) && a->shank == b->shank &&
            sqrt(across * across + along * along) <= self->options->radius);
}

/* Whether `other` suppresses `peak`. A tie goes to the earlier one in the list. */
static bool suppresses(const plait_suppressor *self, const plait_detection *other,
                       const plait_detection *peak) {
    const double *levels = self->options->levels;
    double theirs = fabs(other->value - self->centres[other->channel]);
    double ours = fabs(peak->value - self->centres[peak->channel]);
    /* equal levels cancel, and may be zero */
    if (levels[other->channel] != levels[peak->channel]) {
        theirs *= levels[peak->channel];
        ours *= levels[other->channel];
    }
    return (theirs > ours || (theirs == ours && other < peak)) &&
           are_near(self, other->channel, peak->channel);
}

static bool is_maximum(const plait_suppressor *self, int64_t index) {
    const plait_detection *peak = &self->held[index];
    for (int64_t way = -1; way <= 1; way += 2)
        for (int64_t i = index + way; i >= 0 && i < self->count; i += way) {
            if (llabs(self->held[i].frame - peak->frame) > self->options->exclusion)
                break;
            if (suppresses(self, &self->held[i], peak))
                return false;
        }
    return true;
}

static plait_status hold(plait_suppressor *self, const plait_detection *detections, int64_t count) {
    if (self->count + count >= self->capacity) {
        int64_t capacity = 2 * (self->count + count) + 1;
        plait_detection *held = plait_reallocate(self->held, 2 * (size_t)capacity, sizeof *held);
        if (!held)
            return PLAIT_ERROR_MEMORY;
        self->held = held;
        self->kept = held + capacity;
        self->capacity = capacity;
    }
    memcpy(self->held + self->count, detections, (size_t)count * sizeof *detections);
    self->count += count;
    return PLAIT_OK;
}

/* Decides each held peak once all frames within `exclusion` after it are known, and passes on the
 * local maxima. A decided peak is held for another `exclusion` frames, since it may still suppress
 * later ones. */
plait_status plait_suppressor_add(void *context, const plait_detection *detections, int64_t count,
                                  int64_t known) {
    plait_suppressor *self = context;
    PLAIT_TRY(hold(self, detections, count));
    int64_t exclusion = self->options->exclusion, complete = known - exclusion;
    int64_t kept_count = 0, stale = 0;
    for (; self->decided < self->count && self->held[self->decided].frame < complete;
         self->decided++)
        if (is_maximum(self, self->decided))
            self->kept[kept_count++] = self->held[self->decided];
    while (stale < self->count && self->held[stale].frame < complete - exclusion)
        stale++;
    self->count -= stale;
    self->decided -= stale;
    memmove(self->held, self->held + stale, (size_t)self->count * sizeof *self->held);
    return self->callback(self->context, self->kept, kept_count,
                          known == INT64_MAX ? known : complete);
}

void plait_suppressor_release(plait_suppressor *suppressor) {
    plait_free(suppressor->held);
}
