#include "report/data/data.h"

#include <plait/quality.h>

#include "base/error.h"
#include "base/median.h"
#include "base/memory.h"
#include "recording/recording.h"
#include "report/draw/html.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    INSPECTOR_BYTES = 4 << 20,
    INSPECTOR_BYTES_PER_ROW = 64 << 10,
    LEAST_COMPARED = 3,
    PROBE_CHANNELS = 32, /* from this many channels, at this rate, neighbours should be similar */
    PROBE_RATE = 2400,
    FAINT = 20, /* otherwise, a channel is dead at this factor below the median RMS */
    LOUD = 5    /* and noisy at this factor above it */
};

typedef struct classifier {
    plait_health_check *health;
    const plait_rows *rows;
    int *row_of; /* for each channel of the queried plan: its row, or -1 */
    int *chosen;
    double *scratch;
    double median_power, median_rms; /* medians over the current stage's channels */
    int64_t memory;
} classifier;

/* Finds the median high-frequency power and RMS over one stage's channels, whose quality items
 * start at `first`. */
static plait_status find_medians(classifier *self, plait_plan *plan, size_t first, int stage) {
    double *sizes = self->scratch + PLAIT_MAX_CHANNELS;
    int64_t count = 0;
    for (size_t i = first;; i++) {
        const plait_quality *each = NULL;
        PLAIT_TRY(plait_plan_get_quality(plan, i, &each));
        if (!each || each->stage != stage)
            break;
        if (each->rms > 0) {
            sizes[count] = each->rms;
            self->scratch[count++] = each->noise;
        }
    }
    self->median_power = plait_median(self->scratch, count);
    self->median_rms = plait_median(sizes, count);
    return PLAIT_OK;
}

/* Writes the sentence that says why a channel was labelled bad, choosing the first reason that its
 * measurements support. `rate` is that of the unfiltered signal. */
static void explain(const classifier *self, const plait_quality *found, double rate,
                    plait_verdict *verdict) {
    char *reason = verdict->reason;
    size_t room = sizeof verdict->reason;
    if (isnan(found->rms))
        snprintf(reason, room, "The pipeline says so.");
    else if (found->label == PLAIT_LABEL_OUTSIDE)
        snprintf(reason, room,
                 "From here to the top of the shank, channels carry little of the signal that the "
                 "others share.");
    else if (found->rms == 0)
        snprintf(reason, room, "It is flat.");
    else if (found->label == PLAIT_LABEL_NOISY && found->noise > 2 * self->median_power)
        snprintf(reason, room, "Above %s Hz it has %s times the power of the median channel.",
                 plait_display_number(round(0.4 * rate), 3).text,
                 plait_display_number(found->noise / self->median_power, 2).text);
    else if (found->rms > LOUD * self->median_rms || found->rms * FAINT < self->median_rms)
        snprintf(reason, room, "Its standard deviation is %s times the median channel's.",
                 plait_display_number(found->rms / self->median_rms, 2).text);
    else
        snprintf(reason, room,
                 "It carries %s%% of the signal that the channels share, and its neighbours %s%%.",
                 plait_display_number(round(100 * found->similarity), 3).text,
                 plait_display_number(round(100 * found->trend), 3).text);
}

/* Records a bad_channels stage's finding in its channel's row. The first label stands, but a later
 * stage can still mark the row as interpolated. `missed` is set if the pipeline's own stage had
 * already been consulted. */
static void take_verdict(const classifier *self, const plait_plan *plan, plait_quality found) {
    const plait_entry *entry = &plan->pipeline->entries[found.stage];
    const char *action = entry->row->parameters[0]->choices[(int)entry->settings[0].number];
    int row = self->row_of[found.index];
    if (row < 0 || found.label == PLAIT_LABEL_GOOD)
        return;
    plait_verdict *verdict = &self->health->verdicts[row];
    if (strcmp(action, "interpolate") == 0 && found.label != PLAIT_LABEL_OUTSIDE)
        verdict->action = "interpolated";
    if (verdict->label)
        return;
    verdict->label = plait_label_name(found.label);
    const plait_signal *met = plait_chain_signal(&plan->chain, found.stage);
    explain(self, &found, plait_fraction_to_double(plait_signal_unfiltered(met)->rate), verdict);
    verdict->missed = self->health->staged;
}

/* Copies the labels of the plan's bad_channels stages into the verdicts. `*count` gets the number
 * of channels that they examined. */
static plait_status collect_labels(classifier *self, plait_plan *plan, size_t *count) {
    const plait_quality *each = NULL;
    for (int stage = -1;; ++*count) {
        PLAIT_TRY(plait_plan_get_quality(plan, *count, &each));
        if (!each)
            return PLAIT_OK;
        if (each->stage != stage)
            PLAIT_TRY(find_medians(self, plan, *count, stage = each->stage));
        take_verdict(self, plan, *each);
    }
}

plait_plan_options plait_inspector_options(const plait_plan *plan, int64_t memory) {
    plait_plan_options options = plan->options;
    options.dtype = PLAIT_FLOAT32;
    if (options.memory > 0) /* the reader is shared with the plan, whose limit already covers it */
        options.memory = memory + plait_recording_traits(plan->input).cache_bytes;
    options.observer.warning = NULL; /* the page reports the findings instead */
    return options;
}

/* Labels the `count` chosen input channels by running a bad_channels stage of the report's own.
 * Unless they are checked as a probe, extreme thresholds disable the tests of similarity between
 * neighbours. */
static plait_status inspect(classifier *self, const plait_plan *plan, int count) {
    const char *stage = self->health->method == PLAIT_CHECKED_AS_PROBE
                            ? "bad_channels:keep"
                            : "bad_channels:keep,dead=1e30,noisy=1e30,outside=0";
    plait_plan_options options = plait_inspector_options(plan, self->memory);
    plait_recording *view = NULL;
    plait_pipeline *pipeline = NULL;
    plait_plan *inspector = NULL;
    plait_status status = plait_recording_remap(plan->input, self->chosen, count, &view);
    if (status == PLAIT_OK)
        status = plait_pipeline_create(&pipeline);
    if (status == PLAIT_OK)
        status = plait_pipeline_add(pipeline, stage);
    if (status == PLAIT_OK)
        status = plait_plan_create(pipeline, view, &options, &inspector);
    if (status == PLAIT_OK)
        status = collect_labels(self, inspector, &(size_t){0});
    plait_plan_release(inspector);
    plait_pipeline_release(pipeline);
    plait_recording_release(view);
    return status;
}

/* The stage may refuse a sample that the windows missed, or a recording that does not suit it. */
static plait_status inspect_if_possible(classifier *self, const plait_plan *plan,
                                        const plait_side *before) {
    int count = 0;
    for (int i = 0; i < plait_description_channels(plan->chain.input.description); i++) {
        int row = self->row_of[i];
        if (row < 0 || before->non_finite[row] > 0 ||
            !plait_channel_is_spatial(self->rows->items[row].channel))
            continue;
        self->chosen[count] = i;
        self->row_of[count++] = row;
    }
    self->health->method = count >= PROBE_CHANNELS && before->rate >= PROBE_RATE
                               ? PLAIT_CHECKED_AS_PROBE
                               : PLAIT_CHECKED_BY_SIZE;
    plait_status status =
        count < LEAST_COMPARED ? PLAIT_ERROR_ARGUMENT : inspect(self, plan, count);
    if (status != PLAIT_ERROR_DATA && status != PLAIT_ERROR_ARGUMENT)
        return status;
    self->health->method = PLAIT_CHECKED_BY_WINDOWS;
    return PLAIT_OK;
}

/* Labels as noisy or dead each unlabelled row whose standard deviation is far above or below the
 * median row's. Flat rows are ignored, and at least LEAST_COMPARED others are needed. */
static void compare_sizes(const classifier *self, const plait_side *before) {
    int64_t count = 0;
    for (int row = 0; row < self->rows->count; row++)
        if (before->noise[row] > 0)
            self->scratch[count++] = before->noise[row];
    double usual = plait_median(self->scratch, count);
    for (int row = 0; count >= LEAST_COMPARED && row < self->rows->count; row++) {
        plait_verdict *verdict = &self->health->verdicts[row];
        double ratio = before->noise[row] / usual;
        if (verdict->label || !(ratio > LOUD || (ratio > 0 && ratio * FAINT < 1)))
            continue;
        verdict->label = plait_label_name(ratio > 1 ? PLAIT_LABEL_NOISY : PLAIT_LABEL_DEAD);
        verdict->missed = self->health->staged;
        snprintf(verdict->reason, sizeof verdict->reason,
                 "Its standard deviation is %s times the median channel's.",
                 plait_display_number(ratio, 2).text);
    }
}

/* Completes a row's verdict; `broken` counts its non-finite samples. "non-finite" and "unused"
 * override an earlier label, whereas a flat row is called dead only if it has none. */
static void add_window_findings(plait_verdict *verdict, const plait_row *row, double noise,
                                double broken) {
    if (broken > 0) {
        verdict->label = "non-finite";
        snprintf(verdict->reason, sizeof verdict->reason,
                 "The windows have %s sample%s of NaN or infinity.",
                 plait_display_count((int64_t)broken).text, plait_display_plural((int64_t)broken));
    } else if (!row->channel->used) {
        *verdict = (plait_verdict){.label = "unused",
                                   .reason = "It is a reference or unconnected site, or is "
                                             "marked bad, and feeds no other channel."};
    } else if (noise == 0 && !verdict->label && row->channel->kind != PLAIT_CHANNEL_DIGITAL) {
        *verdict = (plait_verdict){.label = "dead", .reason = "It is flat in most of the windows."};
    }
    if (row->after < 0)
        verdict->action = "removed";
}

/* Labels the rows from three sources, in order: the pipeline's own bad_channels stages (if `work`),
 * the report's inspection of the input, and the sampled windows. */
static plait_status classify_all(classifier *self, plait_plan *plan, bool work,
                                 const plait_side *before) {
    for (int i = 0; i < PLAIT_MAX_CHANNELS; i++)
        self->row_of[i] = -1;
    for (int row = 0; row < self->rows->count; row++)
        self->row_of[self->rows->items[row].before] = row;
    size_t judged = 0;
    if (work)
        PLAIT_TRY(collect_labels(self, plan, &judged));
    self->health->staged = judged > 0;
    PLAIT_TRY(inspect_if_possible(self, plan, before));
    if (self->health->method == PLAIT_CHECKED_BY_SIZE)
        compare_sizes(self, before);
    for (int row = 0; row < self->rows->count; row++)
        add_window_findings(&self->health->verdicts[row], &self->rows->items[row],
                            before->noise[row], before->non_finite[row]);
    return PLAIT_OK;
}

int64_t plait_health_count_bytes(const plait_rows *rows) {
    return INSPECTOR_BYTES + (int64_t)rows->count * INSPECTOR_BYTES_PER_ROW;
}

plait_status plait_health_classify(plait_health_check *health, plait_plan *plan, bool work,
                                   const plait_rows *rows, const plait_side *before,
                                   int64_t memory) {
    health->verdicts = plait_allocate((size_t)rows->count, sizeof *health->verdicts);
    classifier self = {.health = health,
                       .rows = rows,
                       .row_of = plait_allocate(PLAIT_MAX_CHANNELS, sizeof(int)),
                       .chosen = plait_allocate((size_t)rows->count, sizeof(int)),
                       .scratch = plait_allocate(PLAIT_MAX_CHANNELS, 2 * sizeof(double)),
                       .memory = memory};
    plait_status status = health->verdicts && self.row_of && self.chosen && self.scratch
                              ? classify_all(&self, plan, work, before)
                              : PLAIT_ERROR_MEMORY;
    plait_free(self.row_of);
    plait_free(self.chosen);
    plait_free(self.scratch);
    return status;
}
