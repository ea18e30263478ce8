#include "dsp/iir/tune.h"

#include <plait/tuner.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/iir/filter.h"
#include "dsp/iir/sweep.plk.h"
#include "dsp/iir/trial.h"
#include "dsp/routine.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_CANDIDATES = 4,
    SCRATCH_VALUES = 4 << 20
};

/* Of the scratch noise, which lies between -1 and 1. */
#define TOLERANCE 1e-4F

typedef struct contest {
    bool causal;
    plait_signal signal;
    size_t count;
    plait_cascade cascades[MOST_CANDIDATES];
    plait_operator *filters[MOST_CANDIDATES];
    plait_buffer *noise, *work;
    float *expected, *got;
} contest;

static int64_t scratch_values(const contest *self) {
    return self->signal.frames * self->signal.columns.pitch;
}

static plait_status prepare(void *context, plait_stream *stream) {
    contest *self = context;
    int64_t count = scratch_values(self), frames = self->signal.frames;
    self->expected = plait_allocate((size_t)count, sizeof(float));
    self->got = plait_allocate((size_t)count, sizeof(float));
    if (!self->expected || !self->got)
        return PLAIT_ERROR_MEMORY;
    uint64_t seed = 1;
    for (int64_t i = 0; i < count; i++)
        self->got[i] = plait_trial_noise(&seed);
    PLAIT_TRY(plait_upload(stream, PLAIT_FLOAT32, self->got, count, &self->noise));
    PLAIT_TRY(plait_upload(stream, PLAIT_FLOAT32, self->got, count, &self->work));
    for (size_t i = 0; i < self->count; i++) {
        plait_operator **made = &self->filters[i];
        PLAIT_TRY(plait_filter_from_cascade(&self->cascades[i], self->causal, &self->signal, made));
        PLAIT_TRY((*made)->type->prepare(*made, stream,
                                         (plait_demand){.chunk = frames, .frames = frames}));
    }
    return PLAIT_OK;
}

static plait_status run(void *context, plait_stream *stream, size_t candidate) {
    const contest *self = context;
    plait_operator *filter = self->filters[candidate];
    plait_frames frames = {
        self->work, 0, {0, self->signal.frames}, .columns = self->signal.columns};
    PLAIT_TRY(
        plait_stream_copy(stream, plait_buffer_span(self->work), plait_buffer_span(self->noise)));
    filter->length = self->signal.frames;
    PLAIT_TRY(filter->type->begin(filter, stream));
    plait_step step = filter->type->plan(filter, frames.range);
    return filter->type->run(filter, stream, &step, &frames);
}

static plait_status check(void *context, plait_stream *stream, size_t candidate, bool *right) {
    contest *self = context;
    float *values = candidate == 0 ? self->expected : self->got;
    PLAIT_TRY(plait_stream_read(stream, values, plait_buffer_span(self->work)));
    *right = true;
    for (int64_t i = 0; i < scratch_values(self); i++)
        *right &= fabsf(values[i] - self->expected[i]) < TOLERANCE;
    return PLAIT_OK;
}

static void finish(void *context) {
    contest *self = context;
    for (size_t i = 0; i < self->count; i++)
        plait_operator_release(self->filters[i]);
    plait_buffer_release(self->noise);
    plait_buffer_release(self->work);
    plait_free(self->expected);
    plait_free(self->got);
}

plait_status plait_cascade_tune(plait_cascade *cascade, bool causal, plait_columns columns,
                                plait_device *device) {
    int block = cascade->block;
    const int blocks[MOST_CANDIDATES] = {block, block / 2, 2 * block, 4 * block};
    int64_t frames = plait_max(SCRATCH_VALUES / columns.pitch, block);
    contest self = {.causal = causal, .signal = {.frames = frames, .columns = columns}};
    char names[MOST_CANDIDATES][16];
    plait_candidate candidates[MOST_CANDIDATES];
    for (int i = 0; i < MOST_CANDIDATES; i++) {
        self.cascades[self.count] = *cascade;
        if (blocks[i] > frames || !plait_cascade_set_block(&self.cascades[self.count], blocks[i]))
            continue;
        snprintf(names[i], sizeof names[i], "%d", blocks[i]);
        candidates[self.count++] = (plait_candidate){names[i], .changes_bytes = i > 0};
    }
    size_t winner = 0;
    PLAIT_TRY(plait_tune(device,
                         PLAIT_TUNING(.operation = causal ? "causal filter" : "zero-phase filter",
                                      .source = sweep_source,
                                      .sizes = {columns.width, cascade->count, cascade->reach},
                                      .candidates = candidates, .candidate_count = self.count,
                                      .prepare = prepare, .run = run, .check = check,
                                      .finish = finish, .context = &self),
                         &winner));
    *cascade = self.cascades[winner];
    return PLAIT_OK;
}
