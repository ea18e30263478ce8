#include "dsp/decimate/decimate.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/codec/digital.h"
#include "dsp/decimate/decimate.plk.h"
#include "dsp/iir/design.h"
#include "dsp/iir/filter.h"
#include "dsp/routine.h"

#define CORNER 0.8 /* the filter's corner, as a fraction of the new Nyquist frequency */

enum {
    FACTOR,
    ORDER,
    PHASE,
    FILTER,
    DIGITAL
};

enum {
    FILTER_STANDARD,
    FILTER_SCIPY
};

typedef struct lowpass {
    double order;
    plait_iir_options family;
} lowpass;

static const lowpass CHEBYSHEV = {8, {.family = PLAIT_IIR_CHEBYSHEV_1, .ripple = 0.05}};

/* Each is 92 dB down from the new Nyquist frequency on, after all its passes. */
static const lowpass ELLIPTIC[] = {
    [PLAIT_PHASE_ZERO] = {8, {.family = PLAIT_IIR_ELLIPTIC, .ripple = 0.001, .attenuation = 46}},
    [PLAIT_PHASE_CAUSAL] = {12, {.family = PLAIT_IIR_ELLIPTIC, .ripple = 0.001, .attenuation = 92}},
};

typedef struct decimator {
    plait_operator base;
    plait_operator *filter;
    plait_routine routine;
} decimator;

static plait_operator *filter_of(const plait_operator *base) {
    return ((const decimator *)base)->filter;
}

/* The input frames from the first that is kept to the last. */
static plait_range to_input(const plait_operator *base, plait_range kept) {
    if (kept.start == kept.stop)
        return kept;
    return (plait_range){kept.start * base->down, (kept.stop - 1) * base->down + 1};
}

static plait_step filter_step(const plait_operator *base, plait_step step) {
    step.output = to_input(base, step.output);
    return step;
}

/* The demand at the input's rate. It leaves out the halo, which the filter adds for itself. */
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
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_keep_frames, plait_routine_isa(device)),
        .text = decimate_source,
        .file_name = "decimate.plk",
        .kernel_name = "keep_frames"};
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

/* Low-pass filters at the input's rate, and then copies every `down`-th frame to the output. A step
 * with no output only runs the filter's pre-pass. */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const decimator *self = (const decimator *)base;
    plait_step filtering = filter_step(base, *step);
    PLAIT_TRY(self->filter->type->run(self->filter, stream, &filtering, frames));
    int64_t count = step->output.stop - step->output.start;
    if (count == 0)
        return PLAIT_OK;
    plait_frames filtered = plait_operator_swap_buffers(base, step, frames);
    plait_decimate_params params = {.frames = (int32_t)count,
                                    .width = filtered.columns.width,
                                    .pitch = filtered.columns.pitch,
                                    .factor = (int32_t)base->down};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_frames_span(filtered)},
        .params = &params,
        .params_size = sizeof params,
        .items = count * (params.width / 4),
        .tasks = plait_divide_up(count, PLAIT_DECIMATE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    decimator *self = (decimator *)base;
    plait_operator_release(self->filter);
}

/* Scales every section to a gain of 1 at 0 Hz, so that the filter passes a constant exactly. */
static void normalise(plait_design *design) {
    for (plait_biquad *each = design->sections; each < design->sections + design->count; each++) {
        double wanted = 1 + each->a1 + each->a2;
        plait_biquad_scale(each, wanted / (each->b0 + each->b1 + each->b2));
        /* At a large factor b0, b1 and b2 nearly cancel, so b2 absorbs the rounding of their
         * sum. */
        each->b2 = wanted - (each->b0 + each->b1);
    }
}

/* Creates the anti-aliasing filter: elliptic by default, or Chebyshev type I for filter=scipy or a
 * given order. It is designed for a rate of 2, so that the corner is a fraction of the Nyquist
 * frequency. */
static plait_status create_filter(const plait_setting *settings, const plait_signal *input,
                                  plait_operator **created) {
    bool scipy = settings[FILTER].number == FILTER_SCIPY;
    lowpass chosen =
        scipy || settings[ORDER].present ? CHEBYSHEV : ELLIPTIC[(int)settings[PHASE].number];
    if (settings[ORDER].present)
        chosen.order = settings[ORDER].number;
    double corner = CORNER / settings[FACTOR].number;
    plait_design design = {0};
    PLAIT_TRY(
        plait_design_request(PLAIT_IIR_LOWPASS, chosen.order, &corner, 2, &chosen.family, &design));
    if (!scipy)
        normalise(&design);
    plait_filter_mode mode = PLAIT_FILTER_ZERO_PHASE;
    if (settings[PHASE].number == PLAIT_PHASE_CAUSAL)
        mode = scipy ? PLAIT_FILTER_FROM_REST : PLAIT_FILTER_FROM_STEADY;
    return plait_filter_create(&design, mode, input, created);
}

/* Creates the `decimate` operator. It wraps an IIR filter operator, which the chain does not see,
 * so it takes over that filter's halo, cost, warning and coefficients. */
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
    double factor = settings[FACTOR].number;
    if (factor > PLAIT_MOST_RATIO_TERM)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the factor may be at most %d",
                          PLAIT_MOST_RATIO_TERM);
    PLAIT_TRY(create_filter(settings, input, &self->filter));
    self->base.causal = self->filter->causal;
    self->base.out_of_place = self->base.takes_narrow = self->base.per_channel = true;
    self->base.digital = (plait_digital_rule)settings[DIGITAL].number;
    self->base.before = self->filter->before;
    self->base.after = self->filter->after;
    self->base.cost = self->filter->cost * (int64_t)factor;
    self->base.warning = self->filter->warning;
    self->base.coefficients = self->filter->coefficients;
    return plait_operator_resample(&self->base, 1, (int64_t)factor);
}

static const plait_stage_parameter factor = {.name = "factor",
                                             .type = PLAIT_TAKES_COUNT,
                                             .required = true,
                                             .help = "input samples for each one that is kept"};
static const plait_stage_parameter order = {.name = "order",
                                            .type = PLAIT_TAKES_COUNT,
                                            .help =
                                                "use a Chebyshev filter of this order, up to 16"};
static const char *const filter_names[] = {
    [FILTER_STANDARD] = "standard", [FILTER_SCIPY] = "scipy", NULL};
static const plait_stage_parameter design = {
    .name = "filter",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "standard",
    .choices = filter_names,
    .help = "standard, which passes a constant exactly, or scipy"};

const plait_stage_row plait_decimate_stage = {
    .stage = {.name = "decimate",
              .help = "Low-pass filter, and keep one sample in so many",
              .example = "decimate:12",
              .arithmetic = 1},
    .create = create,
    .parameters = {[FACTOR] = &factor,
                   [ORDER] = &order,
                   [PHASE] = &plait_phase_parameter,
                   [FILTER] = &design,
                   [DIGITAL] = &plait_digital_parameter},
    .implied = {[FILTER] = "scipy", [DIGITAL] = "sample"},
};
