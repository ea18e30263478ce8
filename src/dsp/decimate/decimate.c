#include "dsp/decimate/decimate.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/decimate/decimate.plk.h"
#include "dsp/decimate/decimate_vector.h"
#include "dsp/iir/filter.h"
#include "dsp/iir/request.h"
#include "dsp/routine.h"

#define CORNER 0.8 /* of the new Nyquist frequency */
#define RIPPLE 0.05

typedef struct decimator {
    plait_operator base;
    plait_operator *filter;
    plait_routine routine;
} decimator;

static plait_operator *filter_of(const plait_operator *base) {
    return ((const decimator *)base)->filter;
}

/* From the first frame that is kept to the last. */
static plait_range to_input(const plait_operator *base, plait_range kept) {
    if (kept.start == kept.stop)
        return kept;
    return (plait_range){kept.start * base->down, (kept.stop - 1) * base->down + 1};
}

static plait_step filter_step(const plait_operator *base, plait_step step) {
    step.output = to_input(base, step.output);
    return step;
}

/* Without the halo, which the filter adds for itself. */
static plait_demand filter_demand(const plait_operator *base, plait_demand demand) {
    plait_operator keeping = *base;
    keeping.before = keeping.after = 0;
    return plait_operator_demand(&keeping, demand);
}

static plait_status tune(plait_operator *base, plait_device *device) {
    plait_operator *filter = filter_of(base);
    PLAIT_TRY(filter->type->tune(filter, device));
    base->grain = 1;
    while (base->grain * base->down < filter->grain)
        base->grain *= 2;
    return PLAIT_OK;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const plait_operator *filter = filter_of(base);
    return filter->type->demand(filter, filter_demand(base, demand));
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    decimator *self = (decimator *)base;
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {PLAIT_VECTOR_PICK(plait_keep_frames, plait_routine_isa(device)),
                                   decimate_source, "decimate.plk", .kernel_name = "keep_frames"};
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    return self->filter->type->prepare(self->filter, stream, filter_demand(base, demand));
}

static plait_status begin(plait_operator *base, plait_stream *stream) {
    plait_operator *filter = filter_of(base);
    filter->length = base->length;
    return filter->type->begin(filter, stream);
}

static plait_step plan(const plait_operator *base, plait_range wanted) {
    const plait_operator *filter = filter_of(base);
    plait_step step = filter->type->plan(filter, to_input(base, wanted));
    if (step.output.start < step.output.stop)
        step.output = wanted;
    return step;
}

static void commit(plait_operator *base, const plait_step *step) {
    plait_operator *filter = filter_of(base);
    plait_step filtering = filter_step(base, *step);
    filter->type->commit(filter, &filtering);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const decimator *self = (const decimator *)base;
    plait_step filtering = filter_step(base, *step);
    PLAIT_TRY(self->filter->type->run(self->filter, stream, &filtering, frames));
    int64_t count = step->output.stop - step->output.start;
    if (count == 0)
        return PLAIT_OK;
    plait_frames filtered = plait_operator_turn(base, step, frames);
    plait_decimate_shape shape = {(int32_t)count, filtered.columns.width, filtered.columns.pitch,
                                  (int32_t)base->down};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_frames_span(filtered)},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = count * (shape.width / 4),
        .tasks = plait_divide_up(count, PLAIT_DECIMATE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    decimator *self = (decimator *)base;
    plait_operator_release(self->filter);
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {.tune = tune,
                                             .demand = find_demand,
                                             .prepare = prepare,
                                             .begin = begin,
                                             .plan = plan,
                                             .commit = commit,
                                             .run = run,
                                             .release = release};
    decimator *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    double factor = settings[0].number, corner = CORNER / factor;
    if (factor > PLAIT_MOST_RATIO_TERM)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the factor may be at most %d",
                          PLAIT_MOST_RATIO_TERM);
    plait_iir_options family = {.family = PLAIT_IIR_CHEBYSHEV_1, .ripple = RIPPLE};
    plait_design design = {0};
    PLAIT_TRY(
        plait_design_request(PLAIT_IIR_LOWPASS, settings[1].number, &corner, 2, &family, &design));
    self->base.causal = settings[2].number == PLAIT_PHASE_CAUSAL;
    PLAIT_TRY(plait_filter_create(&design, self->base.causal, input, &self->filter));
    self->base.out_of_place = self->base.packs = true;
    self->base.before = self->filter->before;
    self->base.after = self->filter->after;
    self->base.effort = self->filter->effort * (int64_t)factor;
    self->base.warning = self->filter->warning;
    self->base.coefficients = self->filter->coefficients;
    return plait_operator_resample(&self->base, 1, (int64_t)factor);
}

static const plait_stage_parameter factor = {"factor", PLAIT_TAKES_COUNT, .required = true,
                                             .help = "input samples for each one that is kept"};
static const plait_stage_parameter order = {"order", PLAIT_TAKES_COUNT, .default_value = "8",
                                            .help = "of the Chebyshev filter, up to 16"};

const plait_stage_row plait_decimate_stage = {
    .stage = {.name = "decimate",
              .help = "Low-pass filter, and keep one sample in so many",
              .example = "decimate:12",
              .arithmetic = 1},
    .create = create,
    .parameters = {&factor, &order, &plait_phase_parameter},
};
