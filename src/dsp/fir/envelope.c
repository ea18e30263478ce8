/* The Hilbert envelope: the magnitude of the analytic signal, x + i H(x).
 *
 * H is an FIR filter, the ideal response 2 / (pi n) at odd n under a Kaiser window. It is run by an
 * overlap-save operator, which this one wraps. */
#include "dsp/fir/stages.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "dsp/fir/overlap.h"
#include "dsp/pointwise/pointwise.h"

#include <math.h>

/* With these, the gain is within 1e-4 of 1, from the lowest frequency to as far below Nyquist. */
#define BETA 9.0
#define REACH_CYCLES 1.45 /* periods of the lowest frequency, on each side */

/* The default lowest frequency is the less of these. */
#define USUAL_LOW_HERTZ 1.0
#define USUAL_LOW_CYCLES 2e-4

typedef struct envelope {
    plait_operator base;
    plait_operator *hilbert;
    plait_routine routine;
} envelope;

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const plait_operator *hilbert = ((const envelope *)base)->hilbert;
    return hilbert->type->demand(hilbert, demand);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    envelope *self = (envelope *)base;
    plait_device *device = plait_stream_device(stream);
    PLAIT_TRY(plait_pointwise_routine_make(
        &self->routine, device, PLAIT_VECTOR_PICK(plait_find_magnitude, plait_routine_isa(device)),
        "find_magnitude"));
    return self->hilbert->type->prepare(self->hilbert, stream, demand);
}

static plait_status begin(plait_operator *base, plait_stream *stream) {
    plait_operator *hilbert = ((envelope *)base)->hilbert;
    hilbert->origin = base->origin;
    hilbert->length = base->length;
    return hilbert->type->begin(hilbert, stream);
}

static plait_step plan(const plait_operator *base, plait_range wanted) {
    const plait_operator *hilbert = ((const envelope *)base)->hilbert;
    return hilbert->type->plan(hilbert, wanted);
}

static void commit(plait_operator *base, const plait_step *step) {
    plait_operator *hilbert = ((envelope *)base)->hilbert;
    hilbert->type->commit(hilbert, step);
}

/* The filter works in place, so the real part is first copied to the spare buffer. */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const envelope *self = (const envelope *)base;
    plait_frames imaginary = *frames;
    plait_operator_swap_buffers(base, step, frames);
    plait_span real = plait_frames_span(*frames);
    PLAIT_TRY(plait_stream_copy(stream, real,
                                plait_frames_span(plait_frames_part(imaginary, step->output))));
    PLAIT_TRY(self->hilbert->type->run(self->hilbert, stream, step, &imaginary));
    int32_t count = (int32_t)real.count;
    plait_routine_call call = {
        .spans = {real, plait_frames_span(imaginary)},
        .params = &count,
        .params_size = sizeof count,
        .items = count,
        .tasks = plait_divide_up(count, PLAIT_MAGNITUDE_TASK_VALUES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    plait_operator_release(((envelope *)base)->hilbert);
}

/* Creates the Hilbert transformer, an antisymmetric FIR filter of 2 x reach + 1 taps whose taps at
 * even distances from the middle are zero. */
static plait_status create_hilbert(int64_t reach, const plait_signal *input,
                                   plait_operator **created) {
    double *taps = plait_allocate(2 * (size_t)reach + 1, sizeof *taps);
    if (!taps)
        return PLAIT_ERROR_MEMORY;
    double scale = 2 / (PLAIT_PI * plait_bessel_i0(BETA));
    for (int64_t n = 1; n <= reach; n += 2) {
        double place = (double)n / (double)reach;
        taps[reach + n] = scale * plait_bessel_i0(BETA * sqrt(1 - place * place)) / (double)n;
        taps[reach - n] = -taps[reach + n];
    }
    plait_fir fir = {.taps = taps,
                     .length = 2 * reach + 1,
                     .delay = reach,
                     .up = 1,
                     .down = 1,
                     .edges = PLAIT_EDGES_REFLECT};
    plait_status status = plait_fir_overlap_create(&fir, input, created);
    plait_free(taps);
    return status;
}

/* The filter's taps on each side of the middle. */
static plait_status choose_reach(const plait_setting *low, double rate, int64_t *reach) {
    const int most = (PLAIT_MAX_TAPS - 1) / 2;
    double hertz = low->present ? low->number : fmin(USUAL_LOW_HERTZ, USUAL_LOW_CYCLES * rate);
    double wanted = ceil(REACH_CYCLES * rate / hertz);
    if (low->present && (wanted > most || hertz >= rate / 4))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "at this rate, low must be from %.2g to %s Hz",
                          1.05 * REACH_CYCLES * rate / most, plait_format_double(rate / 4).text);
    *reach = (int64_t)fmin(wanted, most);
    return PLAIT_OK;
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {.demand = find_demand,
                                             .prepare = prepare,
                                             .begin = begin,
                                             .plan = plan,
                                             .commit = commit,
                                             .run = run,
                                             .release = release};
    int64_t reach = 0;
    PLAIT_TRY(choose_reach(&settings[0], plait_fraction_to_double(input->rate), &reach));
    envelope *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(create_hilbert(reach, input, &self->hilbert));
    plait_operator *base = &self->base;
    base->before = self->hilbert->before;
    base->after = self->hilbert->after;
    base->grain = self->hilbert->grain;
    base->cost = self->hilbert->cost;
    base->output.growth = self->hilbert->output.growth;
    base->out_of_place = base->takes_narrow = base->per_channel = true;
    base->needs_units = base->alters = true;
    return PLAIT_OK;
}

static const plait_stage_parameter low = {
    .name = "low",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "the lowest frequency in the signal, in Hz; by default rate/5000, and at most 1"};

const plait_stage_row plait_envelope_stage = {
    .stage = {.name = "envelope",
              .help = "Hilbert envelope: the magnitude of the analytic signal",
              .example = "envelope:low=100",
              .arithmetic = 1},
    .create = create,
    .parameters = {&low},
};
