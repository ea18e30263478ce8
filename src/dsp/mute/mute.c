#include "dsp/mute/mute.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/integer.h"
#include "dsp/geometry.h"
#include "dsp/mute/mute.plk.h"
#include "dsp/mute/mute_vector.h"
#include "dsp/routine.h"

#include <float.h>
#include <math.h>

enum {
    WIDEST_WINDOW = 1024
};

typedef struct mute {
    plait_operator base;
    plait_mute_shape shape; /* but for the frames of a step */
    plait_routine flag, apply;
    plait_buffer *flags, *weights;
} mute;

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    demand = plait_operator_demand(base, demand);
    demand.bytes += (demand.frames + WIDEST_WINDOW) * (int64_t)sizeof(float);
    return demand;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    mute *self = (mute *)base;
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_routine_source flag = {PLAIT_VECTOR_PICK(plait_flag_saturation, isa), mute_source,
                                 "mute.plk", .kernel_name = "flag_saturation"};
    plait_routine_source apply = {PLAIT_VECTOR_PICK(plait_mute_flagged, isa), mute_source,
                                  "mute.plk", .kernel_name = "mute_flagged"};
    PLAIT_TRY(plait_routine_make(&self->flag, device, &flag));
    PLAIT_TRY(plait_routine_make(&self->apply, device, &apply));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  plait_operator_demand(base, demand).frames, &self->flags));
    float weights[WIDEST_WINDOW];
    for (int i = 0; i < self->shape.window; i++)
        weights[i] = (float)plait_sin_pi((i + 0.5) / self->shape.window);
    return plait_upload(stream, PLAIT_FLOAT32, weights, self->shape.window, &self->weights);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const mute *self = (const mute *)base;
    plait_mute_shape shape = self->shape;
    shape.frames = (int32_t)(step->output.stop - step->output.start);
    shape.lead = (int32_t)(step->output.start - frames->range.start);
    shape.inputs = (int32_t)plait_frames_count(*frames);
    int64_t lanes = plait_device_describe(plait_stream_device(stream))->subgroup_size;
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_buffer_span(self->flags)},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = shape.inputs * lanes,
        .tasks = plait_divide_up(shape.inputs, PLAIT_MUTE_TASK_FRAMES),
    };
    PLAIT_TRY(plait_routine_launch(&self->flag, stream, &call));
    call.spans[2] = plait_buffer_span(self->weights);
    call.items = (int64_t)shape.frames * PLAIT_STRIP;
    call.tasks = plait_divide_up(shape.frames, PLAIT_MUTE_TASK_FRAMES);
    *frames = plait_frames_part(*frames, step->output);
    return plait_routine_launch(&self->apply, stream, &call);
}

static void release(plait_operator *base) {
    mute *self = (mute *)base;
    plait_buffer_release(self->flags);
    plait_buffer_release(self->weights);
}

/* By the quotient, since the product can fall just short of a whole number. */
static int32_t count_allowed(double share, int columns) {
    int32_t allowed = 0;
    while ((allowed + 1.0) / columns <= share)
        allowed++;
    return allowed;
}

/* Zero turns a test off. */
static float make_threshold(double value) {
    return value > 0 ? fmaxf(plait_signal_confine(value), PLAIT_SIGNAL_FLOOR) : FLT_MAX;
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    double level = settings[0].number, jump = settings[1].number;
    double share = settings[2].number, window = settings[3].number;
    PLAIT_TRY(plait_geometry_require_columns(input));
    if (level < 0 || jump < 0 || level + jump == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the level or the jump must be above 0, and neither below");
    if (share < 0 || share >= 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the share must be at least 0 and below 1");
    if (window > WIDEST_WINDOW)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the width may be at most %d", WIDEST_WINDOW);
    mute *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->shape = (plait_mute_shape){.columns = input->columns.spatial,
                                     .pitch = input->columns.pitch,
                                     .window = (int32_t)window,
                                     .allowed = count_allowed(share, input->columns.spatial),
                                     .level = make_threshold(level),
                                     .jump = make_threshold(jump)};
    self->base.before = self->shape.window / 2;
    self->base.after = (self->shape.window - 1) / 2 + (jump > 0);
    return PLAIT_OK;
}

static const plait_stage_parameter level = {
    "level", PLAIT_TAKES_REAL, .default_value = "0",
    .help = "a channel saturates above this magnitude, in its unit; 0: never"};
static const plait_stage_parameter jump = {
    "jump", PLAIT_TAKES_REAL, .default_value = "300",
    .help = "or if it changes by this much before the next sample; 0: never"};
static const plait_stage_parameter share = {
    "share", PLAIT_TAKES_REAL, .default_value = "0.2",
    .help = "a frame is muted if more than this share of the channels saturate"};
static const plait_stage_parameter width = {"width", PLAIT_TAKES_COUNT, .default_value = "7",
                                            .help = "samples in the cosine taper"};

const plait_stage_row plait_mute_stage = {
    .stage = {.name = "mute",
              .help = "Fade to zero the frames in which many channels saturate",
              .example = "mute:level=1152",
              .arithmetic = 1},
    .create = create,
    .parameters = {&level, &jump, &share, &width},
};
