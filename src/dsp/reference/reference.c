#include "dsp/reference/reference.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/reference/reference.plk.h"
#include "dsp/reference/reference_vector.h"
#include "dsp/routine.h"

typedef struct reference {
    plait_operator base;
    bool median;
    plait_routine routine;
} reference;

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    reference *self = (reference *)base;
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_constant columns = {"COLUMNS", base->output.columns.spatial};
    plait_routine_source source = {
        .task = self->median ? PLAIT_VECTOR_PICK(plait_subtract_median, isa)
                             : PLAIT_VECTOR_PICK(plait_subtract_mean, isa),
        .text = reference_source,
        .file_name = "reference.plk",
        .kernel_name = self->median ? "subtract_median" : "subtract_mean",
        .constants = &columns,
        .constant_count = 1,
    };
    return plait_routine_make(&self->routine, device, &source);
}

static int subgroup_size(const plait_stream *stream) {
    return plait_device_describe(plait_stream_device(stream))->subgroup_size;
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    (void)step;
    reference *self = (reference *)base;
    int64_t count = plait_frames_count(*frames);
    int columns = frames->columns.spatial;
    plait_reference_shape shape = {(int32_t)count, columns, frames->columns.pitch,
                                   1 / (float)columns};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames)},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = count * (self->median ? subgroup_size(stream) : PLAIT_STRIP),
        .tasks = plait_divide_up(count, PLAIT_REFERENCE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    plait_routine_release(&((reference *)base)->routine);
}

static plait_status create(bool median, const plait_signal *input, plait_operator **created) {
    static const plait_operator_type type = {.prepare = prepare, .run = run, .release = release};
    if (input->columns.spatial == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the recording has no signal channel in use");
    reference *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->median = median;
    if (input->centred == PLAIT_CENTRED_NOWHERE)
        self->base.output.centred = PLAIT_CENTRED_SPATIAL;
    return PLAIT_OK;
}

static plait_status create_car(const plait_setting *settings, const plait_signal *input,
                               plait_operator **created) {
    (void)settings;
    return create(false, input, created);
}

static plait_status create_cmr(const plait_setting *settings, const plait_signal *input,
                               plait_operator **created) {
    (void)settings;
    return create(true, input, created);
}

const plait_stage_row plait_car_stage = {
    {"car", "Subtract each frame's mean over the channels", "car", 1}, create_car, {NULL}};

const plait_stage_row plait_cmr_stage = {
    {"cmr", "Subtract each frame's median over the channels", "cmr", 1}, create_cmr, {NULL}};
