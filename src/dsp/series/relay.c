#include "dsp/series/relay.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <math.h>

/* Of a pole. Slower ones seldom forget within PATIENCE. */
#define LARGEST_RADIUS (1 - 1.0 / 128)

enum {
    FEWEST_LEGS = 4 /* that gain more than the second lap and the copy cost */
};

/* In frames. */
enum {
    STAGE = 2048, /* from one comparison of the states to the next */
    SHORTEST_LEG = 16384,
    LONGEST_LEG = 100000, /* no power of two, at which the legs would share sets of the cache */
    PATIENCE = 65536      /* that the legs have to forget their start */
};

typedef struct relay {
    const plait_sosfilt_sweep *whole;
    int64_t legs, length;
    int64_t values; /* in the states of all the legs */
    double *states;
    double *marks; /* the states after each stage of the latest lap */
    double *copy;  /* of the input, if the output overwrites that */
} relay;

/* The legs from `first` on, along a new first axis. */
static plait_series view_legs(const relay *self, const plait_series *series, int64_t first) {
    const plait_sosfilt_sweep *whole = self->whole;
    int64_t stride = plait_series_stride(series);
    int64_t step = whole->backward ? -self->length : self->length;
    int64_t start = (whole->backward ? whole->stop + step : whole->start) + first * step;
    plait_series legs = {(char *)series->data + start * stride,
                         series->dtype,
                         PLAIT_SHAPE(self->legs - first),
                         {step * stride}};
    for (int axis = 0; axis < series->shape.rank; axis++, legs.shape.rank++) {
        legs.shape.extents[axis + 1] = series->shape.extents[axis];
        legs.strides[axis + 1] = series->strides[axis];
    }
    legs.shape.extents[series->shape.rank] = self->length;
    return legs;
}

static plait_series view_copy(const relay *self, int64_t first) {
    int64_t channels = self->whole->call->channels;
    return plait_series_of(self->copy + first * channels * self->length,
                           (self->legs - first) * channels, self->length);
}

/* Runs `count` of the sections on some frames of the legs. */
static plait_status run_legs(const relay *self, plait_series output, plait_series input, int count,
                             plait_range frames) {
    plait_series_call call = *self->whole->call;
    call.channels = plait_shape_count(output.shape) / self->length;
    plait_sosfilt_sweep sweep = {.call = &call,
                                 .sections = self->whole->sections,
                                 .count = count,
                                 .states = self->states,
                                 .vectors = plait_divide_up(call.channels, call.lanes),
                                 .group = 1,
                                 .output = &output,
                                 .input = &input,
                                 .start = frames.start,
                                 .stop = frames.stop,
                                 .backward = self->whole->backward};
    return plait_stream_for_each(call.stream, sweep.vectors,
                                 PLAIT_VECTOR_PICK(plait_sosfilt_run, call.isa), &sweep);
}

static plait_status copy_legs(const relay *self, plait_series to, plait_series from) {
    return run_legs(self, to, from, 0, (plait_range){0, self->length});
}

static void hand_over(const relay *self, double *to, int64_t to_leg, const double *from,
                      int64_t from_leg) {
    const plait_sosfilt_sweep *whole = self->whole;
    int64_t channels = whole->call->channels;
    for (int64_t channel = 0; channel < channels; channel++)
        for (int64_t i = 0; i < 2 * (int64_t)whole->count; i++)
            to[plait_sosfilt_state(whole, to_leg * channels + channel, i)] =
                from[plait_sosfilt_state(whole, from_leg * channels + channel, i)];
}

static const double *last_mark(const relay *self) {
    return self->marks + (self->length - 1) / STAGE * self->values;
}

/* It ends early once it has `met` the lap before. */
static plait_status run_lap(const relay *self, bool first, bool *met) {
    const plait_sosfilt_sweep *whole = self->whole;
    plait_series output = view_legs(self, whole->output, 0);
    plait_series input = self->copy ? view_copy(self, 0) : view_legs(self, whole->input, 0);
    size_t bytes = (size_t)self->values * sizeof(double);
    memset(self->states, 0, bytes);
    hand_over(self, self->states, 0, whole->states, 0);
    for (int64_t leg = 1; leg < self->legs && !first; leg++)
        hand_over(self, self->states, leg, last_mark(self), leg - 1);
    for (int64_t done = 0; done < self->length && !*met; done += STAGE) {
        int64_t frames = plait_min(STAGE, self->length - done);
        int64_t start = whole->backward ? self->length - done - frames : done;
        PLAIT_TRY(
            run_legs(self, output, input, whole->count, (plait_range){start, start + frames}));
        double *mark = self->marks + done / STAGE * self->values;
        *met = !first && memcmp((const char *)mark, (const char *)self->states, bytes) == 0;
        memcpy(mark, self->states, bytes);
    }
    return PLAIT_OK;
}

static plait_status run_laps(const relay *self, plait_relay_result *result) {
    const plait_sosfilt_sweep *whole = self->whole;
    if (self->copy)
        PLAIT_TRY(copy_legs(self, view_copy(self, 0), view_legs(self, whole->input, 0)));
    int64_t laps = plait_min(1 + plait_divide_up(PATIENCE, self->length), self->legs);
    bool met = false;
    for (int64_t lap = 0; lap < laps && !met; lap++)
        PLAIT_TRY(run_lap(self, lap == 0, &met));
    int64_t exact = met ? self->legs : laps;
    hand_over(self, whole->states, 0, last_mark(self), exact - 1);
    *result = (plait_relay_result){exact * self->length, .futile = !met};
    if (!self->copy || exact == self->legs)
        return PLAIT_OK;
    return copy_legs(self, view_legs(self, whole->input, exact), view_copy(self, exact));
}

static bool may_forget(const plait_sosfilt_sweep *sweep) {
    for (int64_t i = 0; i < sweep->count; i++) {
        const double *a = sweep->sections + i * PLAIT_SECTION_VALUES + 3;
        double discriminant = a[1] * a[1] - 4 * a[2];
        double radius = discriminant < 0 ? sqrt(a[2]) : (fabs(a[1]) + sqrt(discriminant)) / 2;
        if (radius > LARGEST_RADIUS)
            return false;
    }
    return true;
}

plait_status plait_relay_run(const plait_sosfilt_sweep *sweep, plait_relay_result *result) {
    const plait_series_call *call = sweep->call;
    int64_t frames = sweep->stop - sweep->start, lanes = (int64_t)call->lanes * call->threads;
    relay self = {sweep,
                  .legs = plait_min(lanes / plait_max(call->channels, 1), frames / SHORTEST_LEG)};
    *result = (plait_relay_result){0};
    if (self.legs < FEWEST_LEGS || !may_forget(sweep) || call->channels == 0 ||
        call->input.shape.rank == PLAIT_MAX_RANK)
        return PLAIT_OK;
    self.length = frames / self.legs / plait_divide_up(frames / self.legs, LONGEST_LEG);
    self.values = plait_round_up(self.legs * call->channels, call->lanes) * 2 * sweep->count;
    int64_t kept = (1 + plait_divide_up(self.length, STAGE)) * self.values;
    int64_t copied = sweep->output == sweep->input ? self.legs * call->channels * self.length : 0;
    self.states = plait_allocate_aligned((size_t)(kept + copied) * sizeof(double));
    if (!self.states)
        return PLAIT_ERROR_MEMORY;
    self.marks = self.states + self.values;
    self.copy = copied > 0 ? self.states + kept : NULL;
    plait_status status = run_laps(&self, result);
    plait_free(self.states);
    return status;
}
