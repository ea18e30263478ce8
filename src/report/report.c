#include <plait/report.h>

#include "base/integer.h"
#include "base/options.h"
#include "base/path.h"
#include "base/standard.h"
#include "formats/output.h"
#include "pipeline/write/write.h"
#include "recording/observer.h"
#include "report/draw/image.h"
#include "report/page/page.h"

/* Collects the statistics of one output while it is written. */
typedef struct tap {
    plait_plan *plan;
    plait_range range;
    const int64_t *skipped; /* frames that a resumed run does not pass to the tap */
    int64_t seen;
    plait_output_stats stats;
    plait_edits edits;
} tap;

typedef struct reporter {
    plait_plan *const *plans;
    int count;
    plait_range input;
    plait_report_options options;
    plait_output output; /* the page's file; it has no draft for standard output */
    plait_writing writing;
    tap taps[PLAIT_MAX_OUTPUTS];
    plait_survey survey; /* of the input, as a run reads it */
    plait_text page;
} reporter;

static plait_status check_plans(const reporter *self) {
    if (!self->plans || self->count < 1 || self->count > PLAIT_MAX_OUTPUTS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "give 1 to %d plans", PLAIT_MAX_OUTPUTS);
    for (int i = 0; i < self->count; i++) {
        plait_range output = {0};
        PLAIT_TRY(plait_plan_map_range(self->plans[i], self->input, &output));
        if (self->plans[i]->input != self->plans[0]->input)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "the plans of a report need the same recording");
        if (self->plans[i]->pipe)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "a report samples the whole recording, which a pipe does not give at "
                              "once: read a file");
        if (output.start == output.stop)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the range has no sample to report on");
    }
    return PLAIT_OK;
}

static plait_status check_memory(const reporter *self) {
    plait_status status = PLAIT_OK;
    for (int i = 0; i < self->count && status == PLAIT_OK; i++) {
        plait_report_data data = {.plan = self->plans[i], .range = self->input};
        status = plait_report_data_prepare(&data);
        plait_report_data_release(&data);
    }
    return status;
}

static plait_status claim(reporter *self, const char *path) {
    if (!plait_path_is_standard(path) && !plait_ends_with_ignoring_case(path, ".html") &&
        !plait_ends_with_ignoring_case(path, ".htm"))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot write '%s': a report's name ends in .html",
                          path);
    for (int i = 0; self->options.outputs && i < self->count; i++)
        if (self->options.outputs[i])
            PLAIT_TRY(plait_output_check_paths_apart(self->options.outputs[i], path));
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(plait_pipeline_protect(self->plans[i]->pipeline, path));
    self->output.options =
        *PLAIT_WRITER_OPTIONS(.force = self->options.force, .source = self->plans[0]->input);
    return plait_output_claim_alone(&self->output, path);
}

static plait_status collect_stats(void *context, const void *frames, int64_t count) {
    tap *self = context;
    if (!self->stats.output) /* the sample type is not final until the first frames arrive */
        PLAIT_TRY(plait_output_stats_start(&self->stats, self->plan->output,
                                           plait_range_length(self->range)));
    plait_output_stats_add(&self->stats, *self->skipped + self->seen, frames, count);
    self->seen += count;
    return PLAIT_OK;
}

/* Prepares the writing, with taps that collect each output's statistics and survey the input as it
 * runs. Finished outputs drop out of the jobs, so the remaining jobs are matched to their taps by
 * plan. */
static plait_status insert_taps(reporter *self) {
    PLAIT_TRY(plait_writing_for_plans(&self->writing, self->plans, self->options.outputs,
                                      self->count, self->input, self->options.writing));
    for (int i = 0; i < self->count; i++)
        self->taps[i] = (tap){.plan = self->plans[i],
                              .range = self->writing.jobs[i].range,
                              .skipped = &self->plans[i]->summary.resumed};
    PLAIT_TRY(plait_writing_skip_finished(&self->writing));
    for (int i = 0, left = 0; i < self->count && left < self->writing.count; i++) {
        if (self->writing.jobs[left].plan != self->plans[i])
            continue;
        plait_destination *destination = &self->writing.destinations[left++];
        destination->tap = collect_stats;
        destination->tap_context = &self->taps[i];
        destination->kept_edits = &self->taps[i].edits;
        self->taps[i].skipped = &destination->resumed;
    }
    self->writing.hashing_reader.second_tap = plait_survey_add;
    self->writing.hashing_reader.second_tap_context = &self->survey;
    return PLAIT_OK;
}

/* Recomputes the frames that an earlier run had written, since their statistics were not
 * saved. */
static plait_status complete_stats(tap *self) {
    static const int64_t none = 0;
    plait_range skipped = {self->range.start, self->range.start + *self->skipped};
    int64_t clipped = self->plan->summary.clipped;
    self->skipped = &none;
    self->seen = 0;
    if (skipped.start < skipped.stop)
        PLAIT_TRY(plait_plan_run(
            self->plan, skipped,
            (plait_job){.sink = collect_stats, .context = self, .edits = &self->edits}));
    self->stats.clipped = clipped;
    return PLAIT_OK;
}

static plait_status restart_survey(reporter *self) {
    plait_survey_release(&self->survey);
    return plait_survey_start(&self->survey, plait_recording_describe(self->plans[0]->input),
                              self->input);
}

/* Reads the input again if a resumed run skipped some of it. */
static plait_status complete_survey(reporter *self) {
    const plait_plan *plan = self->plans[0];
    if (self->survey.frames == plait_range_length(self->input))
        return PLAIT_OK;
    PLAIT_TRY(restart_survey(self));
    return plait_survey_read(&self->survey, plan->input, self->input, plan->options.observer);
}

/* Measures one plan and adds its article to the page, first making up any statistics that a resumed
 * run skipped. Measuring runs the plan again, so its summary is saved and restored. */
static plait_status add_article(reporter *self, int index) {
    plait_plan *plan = self->plans[index];
    plait_summary summary = plan->summary;
    plait_report_data data = {.plan = plan,
                              .range = self->input,
                              .survey = &self->survey,
                              .edits = &self->taps[index].edits};
    plait_status status = self->options.outputs ? complete_survey(self) : restart_survey(self);
    if (status == PLAIT_OK && self->options.outputs) {
        data.path = self->options.outputs[index];
        data.stats = &self->taps[index].stats;
        status = complete_stats(&self->taps[index]);
    }
    if (status == PLAIT_OK)
        status = plait_report_data_make(&data);
    plan->summary = summary;
    if (status == PLAIT_OK)
        plait_page_add(&self->page, &data, self->options.title);
    plait_report_data_release(&data);
    return status;
}

static plait_status write_page(reporter *self) {
    plait_page_begin(&self->page, self->plans[0]->input, self->options.title);
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(add_article(self, i));
    plait_page_end(&self->page);
    PLAIT_TRY(plait_output_append(&self->output, &self->page));
    return plait_outputs_publish((plait_output *[]){&self->output}, 1);
}

/* Writes the outputs, if any, and then the page. The page's path is claimed first, so that a
 * refusal comes before the run. If all outputs were already finished, an existing page is kept
 * unless forced. */
static plait_status report(reporter *self, const char *path) {
    PLAIT_TRY(plait_png_check());
    PLAIT_TRY(check_plans(self));
    PLAIT_TRY(check_memory(self));
    PLAIT_TRY(restart_survey(self));
    plait_status status = self->options.outputs ? insert_taps(self) : PLAIT_OK;
    bool keeps_page = status == PLAIT_OK && self->options.outputs && self->writing.count == 0 &&
                      !self->options.force && !plait_path_is_standard(path) &&
                      plait_path_exists(path);
    if (status == PLAIT_OK && !keeps_page)
        status = claim(self, path);
    PLAIT_TRY(self->options.outputs ? plait_writing_complete(&self->writing, status) : status);
    if (keeps_page) {
        plait_observer_warn(self->plans[0]->log.next,
                            "'%s' has no record to compare, and is left as it is", path);
        return PLAIT_OK;
    }
    plait_run_mode entered = plait_run_mode_enter(&self->plans[0]->options);
    status = write_page(self);
    plait_run_mode_leave(&entered);
    if (status != PLAIT_OK && self->options.outputs)
        return plait_fail(status, "the run is complete, but its report is not: %s",
                          plait_last_error());
    return status;
}

plait_status plait_plans_report(plait_plan *const *plans, int count, plait_range input,
                                const char *path, const plait_report_options *options) {
    if (!path)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plans_report was given NULL");
    reporter self = {.plans = plans, .count = count, .input = input};
    PLAIT_TRY(plait_options_read(&self.options, sizeof self.options, options));
    plait_status status = report(&self, path);
    for (size_t i = 0; i < PLAIT_COUNT(self.taps); i++) {
        plait_output_stats_release(&self.taps[i].stats);
        plait_edits_release(&self.taps[i].edits);
    }
    plait_survey_release(&self.survey);
    plait_text_release(&self.page);
    plait_output_release(&self.output);
    return status;
}
