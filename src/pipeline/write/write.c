#include "pipeline/write/write.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/standard.h"
#include "base/thread.h"
#include "pipeline/plan/storage.h"
#include "pipeline/resume/resume.h"
#include "pipeline/resume/state.h"
#include "pipeline/write/record.h"
#include "recording/description.h"
#include "recording/observer.h"
#include "recording/pipe.h"

#include <inttypes.h>

enum {
    THREADS_FOR_A_PORTER = 2,
    MOST_PORTERS = 5
};

static plait_status sink_to_file(void *context, const void *frames, int64_t count) {
    plait_outlet *outlet = context;
    int64_t bytes = count * (int64_t)plait_description_frame_bytes(outlet->stored);
    for (int64_t i = 0; outlet->all_zero && i < bytes; i++)
        outlet->all_zero = ((const char *)frames)[i] == 0;
    if (outlet->checksum)
        plait_checksum_add(outlet->checksum, frames, (size_t)bytes);
    if (outlet->levels)
        plait_levels_add_stored(outlet->levels, outlet->stored, outlet->written, frames, count);
    outlet->written += count;
    return plait_keeper_tick(outlet->keeper, plait_writer_write(outlet->writer, frames, count));
}

/* Fewer threads compress where the plan's memory does not allow more. */
static plait_status make_room(plait_outlet *outlet, plait_plan *plan,
                              const plait_write_options *options) {
    int64_t each = plait_writer_thread_bytes(outlet->path, plan->described, options->codec);
    int64_t granted = 0;
    outlet->threads = options->threads > 0 ? options->threads : plait_machine_threads();
    PLAIT_TRY(plait_plan_lend(plan, each, each * outlet->threads, &granted));
    outlet->threads = each > 0 ? (int)(granted / each) : outlet->threads;
    outlet->buffer_bytes = each * outlet->threads;
    return PLAIT_OK;
}

static plait_status add_output(plait_writing *self, plait_plan *plan, plait_range range,
                               const char *path, int count) {
    if (range.start == range.stop)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the range from sample %" PRId64 " to %" PRId64 " is empty%s",
                          self->input.start, self->input.stop,
                          self->input.start < self->input.stop ? " at the output's rate" : "");
    plait_outlet *outlet = &self->outlets[self->count];
    plait_text_release(&plan->write_log.lines);
    *outlet = (plait_outlet){.path = path,
                             .observer = plait_warning_log_attach(&plan->write_log, plan->log.next),
                             .keeper = &self->keeper,
                             .all_zero = true};
    self->turns[self->count++] = (plait_turn){plan, range, sink_to_file, outlet, &outlet->clipped};
    plait_status status = make_room(outlet, plan, &self->options);
    if (status != PLAIT_OK && count > 1)
        return plait_fail(status, "output %d, which has only its share of the memory: %s",
                          self->count, plait_last_error());
    return status;
}

static plait_status read_options(plait_writing *self, const plait_write_options *options) {
    self->started = plait_clock_seconds();
    PLAIT_TRY(plait_options_read(&self->options, sizeof self->options, options));
    return self->options.memory < 0
               ? PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the memory cannot be negative")
               : PLAIT_OK;
}

/* No output may replace a file that the stages of any output were read from. */
static plait_status protect_stages(const plait_writing *self) {
    for (int i = 0; i < self->count; i++)
        for (int j = 0; j < self->count && self->outlets[i].path; j++)
            PLAIT_TRY(plait_pipeline_protect(self->turns[j].plan->pipeline, self->outlets[i].path));
    return PLAIT_OK;
}

plait_status plait_writing_for_plan(plait_writing *self, plait_plan *plan, plait_range range,
                                    const char *path, const plait_write_options *options) {
    PLAIT_TRY(read_options(self, options));
    PLAIT_TRY(plait_plan_check_range(plan, range));
    self->input = (plait_range){plait_plan_trace_frame(plan, range.start),
                                plait_plan_trace_frame(plan, range.stop)};
    PLAIT_TRY(add_output(self, plan, range, path, 1));
    return protect_stages(self);
}

static plait_status check_plan(plait_plan *const *plans, const char *const *paths, int index) {
    if (!plans[index] || (paths && !paths[index]))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "output %d has no plan, or no path", index + 1);
    for (int i = 0; i < index; i++)
        if (plans[i] == plans[index] || plans[i]->input != plans[index]->input)
            return PLAIT_FAIL(
                PLAIT_ERROR_ARGUMENT,
                "each output needs a plan of its own, and all of those the same recording");
    return PLAIT_OK;
}

plait_status plait_writing_for_plans(plait_writing *self, plait_plan *const *plans,
                                     const char *const *paths, int count, plait_range input,
                                     const plait_write_options *options) {
    if (!plans || count < 1 || count > PLAIT_MAX_OUTPUTS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "give 1 to %d plans", PLAIT_MAX_OUTPUTS);
    PLAIT_TRY(read_options(self, options));
    self->input = input;
    for (int i = 0; i < count; i++) {
        plait_range range = {0};
        PLAIT_TRY(check_plan(plans, paths, i));
        PLAIT_TRY(plait_plan_map_range(plans[i], input, &range));
        PLAIT_TRY(add_output(self, plans[i], range, paths ? paths[i] : NULL, count));
    }
    return protect_stages(self);
}

/* If no output has a choice of codec, each is given it, so that the first refuses it. */
static const char *find_codec(const plait_writing *self, int index) {
    bool is_for_others = false;
    for (int i = 0; i < self->count; i++)
        is_for_others |= plait_writer_has_codecs(self->outlets[i].path);
    return is_for_others && !plait_writer_has_codecs(self->outlets[index].path)
               ? NULL
               : self->options.codec;
}

plait_status plait_writing_choose_storage(plait_writing *self) {
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(plait_writer_check_path(self->outlets[i].path,
                                          PLAIT_WRITER_OPTIONS(.force = self->options.force,
                                                               .source = self->turns->plan->input,
                                                               .codec = find_codec(self, i))));
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(plait_storage_choose(self->turns[i].plan, self->outlets[i].path));
    return PLAIT_OK;
}

static bool is_copy(const plait_turn *turn) {
    const plait_description *input = plait_recording_describe(turn->plan->input);
    return turn->plan->chain.count == 0 && turn->plan->output->dtype == input->dtype &&
           turn->range.stop - turn->range.start == input->frames;
}

static plait_status create_writer(plait_writing *self, int index) {
    const plait_plan *plan = self->turns[index].plan;
    plait_outlet *outlet = &self->outlets[index];
    /* Or the second would take the first for another run. */
    for (int i = 0; i < index && !plait_path_is_standard(outlet->path); i++)
        PLAIT_TRY(plait_output_check_paths_apart(self->outlets[i].path, outlet->path));
    outlet->stored = plan->output;
    if (plait_storage_is_unforeseen(plan)) {
        outlet->levels = plait_levels_create(plan->output->channels);
        if (!outlet->levels)
            return PLAIT_ERROR_MEMORY;
    }
    plait_description *part = NULL;
    plait_status status = plait_description_copy(plan->output, &part);
    if (status == PLAIT_OK)
        status = plait_description_slice(part, self->turns[index].range);
    if (status == PLAIT_OK)
        status = plait_writer_open(
            outlet->path, part,
            PLAIT_WRITER_OPTIONS(.force = self->options.force, .threads = outlet->threads,
                                 .source = plan->input, .observer = outlet->observer,
                                 .codec = find_codec(self, index)),
            outlet->draft.data, is_copy(&self->turns[index]), &outlet->writer);
    plait_description_release(part);
    for (int i = 0; i < index && status == PLAIT_OK; i++)
        status = plait_writer_check_apart(self->outlets[i].writer, outlet->writer);
    return status;
}

plait_status plait_writing_open(plait_writing *self) {
    plait_output *outputs[PLAIT_MAX_OUTPUTS];
    for (int i = 0; i < self->count; i++) {
        PLAIT_TRY(create_writer(self, i));
        outputs[i] = self->outlets[i].output = plait_writer_output(self->outlets[i].writer);
    }
    const char *obstacle = self->options.resume ? plait_resume_find_obstacle(self) : NULL;
    if (obstacle)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "this run cannot have --resume: %s", obstacle);
    for (int i = 0; i < self->count; i++)
        plait_output_sweep(outputs[i], PLAIT_JOURNAL_NAME);
    return plait_outputs_check_space(outputs, self->count);
}

double plait_writing_share(const plait_writing *self, int64_t frames) {
    return (double)frames / (double)(self->turns->range.stop - self->turns->range.start);
}

static plait_status sink_through_tap(void *context, const void *frames, int64_t count) {
    const plait_outlet *outlet = context;
    PLAIT_TRY(outlet->tap(outlet->tapped, frames, count));
    return sink_to_file(context, frames, count);
}

/* Runs what earlier runs have not. */
static plait_status run_the_rest(plait_writing *self) {
    plait_turn turns[PLAIT_MAX_OUTPUTS];
    plait_range input = {self->input.stop, self->input.stop};
    for (int i = 0; i < self->count; i++) {
        int64_t resumed = self->outlets[i].resumed;
        turns[i] = self->turns[i];
        turns[i].range.start += resumed;
        turns[i].sink = self->outlets[i].tap ? sink_through_tap : sink_to_file;
        input.start = plait_min(
            input.start, resumed > 0 ? plait_plan_trace_frame(turns[i].plan, turns[i].range.start)
                                     : self->input.start);
    }
    PLAIT_TRY(plait_share_run(turns, self->count, self->witness.view, input, self->options.memory));
    for (int i = 0; i < self->count; i++) {
        plait_summary *summary = &turns[i].plan->summary;
        summary->resumed = self->outlets[i].resumed;
        summary->frames += summary->resumed;
        summary->clipped = self->outlets[i].clipped;
        summary->stored = self->outlets[i].stored;
    }
    return PLAIT_OK;
}

/* Where cores are few, porters would only take them from the stages. */
static plait_status hire_porters(plait_writing *self) {
    int threads = self->options.threads > 0 ? self->options.threads : plait_machine_threads();
    if (threads / THREADS_FOR_A_PORTER < 2)
        return PLAIT_OK;
    PLAIT_TRY(plait_pool_create((int)plait_min(threads / THREADS_FOR_A_PORTER, MOST_PORTERS),
                                &self->porters));
    self->witness.checksum.pool = self->porters;
    for (int i = 0; i < self->count; i++)
        plait_writer_checksum(self->outlets[i].writer)->pool = self->porters;
    return PLAIT_OK;
}

plait_status plait_writing_run(plait_writing *self) {
    const plait_plan *first = self->turns->plan;
    if (self->options.resume && !self->resumable)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a replay cannot be resumed");
    if (self->options.resume)
        PLAIT_TRY(plait_resume_find(self));
    for (int i = 0; self->keeper.head && i < self->count; i++)
        PLAIT_TRY(plait_state_restore_plan(self->keeper.head, i, self->turns[i].plan));
    if (!self->keeper.head && !self->replays)
        PLAIT_TRY(plait_writing_choose_storage(self));
    PLAIT_TRY(plait_writing_open(self));
    PLAIT_TRY(plait_witness_start(&self->witness, first->input, self->input));
    PLAIT_TRY(hire_porters(self));
    if (self->keeper.head)
        PLAIT_TRY(plait_resume_take_up(self));
    else if (self->resumable && !plait_resume_find_obstacle(self))
        PLAIT_TRY(plait_keeper_start(&self->keeper, self));
    PLAIT_TRY(plait_keeper_stop(&self->keeper, run_the_rest(self)));
    int64_t length = PLAIT_UNKNOWN_FRAMES;
    if (first->pipe)
        PLAIT_TRY(plait_pipe_advance(first->pipe, 0, first->options.observer, &length));
    self->input.stop = plait_min(self->input.stop, length);
    PLAIT_TRY(plait_witness_finish(&self->witness, self->input.stop, &self->input_digest));
    return plait_witness_confirm(first->input, self->input, self->input_digest,
                                 first->options.observer);
}

/* For a type that was asked for, or for the few samples that plait_storage_check allows. */
static void warn_of_losses(const plait_plan *plan, const plait_outlet *outlet) {
    const char *type = plait_dtype_name(plan->output->dtype);
    if (plan->summary.clipped > 0)
        plait_observer_warn(outlet->observer,
                            "%" PRId64 " samples were clipped to %s: the dtype float32 keeps them",
                            plan->summary.clipped, type);
    bool rounds =
        plan->chain.count > 0 || plait_dtype_is_float(plait_recording_describe(plan->input)->dtype);
    if (outlet->all_zero && rounds && !plait_dtype_is_float(plan->output->dtype))
        plait_observer_warn(outlet->observer,
                            "every sample rounds to 0 as %s: write floats to keep small values",
                            type);
}

static plait_status seal_output(plait_writing *self, int index) {
    const plait_turn *turn = &self->turns[index];
    const plait_outlet *outlet = &self->outlets[index];
    if (!self->replays)
        PLAIT_TRY(plait_storage_check(turn->plan, outlet->levels));
    warn_of_losses(turn->plan, outlet);
    char *run = NULL;
    plait_status status =
        plait_record_describe_run(turn->plan, outlet->output->path, turn->range.start, self->input,
                                  self->input_digest, outlet->device, &run);
    if (status == PLAIT_OK)
        status = plait_writer_seal(outlet->writer, run);
    plait_json_release(run);
    return status;
}

plait_status plait_writing_finish(plait_writing *self) {
    plait_output *outputs[PLAIT_MAX_OUTPUTS];
    for (int i = 0; i < self->count; i++) {
        PLAIT_TRY(seal_output(self, i));
        outputs[i] = self->outlets[i].output;
    }
    PLAIT_TRY(plait_outputs_publish(outputs, self->count));
    double seconds = plait_clock_seconds() - self->started;
    for (int i = 0; i < self->count; i++)
        self->turns[i].plan->summary.seconds = seconds;
    return PLAIT_OK;
}

void plait_writing_release(plait_writing *self) {
    plait_keeper_release(&self->keeper);
    for (int i = 0; i < self->count; i++) {
        plait_writer_release(self->outlets[i].writer);
        json_decref(self->outlets[i].device);
        plait_free(self->outlets[i].levels);
        plait_text_release(&self->outlets[i].draft);
    }
    plait_witness_release(&self->witness);
    plait_pool_release(self->porters);
}

plait_status plait_writing_complete(plait_writing *self, plait_status status) {
    self->resumable = true;
    if (status == PLAIT_OK)
        status = plait_writing_run(self);
    if (status == PLAIT_OK)
        status = plait_writing_finish(self);
    status = plait_keeper_conclude(&self->keeper, status);
    plait_writing_release(self);
    return status;
}

plait_status plait_plan_write(plait_plan *plan, plait_range range, const char *path,
                              const plait_write_options *options) {
    if (!plan || !path)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write was given NULL");
    plait_writing self = {0};
    return plait_writing_complete(&self, plait_writing_for_plan(&self, plan, range, path, options));
}

plait_status plait_plans_write(plait_plan *const *plans, const char *const *paths, int count,
                               plait_range input, const plait_write_options *options) {
    if (!paths)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plans_write was given NULL");
    plait_writing self = {0};
    return plait_writing_complete(
        &self, plait_writing_for_plans(&self, plans, paths, count, input, options));
}
