/* Projecting a plan's output onto principal components. */
#include <plait/measure.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/measure/summary.h"
#include "pipeline/analysis/analysis.h"

#include <math.h>

enum {
    ROOM_VALUES = 1 << 22
};

typedef struct projector {
    const double *mean, *components;
    int count;
    float *scores; /* the next to be filled */

    plait_centring centring;
    plait_matmul *matmul;
    plait_buffer *weights, *room;
    float *staged; /* the centres, and then the weights */
} projector;

/* Scanner: centres the frames a batch at a time, multiplies them by the weights on the device, and
 * appends the scores to the host's array. */
static plait_status project_part(void *context, plait_stream *stream, plait_frames frames,
                                 const plait_segment *segment) {
    (void)segment;
    projector *self = context;
    plait_matrix weights = {.span = plait_buffer_span(self->weights),
                            .rows = frames.columns.analogue,
                            .columns = self->count,
                            .pitch = 0};
    while (plait_frames_count(frames) > 0) {
        plait_matrix centred;
        PLAIT_TRY(plait_centring_take(&self->centring, stream, &frames, &centred));
        plait_span scores = {self->room, 0, centred.rows * self->count};
        PLAIT_TRY(plait_matmul_launch(
            self->matmul, stream,
            (plait_matrix){
                .span = scores, .rows = centred.rows, .columns = self->count, .pitch = 0},
            centred, weights, NULL));
        PLAIT_TRY(plait_stream_read(stream, self->scores, scores));
        self->scores += scores.count;
    }
    return PLAIT_OK;
}

static plait_status narrow(double value, int channel, float *to) {
    if (!(fabs(value) < PLAIT_SIGNAL_CEILING))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the mean or a component has %g for channel %d",
                          value, channel);
    *to = plait_signal_round(value);
    return PLAIT_OK;
}

/* Narrows the mean and the components to float32, reorders them from channels to the signal's
 * columns, and uploads them. The weights have a row for each column; `most` is the frames in a
 * batch. */
static plait_status upload(projector *self, const plait_analysis *analysis, int64_t most) {
    plait_columns columns = analysis->signal->columns;
    int64_t count = (int64_t)columns.analogue * self->count;
    self->staged = plait_allocate((size_t)(columns.width + count), sizeof *self->staged);
    if (!self->staged)
        return PLAIT_ERROR_MEMORY;
    float *weights = self->staged + columns.width;
    for (int64_t column = 0; column < columns.analogue; column++) {
        int channel = analysis->signal->channels[column];
        PLAIT_TRY(narrow(self->mean ? self->mean[channel] : 0, channel, &self->staged[column]));
        for (int64_t k = 0; k < self->count; k++)
            PLAIT_TRY(narrow(self->components[k * analysis->channels + channel], channel,
                             &weights[column * self->count + k]));
    }
    PLAIT_TRY(plait_upload(analysis->stream, PLAIT_FLOAT32, weights, count, &self->weights));
    return plait_centring_make(&self->centring, analysis->stream, columns, self->staged, most);
}

static plait_status project(plait_analysis *analysis, void *context) {
    projector *self = context;
    plait_device *device = plait_stream_device(analysis->stream);
    plait_range range = analysis->range;
    int64_t most = ROOM_VALUES / plait_max(analysis->signal->columns.width, self->count);
    PLAIT_TRY(plait_analysis_need_file(analysis, "a projection"));
    int64_t width = analysis->signal->columns.width;
    int64_t bytes =
        (most * (width + self->count) + 3 * width * self->count) * (int64_t)sizeof(float);
    PLAIT_TRY(plait_analysis_reserve(analysis, bytes, bytes));
    PLAIT_TRY(upload(self, analysis, most));
    PLAIT_TRY(plait_matmul_create(device, &self->matmul));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, most * self->count,
                                  &self->room));
    plait_job job = {.activity = "projecting",
                     .ranges = &range,
                     .range_count = range.start < range.stop,
                     .scanner = project_part,
                     .context = self};
    return plait_plan_scan(analysis->plan, job);
}

plait_status plait_plan_project(plait_plan *plan, plait_range range, const double *mean,
                                const double *components, int count, float *scores) {
    if (!components || !scores)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_project was given NULL");
    if (count < 1 || count > PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot project on %d components", count);
    projector self = {.mean = mean, .components = components, .count = count, .scores = scores};
    plait_status status = plait_analysis_run(plan, range, project, &self);
    plait_centring_release(&self.centring);
    plait_matmul_release(self.matmul);
    plait_buffer_release(self.weights);
    plait_buffer_release(self.room);
    plait_free(self.staged);
    return status;
}
