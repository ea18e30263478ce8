/* Choosing the streams of a batch's input, and writing the outputs of each. */
#include "pipeline/batch/results.h"

#include <plait/mask.h>

#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "formats/spikeglx/spikeglx.h"
#include "pipeline/spec/pipeline.h"
#include "pipeline/write/finished.h"
#include "recording/recording.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    LFP_RATE = 2500,
    LEAST_WIDE_RATE = 10000, /* a stream that is slower than this has no LFP made from it */
    ALL_SHANKS = -1
};

/* An observer that forwards to the caller's, with the stream's name before each warning. */
typedef struct prefixing_observer {
    plait_observer next;
    const struct session *session;
    char latest[PLAIT_MESSAGE_BYTES]; /* the outputs of a stream often have the same warning */
} prefixing_observer;

/* One call of plait_batch_write. */
typedef struct session {
    plait_batch *batch;
    const char *input;
    plait_batch_options options;
    plait_open_options open;
    plait_plan_options plan;
    plait_write_options write;
    plait_catalog *catalog;
    plait_runs runs;
    const plait_run_stream *current; /* the stream that is being worked on */
    prefixing_observer opening, planning;
} session;

/* One file to write. */
typedef struct task {
    const plait_batch_output *output;
    int result; /* its index in the batch */
} task;

/* One stream, and the files that are made from it. */
typedef struct pass {
    session *session;
    const plait_run_stream *source;
    plait_recording *recording;
    plait_range range;
    plait_input_checksum checksum;
    plait_batch_output lfp;
    task *tasks;
    int task_count;
} pass;

/* The outputs that are written in one read. */
typedef struct group {
    plait_plan *plans[PLAIT_MAX_OUTPUTS];
    const char *paths[PLAIT_MAX_OUTPUTS];
    int results[PLAIT_MAX_OUTPUTS];
    int count;
} group;

static bool forward_progress(void *context, const plait_progress *progress) {
    return plait_observer_report(((const prefixing_observer *)context)->next, *progress) ==
           PLAIT_OK;
}

static void forward_warning(void *context, const char *message) {
    prefixing_observer *self = context;
    const plait_run_stream *source = self->session->current;
    const char *stream = plait_text_string(&source->stream);
    char line[sizeof self->latest];
    snprintf(line, sizeof line, "%s%s%s: %s", plait_text_string(&source->run), *stream ? " " : "",
             stream, message);
    if (strcmp(line, self->latest) != 0)
        plait_observer_warn(self->next, "%s", line);
    memcpy(self->latest, line, strlen(line) + 1);
}

static void wrap_observer(const session *whole, prefixing_observer *self,
                          plait_observer *observer) {
    *self = (prefixing_observer){.next = *observer, .session = whole};
    *observer = (plait_observer){forward_progress, forward_warning, self};
}

static bool is_on_shank(const plait_channel *channel, int shank) {
    return channel->kind == PLAIT_CHANNEL_SIGNAL && channel->shank == shank;
}

/* The lowest shank above `shank` that has an electrode, or ALL_SHANKS. */
static int find_next_shank(const plait_description *description, int shank) {
    int next = ALL_SHANKS;
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        if (channel->kind == PLAIT_CHANNEL_SIGNAL && channel->shank > shank &&
            (next == ALL_SHANKS || channel->shank < next))
            next = channel->shank;
    }
    return next;
}

/* Adds a result for one output of a stream and shank, and queues a task to write it only if the
 * result is still in the planned state. */
static plait_status add_task(pass *self, const plait_batch_output *output, const char *stream,
                             int shank) {
    plait_batch *batch = self->session->batch;
    task *tasks = plait_reallocate(self->tasks, (size_t)self->task_count + 1, sizeof *tasks);
    if (!tasks)
        return PLAIT_ERROR_MEMORY;
    self->tasks = tasks;
    PLAIT_TRY(plait_batch_add_result(batch,
                                     (plait_batch_subject){.input = self->session->input,
                                                           .source = self->source,
                                                           .stream = stream,
                                                           .shank = shank},
                                     output->pattern));
    if (batch->results[batch->count - 1].state == PLAIT_BATCH_PLANNED)
        tasks[self->task_count++] = (task){.output = output, .result = batch->count - 1};
    return PLAIT_OK;
}

/* Every shank's .meta names the same stream, and neo reads all the files of a folder together. */
static void warn_of_shared_folder(const pass *self, const char *pattern) {
    if (plait_spikeglx_has_meta(plait_recording_describe(self->recording)) &&
        plait_ends_with_ignoring_case(pattern, ".bin") && !strchr(strstr(pattern, "{shank}"), '/'))
        plait_observer_warn(self->session->plan.observer,
                            "SpikeInterface opens the shanks' .bin files only if each has a folder "
                            "of its own, as with sh{shank}/{run}.{stream}.bin");
}

static plait_status add_tasks(pass *self, const plait_batch_output *output, const char *stream) {
    if (!strstr(output->pattern, "{shank}"))
        return add_task(self, output, stream, ALL_SHANKS);
    const plait_description *description = plait_recording_describe(self->recording);
    int shank = find_next_shank(description, ALL_SHANKS);
    if (shank == ALL_SHANKS)
        return add_task(self, output, stream, 0);
    if (find_next_shank(description, shank) != ALL_SHANKS)
        warn_of_shared_folder(self, output->pattern);
    for (; shank != ALL_SHANKS; shank = find_next_shank(description, shank))
        PLAIT_TRY(add_task(self, output, stream, shank));
    return PLAIT_OK;
}

/* Puts a stage first that leaves out the electrodes of other shanks, if there are any. */
static plait_status select_shank(const plait_description *description, int shank,
                                 plait_pipeline *pipeline) {
    plait_text stage = {0};
    bool has_others = false;
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        if (channel->kind != PLAIT_CHANNEL_SIGNAL || is_on_shank(channel, shank))
            plait_text_format(&stage, "%s%d", stage.length ? "," : "select:", i);
        else
            has_others = true;
    }
    plait_status status = plait_text_status(&stage);
    if (status == PLAIT_OK && has_others)
        status = plait_pipeline_add(pipeline, stage.data);
    plait_text_release(&stage);
    if (status != PLAIT_OK || !has_others)
        return status;
    plait_entry selection = pipeline->entries[pipeline->count - 1];
    memmove(pipeline->entries + 1, pipeline->entries,
            (size_t)(pipeline->count - 1) * sizeof selection);
    pipeline->entries[0] = selection;
    return PLAIT_OK;
}

/* Each of several outputs gets an equal share of the memory, and so does the input. */
static int64_t share_memory(const pass *self) {
    int64_t count = plait_min(self->task_count, PLAIT_MAX_OUTPUTS);
    return plait_divide_up(self->session->plan.memory, count > 1 ? count + 1 : 1);
}

static plait_status make_plan(const pass *self, task wanted, plait_plan **plan) {
    int shank = self->session->batch->results[wanted.result].shank;
    plait_plan_options options = self->session->plan;
    options.dtype = options.dtype ? options.dtype : wanted.output->dtype;
    options.memory = share_memory(self);
    plait_pipeline *pipeline = NULL;
    plait_status status = plait_pipeline_copy(wanted.output->pipeline, &pipeline);
    if (status == PLAIT_OK && shank != ALL_SHANKS)
        status = select_shank(plait_recording_describe(self->recording), shank, pipeline);
    if (status == PLAIT_OK)
        status = plait_plan_create(pipeline, self->recording, &options, plan);
    plait_pipeline_release(pipeline);
    return status;
}

static void note_success(plait_batch_result *result, const plait_plan *plan,
                         plait_batch_state state) {
    result->state = state;
    result->channels = plan->output->channels;
    result->frames = plan->summary.frames + plan->summary.filled;
    result->duration = (double)result->frames / plait_fraction_to_double(plan->output->rate);
}

static plait_status check_finished(pass *self, plait_plan *plan, const char *path,
                                   bool *is_finished) {
    const plait_write_options *options = &self->session->write;
    if (options->force && !options->resume)
        return PLAIT_OK;
    plait_writing writing = {0};
    plait_status status = plait_writing_for_plans(&writing, &plan, &path, 1, self->range, options);
    if (status == PLAIT_OK)
        status = plait_writing_is_finished(&writing, 0, &self->checksum, is_finished);
    plait_writing_release(&writing);
    return status;
}

/* No folder is made within the input's, just as no file is. */
static plait_status make_folders(const pass *self, const char *path) {
    char *folder = plait_copy_string(path);
    if (!folder)
        return PLAIT_ERROR_MEMORY;
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (plait_path_is_absent(folder))
            break;
    }
    plait_status status = plait_recording_protect(self->recording, folder);
    plait_free(folder);
    return status == PLAIT_OK ? plait_path_make_parents(path) : status;
}

/* Adds a task to the group, unless its output is finished or it fails already. */
static plait_status prepare(pass *self, task wanted, group *outputs) {
    plait_batch *batch = self->session->batch;
    const char *path = batch->results[wanted.result].path;
    plait_plan *plan = NULL;
    bool is_finished = false;
    plait_status status = make_plan(self, wanted, &plan);
    if (status == PLAIT_OK)
        status = check_finished(self, plan, path, &is_finished);
    if (status == PLAIT_OK && is_finished)
        note_success(&batch->results[wanted.result], plan, PLAIT_BATCH_SKIPPED);
    else if (status == PLAIT_OK)
        status = make_folders(self, path);
    if (status != PLAIT_OK || is_finished) {
        plait_plan_release(plan);
        return plait_batch_note_failure(batch, wanted.result, status);
    }
    outputs->plans[outputs->count] = plan;
    outputs->paths[outputs->count] = path;
    outputs->results[outputs->count++] = wanted.result;
    return PLAIT_OK;
}

static plait_status write_group(const pass *self, const group *outputs) {
    plait_batch *batch = self->session->batch;
    plait_write_options options = self->session->write;
    options.memory = self->session->plan.memory > 0 ? share_memory(self) : options.memory;
    plait_status status =
        plait_plans_write(outputs->plans, outputs->paths, outputs->count, self->range, &options);
    for (int i = 0; i < outputs->count; i++) {
        PLAIT_TRY(plait_batch_note_failure(batch, outputs->results[i], status));
        if (status == PLAIT_OK)
            note_success(&batch->results[outputs->results[i]], outputs->plans[i],
                         PLAIT_BATCH_WRITTEN);
    }
    return PLAIT_OK;
}

static plait_status run_tasks(pass *self) {
    plait_status status = PLAIT_OK;
    for (int next = 0; next < self->task_count && status == PLAIT_OK;) {
        group outputs = {0};
        while (next < self->task_count && outputs.count < PLAIT_MAX_OUTPUTS && status == PLAIT_OK)
            status = prepare(self, self->tasks[next++], &outputs);
        if (status == PLAIT_OK && outputs.count > 0)
            status = write_group(self, &outputs);
        for (int i = 0; i < outputs.count; i++)
            plait_plan_release(outputs.plans[i]);
    }
    return status;
}

/* A failure that comes before the outputs are known. */
static plait_status add_failure(const session *self, const plait_run_stream *source,
                                const char *stream, plait_status status) {
    if (status == PLAIT_OK || status == PLAIT_ERROR_CANCELLED || status == PLAIT_ERROR_MEMORY)
        return status;
    PLAIT_TRY(plait_batch_add_result(
        self->batch,
        (plait_batch_subject){
            .input = self->input, .source = source, .stream = stream, .shank = ALL_SHANKS},
        NULL));
    return plait_batch_note_failure(self->batch, self->batch->count - 1, status);
}

static plait_status select_channels(pass *self) {
    plait_recording *whole = self->recording;
    plait_mask *mask = NULL;
    PLAIT_TRY(
        plait_mask_parse(self->session->options.channels, plait_recording_describe(whole), &mask));
    plait_status status = plait_recording_select(whole, mask, &self->recording);
    plait_mask_release(mask);
    plait_recording_release(whole);
    return status;
}

/* A position in samples counts those of the stream that was asked for, which has `rate`. */
static plait_status read_position(const pass *self, const char *text, plait_fraction rate,
                                  int64_t *frame) {
    const plait_description *description = plait_recording_describe(self->recording);
    if (!text)
        return PLAIT_OK;
    PLAIT_TRY(plait_description_parse_position(description, text, frame));
    double ratio = plait_fraction_to_double(description->rate) / plait_fraction_to_double(rate);
    if (ratio != 1 && !strchr(text, 's'))
        *frame = llround(fmin((double)*frame * ratio, (double)description->frames));
    return PLAIT_OK;
}

static plait_status read_range(pass *self, plait_fraction rate) {
    self->range = (plait_range){0, plait_recording_describe(self->recording)->frames};
    PLAIT_TRY(read_position(self, self->session->options.start, rate, &self->range.start));
    return read_position(self, self->session->options.stop, rate, &self->range.stop);
}

/* Adds the tasks for an LFP that is the stream at 1/factor of its rate. */
static plait_status add_lfp(pass *self, int factor, const char *stream) {
    char stage[32];
    snprintf(stage, sizeof stage, "decimate:%d", factor);
    self->lfp.pattern = self->session->batch->outputs->pattern;
    PLAIT_TRY(plait_pipeline_create(&self->lfp.pipeline));
    if (factor > 1)
        PLAIT_TRY(plait_pipeline_add(self->lfp.pipeline, stage));
    return add_tasks(self, &self->lfp, stream);
}

/* Adds an LFP output, at about LFP_RATE, for a wide-band stream that has no LF companion. Records a
 * failure instead if the probe has filtered the low band out, as a band name that starts with a
 * hyphen is taken to mean. */
static plait_status derive_lfp(pass *self, bool lacks_low_band) {
    double rate = plait_fraction_to_double(plait_recording_describe(self->recording)->rate);
    if (rate < LEAST_WIDE_RATE)
        return PLAIT_OK;
    const char *probe = plait_text_string(&self->source->probe);
    const char *band = plait_text_string(&self->source->stream) + strlen(probe);
    plait_text name = {0};
    plait_text_format(&name, "%s%s", probe, !*probe ? "lf" : *band == '.' ? ".lf" : "-LFP");
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK && (lacks_low_band || *band == '-'))
        status = add_failure(self->session, self->source, name.data,
                             PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                                        "the probe's LF band is not there, and it has filtered the "
                                        "LFP out of its AP band"));
    else if (status == PLAIT_OK)
        status = add_lfp(self, (int)lround(rate / LFP_RATE), name.data);
    plait_text_release(&name);
    return status;
}

/* Also gives what the stream's files say of it, which a selection of its channels does not keep. */
static plait_status open_stream(pass *self, plait_acquisition *acquisition) {
    session *whole = self->session;
    whole->current = self->source;
    PLAIT_TRY(plait_run_stream_open(whole->catalog, self->source, &whole->open, &self->recording));
    *acquisition = plait_recording_traits(self->recording).acquisition;
    return whole->options.channels ? select_channels(self) : PLAIT_OK;
}

/* Writes the tasks if `status` allows it, and releases the pass. */
static plait_status finish_pass(pass *self, plait_status status) {
    status =
        add_failure(self->session, self->source, plait_text_string(&self->source->stream), status);
    if (status == PLAIT_OK && !self->session->options.dry_run)
        status = run_tasks(self);
    plait_free(self->tasks);
    plait_pipeline_release(self->lfp.pipeline);
    plait_recording_release(self->recording);
    return status;
}

static plait_status copy_lf_band(session *self, const plait_run_stream *source,
                                 plait_fraction ap_rate) {
    pass reading = {.session = self, .source = source};
    plait_status status = open_stream(&reading, &(plait_acquisition){0});
    if (status == PLAIT_OK)
        status = read_range(&reading, ap_rate);
    if (status == PLAIT_OK)
        status = add_lfp(&reading, 1, plait_text_string(&source->stream));
    return finish_pass(&reading, status);
}

static bool is_principal(const session *self, const plait_run_stream *source) {
    return plait_run_stream_is_selected(self->catalog, source, NULL);
}

/* Writes all of one stream's outputs in a single pass. If an LFP is wanted, it is copied afterwards
 * from the probe's LF stream, or derived in the same pass if there is none. */
static plait_status write_stream(session *self, const plait_run_stream *source) {
    pass reading = {.session = self, .source = source};
    plait_acquisition acquisition = {0};
    plait_status status = open_stream(&reading, &acquisition);
    if (status != PLAIT_OK)
        return finish_pass(&reading, status);
    const plait_description *description = plait_recording_describe(reading.recording);
    plait_fraction rate = description->rate;
    bool wants_lfp = self->options.lfp && !source->is_lf &&
                     find_next_shank(description, ALL_SHANKS) != ALL_SHANKS;
    const plait_run_stream *lf = wants_lfp ? plait_runs_find_lf(&self->runs, source) : NULL;
    status = read_range(&reading, rate);
    for (int i = 0; i < self->batch->output_count && status == PLAIT_OK; i++)
        status = add_tasks(&reading, &self->batch->outputs[i], plait_text_string(&source->stream));
    if (status == PLAIT_OK && wants_lfp && !lf)
        status = derive_lfp(&reading, acquisition.lacks_low_band);
    PLAIT_TRY(finish_pass(&reading, status));
    return lf ? copy_lf_band(self, lf, rate) : PLAIT_OK;
}

static bool is_matched(const session *self, const plait_run_stream *source) {
    return !self->open.stream ||
           plait_run_stream_is_selected(self->catalog, source, self->open.stream);
}

static plait_status find_streams(session *self) {
    bool by_gate = false;
    for (int i = 0; i < self->batch->output_count; i++)
        by_gate |= strstr(self->batch->outputs[i].pattern, "{gate}") != NULL;
    PLAIT_TRY(plait_catalog_create(self->input, &self->catalog));
    PLAIT_TRY(plait_runs_find(self->catalog, by_gate, &self->runs));
    for (int i = 0; i < self->runs.count; i++)
        if (is_matched(self, &self->runs.streams[i]))
            return PLAIT_OK;
    return plait_catalog_find(self->catalog, self->open.stream, &(int){0});
}

/* A damaged file cannot say whether it is an obvious stream, so it is tried, and reported. */
static plait_status write_streams(session *self) {
    plait_status status = find_streams(self);
    if (status != PLAIT_OK)
        return add_failure(self, NULL, "", status);
    const plait_run_stream *first = self->runs.streams, *end = first + self->runs.count;
    bool has_principal = false;
    for (const plait_run_stream *each = first; each < end; each++)
        has_principal |= is_matched(self, each) && is_principal(self, each);
    for (const plait_run_stream *each = first; each < end; each++) {
        bool is_damaged = self->catalog->entries[*each->entries].status != PLAIT_OK;
        if (is_matched(self, each) && (!has_principal || is_principal(self, each) || is_damaged))
            PLAIT_TRY(write_stream(self, each));
    }
    return PLAIT_OK;
}

plait_status plait_batch_write(plait_batch *batch, const char *input,
                               const plait_batch_options *options) {
    PLAIT_REQUIRE(batch && input);
    session self = {.batch = batch, .input = input};
    PLAIT_TRY(plait_options_read(&self.options, sizeof self.options, options));
    PLAIT_TRY(plait_options_read(&self.open, sizeof self.open, self.options.open));
    PLAIT_TRY(plait_options_read(&self.plan, sizeof self.plan, self.options.plan));
    PLAIT_TRY(plait_options_read(&self.write, sizeof self.write, self.options.write));
    self.open.size = sizeof self.open;
    self.plan.size = sizeof self.plan;
    self.write.size = sizeof self.write;
    wrap_observer(&self, &self.opening, &self.open.observer);
    wrap_observer(&self, &self.planning, &self.plan.observer);
    if (batch->output_count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the batch has no output");
    if (self.write.events)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a batch cannot have option `events`");
    plait_status status = write_streams(&self);
    plait_runs_release(&self.runs);
    plait_catalog_release(self.catalog);
    return status;
}
