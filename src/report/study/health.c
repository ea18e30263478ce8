#include "report/study/health.h"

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
    PROBE_CHANNELS = 32, /* with as many, at this rate, neighbours are taken to be alike */
    PROBE_RATE = 2400,
    FAINT = 20, /* elsewhere, times below the median channel's deviation */
    LOUD = 5    /* and above it */
};

typedef struct judge {
    plait_health_check *health;
    const plait_rows *rows;
    int *row_of; /* for each channel of the plan that is asked, its row or -1 */
    int *chosen;
    double *scratch;
    double usual_power, usual_rms; /* at high frequencies and in all, by the stage in hand */
    int64_t memory;
} judge;

/* Over the channels that one stage met, from the item at `first` on. */
static plait_status find_usual(judge *self, plait_plan *plan, size_t first, int stage) {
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
    self->usual_power = plait_median(self->scratch, count);
    self->usual_rms = plait_median(sizes, count);
    return PLAIT_OK;
}

static void explain(const judge *self, const plait_quality *found, double rate,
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
    else if (found->label == PLAIT_LABEL_NOISY && found->noise > 2 * self->usual_power)
        snprintf(reason, room, "Above %s Hz it has %s times the power of the median channel.",
                 plait_say_number(round(0.4 * rate), 3).text,
                 plait_say_number(found->noise / self->usual_power, 2).text);
    else if (found->rms > LOUD * self->usual_rms || found->rms * FAINT < self->usual_rms)
        snprintf(reason, room, "Its standard deviation is %s times the median channel's.",
                 plait_say_number(found->rms / self->usual_rms, 2).text);
    else
        snprintf(reason, room,
                 "It carries %s%% of the signal that the channels share, and its neighbours %s%%.",
                 plait_say_number(round(100 * found->similarity), 3).text,
                 plait_say_number(round(100 * found->trend), 3).text);
}

static void take_verdict(const judge *self, const plait_plan *plan, plait_quality found) {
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

/* `*count` gets the number of channels that were judged. */
static plait_status ask(judge *self, plait_plan *plan, size_t *count) {
    const plait_quality *each = NULL;
    for (int stage = -1;; ++*count) {
        PLAIT_TRY(plait_plan_get_quality(plan, *count, &each));
        if (!each)
            return PLAIT_OK;
        if (each->stage != stage)
            PLAIT_TRY(find_usual(self, plan, *count, stage = each->stage));
        take_verdict(self, plan, *each);
    }
}

static plait_status inspect(judge *self, const plait_plan *plan, int count) {
    const char *stage = self->health->method == PLAIT_JUDGED_AS_PROBE
                            ? "bad_channels:keep"
                            : "bad_channels:keep,dead=1e30,noisy=1e30,outside=0";
    plait_plan_options options = plan->options;
    options.dtype = PLAIT_FLOAT32;
    if (options.memory > 0) /* the reader is the plan's, and is paid for */
        options.memory = self->memory + plait_recording_traits(plan->input).cache_bytes;
    options.observer.warning = NULL; /* the page says it */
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
        status = ask(self, inspector, &(size_t){0});
    plait_plan_release(inspector);
    plait_pipeline_release(pipeline);
    plait_recording_release(view);
    return status;
}

/* The stage may refuse a sample that the windows missed, or a recording that does not suit it. */
static plait_status inspect_if_possible(judge *self, const plait_plan *plan,
                                        const plait_side *before) {
    int count = 0;
    for (int i = 0; i < plait_description_channels(plan->chain.input.description); i++) {
        int row = self->row_of[i];
        if (row < 0 || before->broken[row] > 0 ||
            !plait_channel_is_spatial(self->rows->items[row].channel))
            continue;
        self->chosen[count] = i;
        self->row_of[count++] = row;
    }
    self->health->method = count >= PROBE_CHANNELS && before->rate >= PROBE_RATE
                               ? PLAIT_JUDGED_AS_PROBE
                               : PLAIT_JUDGED_BY_SIZE;
    plait_status status =
        count < LEAST_COMPARED ? PLAIT_ERROR_ARGUMENT : inspect(self, plan, count);
    if (status != PLAIT_ERROR_DATA && status != PLAIT_ERROR_ARGUMENT)
        return status;
    self->health->method = PLAIT_JUDGED_BY_WINDOWS;
    return PLAIT_OK;
}

static void compare_sizes(const judge *self, const plait_side *before) {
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
                 plait_say_number(ratio, 2).text);
    }
}

static void add_the_obvious(plait_verdict *verdict, const plait_row *row, double noise,
                            double broken) {
    if (broken > 0) {
        verdict->label = "non-finite";
        snprintf(verdict->reason, sizeof verdict->reason,
                 "The windows have %s sample%s of NaN or infinity.",
                 plait_say_count((int64_t)broken).text, plait_say_plural((int64_t)broken));
    } else if (!row->channel->used) {
        *verdict =
            (plait_verdict){"unused", .reason = "It is a reference or unconnected site, or is "
                                                "marked bad, and feeds no other channel."};
    } else if (noise == 0 && !verdict->label && row->channel->kind != PLAIT_CHANNEL_DIGITAL) {
        *verdict = (plait_verdict){"dead", .reason = "It is flat in most of the windows."};
    }
    if (row->after < 0)
        verdict->action = "removed";
}

static plait_status judge_all(judge *self, plait_plan *plan, bool work, const plait_side *before) {
    for (int i = 0; i < PLAIT_MAX_CHANNELS; i++)
        self->row_of[i] = -1;
    for (int row = 0; row < self->rows->count; row++)
        self->row_of[self->rows->items[row].before] = row;
    size_t judged = 0;
    if (work)
        PLAIT_TRY(ask(self, plan, &judged));
    self->health->staged = judged > 0;
    PLAIT_TRY(inspect_if_possible(self, plan, before));
    if (self->health->method == PLAIT_JUDGED_BY_SIZE)
        compare_sizes(self, before);
    for (int row = 0; row < self->rows->count; row++)
        add_the_obvious(&self->health->verdicts[row], &self->rows->items[row], before->noise[row],
                        before->broken[row]);
    return PLAIT_OK;
}

int64_t plait_health_count_bytes(const plait_rows *rows) {
    return INSPECTOR_BYTES + (int64_t)rows->count * INSPECTOR_BYTES_PER_ROW;
}

plait_status plait_health_judge(plait_health_check *health, plait_plan *plan, bool work,
                                const plait_rows *rows, const plait_side *before, int64_t memory) {
    health->verdicts = plait_allocate((size_t)rows->count, sizeof *health->verdicts);
    judge self = {health,
                  rows,
                  plait_allocate(PLAIT_MAX_CHANNELS, sizeof(int)),
                  plait_allocate((size_t)rows->count, sizeof(int)),
                  .scratch = plait_allocate(PLAIT_MAX_CHANNELS, 2 * sizeof(double)),
                  .memory = memory};
    plait_status status = health->verdicts && self.row_of && self.chosen && self.scratch
                              ? judge_all(&self, plan, work, before)
                              : PLAIT_ERROR_MEMORY;
    plait_free(self.row_of);
    plait_free(self.chosen);
    plait_free(self.scratch);
    return status;
}
