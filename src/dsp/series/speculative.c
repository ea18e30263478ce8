#include "dsp/series/sosfilt.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <math.h>

/* The largest pole radius to speculate on. Slower filters seldom converge within
 * CONVERGENCE_FRAMES. */
#define LARGEST_RADIUS (1 - 1.0 / 128)

enum {
    FEWEST_SLICES = 4 /* with fewer, the second iteration and the copy cost more than is gained */
};

/* In frames. */
enum {
    COMPARE_FRAMES = 2048, /* from one comparison of the states to the next */
    SHORTEST_SLICE = 16384,
    LONGEST_SLICE = 100000,    /* not a power of two, at which the slices would share cache sets */
    CONVERGENCE_FRAMES = 65536 /* allowed for the slices to forget their initial state */
};

typedef struct speculation {
    const plait_sosfilt_job *whole;
    int64_t slices, length;
    int64_t values; /* doubles in the states of all the slices */
    double *states;
    double *saved_states; /* the states after every COMPARE_FRAMES of the latest iteration */
    double *copy;         /* a copy of the input, if the output overwrites it */
} speculation;

/* A view of the slices from `first` on, as a series with a new first axis. */
static plait_series view_slices(const speculation *self, const plait_series *series,
                                int64_t first) {
    const plait_sosfilt_job *whole = self->whole;
    int64_t stride = plait_series_stride(series);
    int64_t step = whole->backward ? -self->length : self->length;
    int64_t start = (whole->backward ? whole->stop + step : whole->start) + first * step;
    plait_series slices = {(char *)series->data + start * stride,
                           series->dtype,
                           PLAIT_SHAPE(self->slices - first),
                           {step * stride}};
    for (int axis = 0; axis < series->shape.rank; axis++, slices.shape.rank++) {
        slices.shape.extents[axis + 1] = series->shape.extents[axis];
        slices.strides[axis + 1] = series->strides[axis];
    }
    slices.shape.extents[series->shape.rank] = self->length;
    return slices;
}

static plait_series view_copy(const speculation *self, int64_t first) {
    int64_t channels = self->whole->call->channels;
    return plait_series_of(self->copy + first * channels * self->length,
                           (self->slices - first) * channels, self->length);
}

/* Runs the first `count` sections over some frames of every slice. With none, it copies them. */
static plait_status run_slices(const speculation *self, plait_series output, plait_series input,
                               int count, plait_range frames) {
    plait_series_call call = *self->whole->call;
    call.channels = plait_shape_count(output.shape) / self->length;
    plait_sosfilt_job job = {.call = &call,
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
    return plait_stream_for_each(call.stream, job.vectors,
                                 PLAIT_VECTOR_PICK(plait_sosfilt_run, call.isa), &job);
}

static plait_status copy_slices(const speculation *self, plait_series to, plait_series from) {
    return run_slices(self, to, from, 0, (plait_range){0, self->length});
}

/* Copies the states of all channels from one slice to another. */
static void copy_states(const speculation *self, double *to, int64_t to_slice, const double *from,
                        int64_t from_slice) {
    const plait_sosfilt_job *whole = self->whole;
    int64_t channels = whole->call->channels;
    for (int64_t channel = 0; channel < channels; channel++)
        for (int64_t i = 0; i < 2 * (int64_t)whole->count; i++)
            to[plait_sosfilt_state(whole, to_slice * channels + channel, i)] =
                from[plait_sosfilt_state(whole, from_slice * channels + channel, i)];
}

static const double *final_states(const speculation *self) {
    return self->saved_states + (self->length - 1) / COMPARE_FRAMES * self->values;
}

/* Filters every slice once. It stops early, and sets `converged`, when all the states equal those
 * that the previous iteration saved at the same frame. */
static plait_status run_iteration(const speculation *self, bool first, bool *converged) {
    const plait_sosfilt_job *whole = self->whole;
    plait_series output = view_slices(self, whole->output, 0);
    plait_series input = self->copy ? view_copy(self, 0) : view_slices(self, whole->input, 0);
    size_t bytes = (size_t)self->values * sizeof(double);
    memset(self->states, 0, bytes);
    copy_states(self, self->states, 0, whole->states, 0);
    for (int64_t slice = 1; slice < self->slices && !first; slice++)
        copy_states(self, self->states, slice, final_states(self), slice - 1);
    for (int64_t done = 0; done < self->length && !*converged; done += COMPARE_FRAMES) {
        int64_t frames = plait_min(COMPARE_FRAMES, self->length - done);
        int64_t start = whole->backward ? self->length - done - frames : done;
        PLAIT_TRY(
            run_slices(self, output, input, whole->count, (plait_range){start, start + frames}));
        double *saved = self->saved_states + done / COMPARE_FRAMES * self->values;
        *converged = !first && memcmp((const char *)saved, (const char *)self->states, bytes) == 0;
        memcpy(saved, self->states, bytes);
    }
    return PLAIT_OK;
}

/* Iterates until the slices converge or the limit is reached. The input of any slice that is still
 * inexact is restored. */
static plait_status iterate(const speculation *self, plait_speculation_result *result) {
    const plait_sosfilt_job *whole = self->whole;
    if (self->copy)
        PLAIT_TRY(copy_slices(self, view_copy(self, 0), view_slices(self, whole->input, 0)));
    int64_t iterations =
        plait_min(1 + plait_divide_up(CONVERGENCE_FRAMES, self->length), self->slices);
    bool converged = false;
    for (int64_t iteration = 0; iteration < iterations && !converged; iteration++)
        PLAIT_TRY(run_iteration(self, iteration == 0, &converged));
    int64_t exact = converged ? self->slices : iterations;
    copy_states(self, whole->states, 0, final_states(self), exact - 1);
    *result = (plait_speculation_result){.frames = exact * self->length, .failed = !converged};
    if (!self->copy || exact == self->slices)
        return PLAIT_OK;
    return copy_slices(self, view_slices(self, whole->input, exact), view_copy(self, exact));
}

static bool decays_quickly(const plait_sosfilt_job *job) {
    for (int64_t i = 0; i < job->count; i++) {
        const double *a = job->sections + i * PLAIT_SECTION_VALUES + 3;
        double discriminant = a[1] * a[1] - 4 * a[2];
        double radius = discriminant < 0 ? sqrt(a[2]) : (fabs(a[1]) + sqrt(discriminant)) / 2;
        if (radius > LARGEST_RADIUS)
            return false;
    }
    return true;
}

plait_status plait_sosfilt_speculate(const plait_sosfilt_job *job,
                                     plait_speculation_result *result) {
    const plait_series_call *call = job->call;
    int64_t frames = job->stop - job->start, lanes = (int64_t)call->lanes * call->threads;
    speculation self = {
        .whole = job,
        .slices = plait_min(lanes / plait_max(call->channels, 1), frames / SHORTEST_SLICE)};
    *result = (plait_speculation_result){0};
    if (self.slices < FEWEST_SLICES || !decays_quickly(job) || call->channels == 0 ||
        call->input.shape.rank == PLAIT_MAX_RANK)
        return PLAIT_OK;
    self.length = frames / self.slices / plait_divide_up(frames / self.slices, LONGEST_SLICE);
    self.values = plait_round_up(self.slices * call->channels, call->lanes) * 2 * job->count;
    int64_t kept = (1 + plait_divide_up(self.length, COMPARE_FRAMES)) * self.values;
    int64_t copied = job->output == job->input ? self.slices * call->channels * self.length : 0;
    self.states = plait_allocate_aligned((size_t)(kept + copied) * sizeof(double));
    if (!self.states)
        return PLAIT_ERROR_MEMORY;
    self.saved_states = self.states + self.values;
    self.copy = copied > 0 ? self.states + kept : NULL;
    plait_status status = iterate(&self, result);
    plait_free(self.states);
    return status;
}
