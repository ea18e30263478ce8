#include "dsp/pointwise/pointwise.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/narrow/stretches.h"
#include "dsp/pointwise/pointwise.plk.h"
#include "dsp/routine.h"

enum {
    MOST_ACTIONS = 16
};

typedef struct pointwise {
    plait_operator base;
    int count;
    plait_action actions[MOST_ACTIONS];
    plait_buffer *table;
    plait_routine routine;
} pointwise;

static bool absorb(plait_operator *base, const plait_operator *next) {
    pointwise *self = (pointwise *)base;
    const pointwise *other = (const pointwise *)next;
    if (next->type != base->type || self->count + other->count > MOST_ACTIONS)
        return false;
    for (int i = 0; i < other->count; i++)
        self->actions[self->count++] = other->actions[i];
    return true;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    pointwise *self = (pointwise *)base;
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {PLAIT_VECTOR_PICK(plait_act, plait_routine_isa(device)),
                                   pointwise_source, "pointwise.plk", .kernel_name = "act"};
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    int64_t values = self->count * (int64_t)(sizeof(plait_action) / sizeof(float));
    return plait_upload(stream, PLAIT_FLOAT32, self->actions, values, &self->table);
}

static plait_status run_wide(plait_operator *base, plait_stream *stream, const plait_step *step,
                             plait_frames *frames) {
    (void)step;
    const pointwise *self = (const pointwise *)base;
    int64_t count = plait_frames_count(*frames);
    plait_pointwise_shape shape = {(int32_t)count, frames->columns.analogue, frames->columns.pitch,
                                   self->count};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_buffer_span(self->table)},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = count * plait_divide_up(shape.columns, 4),
        .tasks = plait_divide_up(count, PLAIT_POINTWISE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    return plait_stretches_run(base, stream, step, frames, PLAIT_EDGES_ZERO, run_wide);
}

static void release(plait_operator *base) {
    pointwise *self = (pointwise *)base;
    plait_buffer_release(self->table);
}

plait_status plait_pointwise_create(plait_action action, const plait_signal *input,
                                    plait_operator **created) {
    static const plait_operator_type type = {
        .absorb = absorb, .prepare = prepare, .run = run, .release = release};
    pointwise *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.packs = true;
    self->actions[self->count++] = action;
    return PLAIT_OK;
}
