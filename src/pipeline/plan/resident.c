#include <plait/resident.h>

#include "base/error.h"
#include "base/integer.h"
#include "pipeline/plan/storage.h"
#include "recording/recording.h"

#include <inttypes.h>

static plait_status read_array(void *context, plait_range range, void *frames) {
    plait_array *part = NULL;
    plait_status status = plait_array_slice(context, range.start, range.stop, &part);
    if (status == PLAIT_OK)
        status = plait_array_read(part, frames, plait_array_bytes(part));
    plait_array_release(part);
    return status;
}

static void close_array(void *context) {
    plait_array_release(context);
}

static plait_status measure(const plait_array *array, int64_t *frames, int *channels) {
    plait_shape shape = plait_array_shape(array);
    if (shape.rank < 1 || shape.rank > 2 || (shape.rank == 2 && shape.extents[1] > INT32_MAX))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an array of shape %s is not frames by channels",
                          plait_shape_format(shape).text);
    *frames = shape.extents[0];
    *channels = shape.rank == 2 ? (int)shape.extents[1] : 1;
    return PLAIT_OK;
}

plait_status plait_recording_from_array(const plait_description *description, plait_array *array,
                                        plait_recording **recording) {
    if (!description || !array || !recording)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_recording_from_array was given NULL");
    *recording = NULL;
    int64_t frames = 0;
    int channels = 0;
    PLAIT_TRY(measure(array, &frames, &channels));
    if (frames != description->frames || channels != description->channels ||
        plait_array_dtype(array) != description->dtype)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the array is %s of %s, but the description (%" PRId64 ", %d) of %s",
                          plait_shape_format(plait_array_shape(array)).text,
                          plait_dtype_name(plait_array_dtype(array)), description->frames,
                          description->channels, plait_dtype_name(description->dtype));
    PLAIT_TRY(plait_recording_create(description,
                                     PLAIT_READER(.read = read_array, .close = close_array,
                                                  .context = plait_array_retain(array),
                                                  .concurrent = true),
                                     recording));
    plait_recording_set_traits(*recording, (plait_traits){.resident = array});
    return PLAIT_OK;
}

typedef struct array_sink {
    plait_array *array;
    int64_t written;
} array_sink;

static plait_status sink_to_array(void *context, const void *frames, int64_t count) {
    array_sink *sink = context;
    plait_array *part = NULL;
    plait_status status =
        plait_array_slice(sink->array, sink->written, sink->written + count, &part);
    if (status == PLAIT_OK)
        status = plait_array_write(part, frames, plait_array_bytes(part));
    plait_array_release(part);
    sink->written += count;
    return status;
}

/* Computes a range of the output into a new array on the plan's device. The engine writes straight
 * into the array when it can; otherwise a sink copies the frames in. */
static plait_status fill_array(plait_plan *plan, plait_range range, plait_array **array) {
    PLAIT_TRY(plait_plan_check_range(plan, range));
    if (range.stop == PLAIT_UNKNOWN_FRAMES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an array needs a range of known length");
    PLAIT_TRY(plait_storage_prepare_read(plan));
    PLAIT_TRY(plait_plan_choose_device(plan));
    PLAIT_TRY(plait_array_create(plan->options.device, plan->output->dtype,
                                 PLAIT_SHAPE(range.stop - range.start, plan->output->channels),
                                 array));
    bool direct = plait_plan_fills_spans(plan) && !plan->engine.output.unconverted;
    array_sink sink = {*array, 0};
    return plait_plan_run(plan, range,
                          direct ? (plait_job){.output = plait_array_span(*array)}
                                 : (plait_job){.sink = sink_to_array, .context = &sink});
}

plait_status plait_plan_read_array(plait_plan *plan, plait_range range, plait_array **array) {
    if (!plan || !array)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_read_array was given NULL");
    *array = NULL;
    plait_status status = fill_array(plan, range, array);
    if (status != PLAIT_OK) {
        plait_array_release(*array);
        *array = NULL;
    }
    return status;
}

typedef struct application {
    plait_description *description;
    plait_recording *recording;
    plait_plan *plan;
    plait_array *result;
} application;

/* Runs a pipeline on an array, by wrapping it as a recording. The result is float32, and keeps the
 * input's rank if it has one channel. Intermediate objects are left in `self` for the caller to
 * release. */
static plait_status apply(application *self, const plait_pipeline *pipeline, plait_array *input,
                          plait_fraction rate, plait_array **output) {
    int64_t frames = 0;
    int channels = 0;
    PLAIT_TRY(measure(input, &frames, &channels));
    PLAIT_TRY(plait_description_create(channels, frames, rate, plait_array_dtype(input),
                                       &self->description));
    PLAIT_TRY(plait_recording_from_array(self->description, input, &self->recording));
    PLAIT_TRY(plait_plan_create(pipeline, self->recording,
                                PLAIT_PLAN_OPTIONS(.dtype = PLAIT_FLOAT32), &self->plan));
    PLAIT_TRY(plait_plan_read_array(self->plan, (plait_range){0, self->plan->output->frames},
                                    &self->result));
    plait_shape shape = plait_array_shape(self->result);
    if (shape.extents[1] == 1)
        shape.rank = plait_array_shape(input).rank;
    return plait_array_reshape(self->result, shape, output);
}

plait_status plait_pipeline_apply(const plait_pipeline *pipeline, plait_array *input,
                                  plait_fraction rate, plait_array **output) {
    if (!pipeline || !input || !output)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_apply was given NULL");
    *output = NULL;
    application self = {0};
    plait_status status = apply(&self, pipeline, input, rate, output);
    plait_array_release(self.result);
    plait_plan_release(self.plan);
    plait_recording_release(self.recording);
    plait_description_release(self.description);
    return status;
}
