#include "pipeline/output/writing.h"

#include <plait/align.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/standard.h"
#include "base/thread.h"
#include "formats/events/companion.h"
#include "formats/format.h"
#include "pipeline/output/record.h"
#include "pipeline/plan/storage.h"
#include "recording/description.h"
#include "recording/observer.h"
#include "recording/origin.h"
#include "recording/pipe.h"

#include <inttypes.h>
#include <math.h>

enum {
    THREADS_PER_IO_THREAD = 2,
    MAX_IO_THREADS = 5
};

static plait_status sink_to_writer(void *context, const void *frames, int64_t count) {
    const plait_destination *destination = context;
    if (destination->checksum && destination->hashes_fills)
        PLAIT_TRY(plait_writer_hash(destination->writer, destination->checksum, frames, count));
    return plait_writer_write(destination->writer, frames, count);
}

/* The sink of an output's job: updates the all-zero flag, checksum and levels, then writes the
 * frames through the gap filler. `after_write` is called even if the write fails, and decides the
 * result. */
static plait_status sink_to_file(void *context, const void *frames, int64_t count) {
    plait_destination *destination = context;
    int64_t bytes = count * (int64_t)plait_description_frame_bytes(destination->stored);
    for (int64_t i = 0; destination->all_zero && i < bytes; i++)
        destination->all_zero = ((const char *)frames)[i] == 0;
    if (destination->checksum && !destination->hashes_fills)
        PLAIT_TRY(plait_writer_hash(destination->writer, destination->checksum, frames, count));
    if (destination->levels)
        plait_levels_add_stored(destination->levels, destination->stored, destination->written,
                                frames, count);
    destination->written += count;
    plait_status status =
        plait_filler_write(destination->filler, frames, count, sink_to_writer, destination);
    return destination->after_write
               ? destination->after_write(destination->after_write_context, status)
               : status;
}

/* Takes the memory for the writer's compression threads from the plan's limit. If the limit is
 * tight, the writer gets fewer threads. */
static plait_status reserve_writer_memory(plait_destination *destination, plait_plan *plan,
                                          const plait_write_options *options) {
    int64_t each = plait_writer_thread_bytes(destination->path, plan->described, options->codec);
    int64_t granted = 0;
    destination->threads = options->threads > 0 ? options->threads : plait_machine_threads();
    PLAIT_TRY(plait_plan_reserve_memory(plan, each, each * destination->threads, &granted));
    destination->threads = each > 0 ? (int)(granted / each) : destination->threads;
    destination->buffer_bytes = each * destination->threads;
    return PLAIT_OK;
}

/* Appends a destination and its job, and reserves its writer's memory. Gaps are filled only if the
 * format cannot record them and they are not to be closed. `count` is the number of all outputs. */
static plait_status add_output(plait_writing *self, plait_plan *plan, plait_range range,
                               const char *path, int count) {
    if (range.start == range.stop)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the range from sample %" PRId64 " to %" PRId64 " is empty%s",
                          self->input.start, self->input.stop,
                          self->input.start < self->input.stop ? " at the output's rate" : "");
    plait_destination *destination = &self->destinations[self->count];
    plait_text_release(&plan->write_log.lines);
    *destination = (plait_destination){
        .path = path,
        .observer = plait_warning_log_attach(&plan->write_log, plan->log.next),
        .fills = path && !self->options.close_gaps && !plait_writer_holds_gaps(path),
        .all_zero = true};
    self->jobs[self->count++] = (plait_output_job){.plan = plan,
                                                   .range = range,
                                                   .sink = sink_to_file,
                                                   .context = destination,
                                                   .clipped_counter = &destination->clipped,
                                                   .edits = &destination->edits};
    plait_status status = reserve_writer_memory(destination, plan, &self->options);
    if (status != PLAIT_OK && count > 1)
        return plait_fail(status, "output %d, which has only its share of the memory: %s",
                          self->count, plait_last_error());
    return status;
}

static plait_status read_options(plait_writing *self, const plait_write_options *options) {
    self->started = plait_clock_seconds();
    PLAIT_TRY(plait_options_read(&self->options, sizeof self->options, options));
    if (!(self->options.max_gap >= 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "option `max_gap` cannot be negative");
    if (self->options.lines && *self->options.lines && !self->options.events)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "lines need option `events`, which names a file for them");
    return self->options.memory < 0
               ? PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the memory cannot be negative")
               : PLAIT_OK;
}

/* No output may replace a file that the stages of any output were read from. */
static plait_status protect_stage_files(const plait_writing *self) {
    for (int i = 0; i < self->count; i++)
        for (int j = 0; j < self->count && self->destinations[i].path; j++)
            PLAIT_TRY(
                plait_pipeline_protect(self->jobs[j].plan->pipeline, self->destinations[i].path));
    return PLAIT_OK;
}

plait_status plait_writing_for_plan(plait_writing *self, plait_plan *plan, plait_range range,
                                    const char *path, const plait_write_options *options) {
    PLAIT_TRY(read_options(self, options));
    PLAIT_TRY(plait_plan_check_range(plan, range));
    self->input = (plait_range){plait_plan_input_frame(plan, range.start),
                                plait_plan_input_frame(plan, range.stop)};
    PLAIT_TRY(add_output(self, plan, range, path, 1));
    return protect_stage_files(self);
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
    return protect_stage_files(self);
}

/* The requested codec goes to the outputs whose formats have codecs. If none has, it goes to all,
 * so that the first one reports the error. */
static const char *find_codec(const plait_writing *self, int index) {
    bool is_for_others = false;
    for (int i = 0; i < self->count; i++)
        is_for_others |= plait_writer_has_codecs(self->destinations[i].path);
    return is_for_others && !plait_writer_has_codecs(self->destinations[index].path)
               ? NULL
               : self->options.codec;
}

/* Makes the filler for the plan's output as it is now stored. Fails if a gap is too long. */
static plait_status make_filler(plait_writing *self, int index) {
    plait_destination *destination = &self->destinations[index];
    const plait_output_job *job = &self->jobs[index];
    plait_filler_release(destination->filler);
    PLAIT_TRY(plait_filler_create(job->plan->output, job->range, destination->fills,
                                  &destination->filler));
    plait_gap_totals gaps = plait_filler_totals(destination->filler);
    double rate = plait_fraction_to_double(job->plan->output->rate);
    double most = self->options.max_gap;
    if (most == 0 && destination->fills)
        most = fmax(plait_encoder_for_output(destination->path)->max_gap, PLAIT_DEFAULT_MAX_GAP);
    if ((double)gaps.longest > ceil(most * rate))
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA,
            "cannot write '%s': the gap of %.6g s after %.6g s of samples is too long "
            "to be a dropout; write a .zarr or .si, which keep gaps, raise option "
            "`max_gap` from %g s to fill it, or give option `close_gaps` to lose it",
            destination->path, (double)gaps.longest / rate, (double)gaps.before_longest / rate,
            most);
    return PLAIT_OK;
}

static plait_status check_metadata(const plait_writing *self) {
    for (int i = 0; i < self->count; i++)
        if (plait_ends_with_ignoring_case(self->destinations[i].path, ".nwb"))
            return PLAIT_OK;
    return self->options.metadata
               ? PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "option `metadata` is only for an .nwb output")
               : PLAIT_OK;
}

plait_status plait_writing_choose_storage(plait_writing *self) {
    PLAIT_TRY(check_metadata(self));
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(make_filler(self, i));
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(plait_writer_check_path(self->destinations[i].path,
                                          PLAIT_WRITER_OPTIONS(.force = self->options.force,
                                                               .source = self->jobs->plan->input,
                                                               .codec = find_codec(self, i))));
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(plait_storage_choose(self->jobs[i].plan, self->destinations[i].path));
    return PLAIT_OK;
}

/* Whether the output is the whole input with its samples unchanged. */
static bool is_copy(const plait_output_job *job) {
    const plait_description *input = plait_recording_describe(job->plan->input);
    return job->plan->chain.count == 0 && job->plan->output->dtype == input->dtype &&
           job->range.stop - job->range.start == input->frames;
}

static void warn_of_fills(const plait_destination *destination) {
    plait_gap_totals gaps = plait_filler_totals(destination->filler);
    if (gaps.count > 0)
        plait_observer_warn(destination->observer,
                            "the output's format has no segments, so %" PRId64 " gap%s of %.6g s%s "
                            "filled with a straight line",
                            gaps.count, gaps.count == 1 ? "" : "s",
                            (double)gaps.frames /
                                plait_fraction_to_double(destination->stored->rate),
                            gaps.count == 1 ? " is" : " in all are");
}

static plait_event_place find_place(const plait_writing *self, int index) {
    const plait_plan *plan = self->jobs[index].plan;
    return (plait_event_place){.output = plan->output,
                               .retime = plan->chain.retiming ? plait_plan_map_events : NULL,
                               .plan = plan,
                               .range = self->jobs[index].range,
                               .filler = self->destinations[index].filler};
}

static bool replaces_frames(const plait_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (chain->operators[i]->edits.text)
            return true;
    return false;
}

/* Opens the writer of output `index`, with its gap filler and its events, and checks that its files
 * collide with none of an earlier output's. If the stored type's range could not be checked in
 * advance, `levels` is allocated to measure the signal during the write. */
static plait_status create_writer(plait_writing *self, int index) {
    const plait_plan *plan = self->jobs[index].plan;
    plait_destination *destination = &self->destinations[index];
    /* Reject duplicate paths here: the second writer would mistake the first one's lock for another
     * run's. */
    for (int i = 0; i < index && !plait_path_is_standard(destination->path); i++)
        PLAIT_TRY(plait_output_check_paths_apart(self->destinations[i].path, destination->path));
    destination->stored = plan->output;
    if (plait_storage_is_unchecked(plan)) {
        destination->levels = plait_levels_create(plan->output->channels);
        if (!destination->levels)
            return PLAIT_ERROR_MEMORY;
    }
    PLAIT_TRY(make_filler(self, index));
    warn_of_fills(destination);
    plait_events *events = NULL;
    if (plait_events_count(self->events) > 0)
        PLAIT_TRY(plait_events_place(self->events, self->input, find_place(self, index), &events));
    plait_status status = plait_writer_open(
        destination->path, plait_filler_describe(destination->filler),
        PLAIT_WRITER_OPTIONS(.force = self->options.force, .threads = destination->threads,
                             .source = plan->input, .observer = destination->observer,
                             .metadata = self->options.metadata, .events = events,
                             .codec = find_codec(self, index)),
        destination->draft.data,
        is_copy(&self->jobs[index]) && plait_filler_totals(destination->filler).count == 0,
        &destination->writer);
    plait_events_release(events);
    if (status == PLAIT_OK && replaces_frames(&plan->chain) &&
        !plait_path_is_standard(destination->path))
        status = plait_events_reserve_companion(plait_writer_output(destination->writer));
    for (int i = 0; i < index && status == PLAIT_OK; i++)
        status = plait_writer_check_apart(self->destinations[i].writer, destination->writer);
    return status;
}

const char *plait_writing_why_not_resumable(const plait_writing *writing) {
    const plait_plan *first = writing->jobs->plan;
    if (first->pipe || !plait_recording_origin(first->input))
        return "its input is not a file";
    for (int i = 0; i < writing->count; i++)
        if (writing->destinations[i].output->sequential)
            return "standard output, FLAC, AIFF and NWB are written in one go";
    return NULL;
}

/* The samples are still worth writing if a file of events is damaged. */
static plait_status read_stored_events(plait_writing *self) {
    plait_status status = plait_recording_events(self->jobs->plan->input, &self->events);
    if (status != PLAIT_ERROR_DATA && status != PLAIT_ERROR_UNSUPPORTED)
        return status;
    plait_error fault = plait_error_save();
    for (int i = 0; i < self->count; i++)
        plait_observer_warn(self->destinations[i].observer, "the input's events are left out: %s",
                            fault.message);
    return PLAIT_OK;
}

/* The events are found in the frames that the hashing reader sees. */
static plait_status start_extraction(plait_writing *self) {
    const char *path = self->options.events;
    if (!path)
        return PLAIT_OK;
    for (int i = 0; i < self->count; i++) {
        PLAIT_TRY(plait_pipeline_protect(self->jobs[i].plan->pipeline, path));
        PLAIT_TRY(plait_output_check_paths_apart(self->destinations[i].path, path));
    }
    const plait_plan *first = self->jobs->plan;
    self->extraction.place = find_place(self, 0);
    PLAIT_TRY(plait_extraction_start(
        &self->extraction, first->input,
        PLAIT_EXTRACT_OPTIONS(.lines = self->options.lines, .range = &self->input,
                              .force = self->options.force, .observer = first->log.next),
        path));
    for (int i = 0; i < self->count && self->destinations[i].output; i++)
        PLAIT_TRY(
            plait_output_check_apart(self->destinations[i].output, &self->extraction.file.output));
    self->hashing_reader.tap = plait_extraction_offer;
    self->hashing_reader.tap_context = &self->extraction;
    return PLAIT_OK;
}

plait_status plait_writing_extract_events(plait_writing *self) {
    PLAIT_TRY(make_filler(self, 0));
    PLAIT_TRY(start_extraction(self));
    PLAIT_TRY(plait_extraction_finish(&self->extraction));
    return plait_outputs_publish((plait_output *[]){&self->extraction.file.output}, 1);
}

plait_status plait_writing_open(plait_writing *self) {
    plait_output *outputs[PLAIT_MAX_OUTPUTS];
    PLAIT_TRY(read_stored_events(self));
    for (int i = 0; i < self->count; i++) {
        PLAIT_TRY(create_writer(self, i));
        outputs[i] = self->destinations[i].output =
            plait_writer_output(self->destinations[i].writer);
    }
    const char *reason = self->options.resume ? plait_writing_why_not_resumable(self) : NULL;
    if (reason)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "this run cannot have option `resume`: %s", reason);
    PLAIT_TRY(start_extraction(self));
    for (int i = 0; i < self->count; i++)
        plait_output_remove_stale(self->destinations[i].output, PLAIT_JOURNAL_NAME);
    return plait_outputs_check_space(outputs, self->count);
}

double plait_writing_fraction(const plait_writing *self, int64_t frames) {
    return (double)frames / (double)plait_filler_describe(self->destinations->filler)->frames;
}

static plait_status sink_through_tap(void *context, const void *frames, int64_t count) {
    const plait_destination *destination = context;
    PLAIT_TRY(destination->tap(destination->tap_context, frames, count));
    return sink_to_file(context, frames, count);
}

/* With fewer than four threads there is no I/O pool: it would only take cores from the stages. */
static plait_status start_io_pool(plait_writing *self) {
    int threads = self->options.threads > 0 ? self->options.threads : plait_machine_threads();
    if (threads / THREADS_PER_IO_THREAD < 2)
        return PLAIT_OK;
    PLAIT_TRY(plait_pool_create((int)plait_min(threads / THREADS_PER_IO_THREAD, MAX_IO_THREADS),
                                &self->io_pool));
    self->hashing_reader.checksum.pool = self->io_pool;
    for (int i = 0; i < self->count; i++)
        plait_writer_checksum(self->destinations[i].writer)->pool = self->io_pool;
    return PLAIT_OK;
}

plait_status plait_writing_start(plait_writing *self) {
    PLAIT_TRY(plait_writing_open(self));
    PLAIT_TRY(
        plait_hashing_reader_start(&self->hashing_reader, self->jobs->plan->input, self->input));
    return start_io_pool(self);
}

plait_status plait_writing_run(plait_writing *self) {
    plait_output_job jobs[PLAIT_MAX_OUTPUTS];
    plait_range input = {self->input.stop, self->input.stop};
    for (int i = 0; i < self->count; i++) {
        int64_t resumed = self->destinations[i].resumed;
        jobs[i] = self->jobs[i];
        jobs[i].range.start += resumed;
        jobs[i].sink = self->destinations[i].tap ? sink_through_tap : sink_to_file;
        input.start = plait_min(
            input.start, resumed > 0 ? plait_plan_input_frame(jobs[i].plan, jobs[i].range.start)
                                     : self->input.start);
    }
    PLAIT_TRY(plait_round_robin_run(jobs, self->count, self->hashing_reader.view, input,
                                    self->options.memory));
    for (int i = 0; i < self->count; i++) {
        plait_summary *summary = &jobs[i].plan->summary;
        summary->resumed = self->destinations[i].resumed;
        summary->frames += summary->resumed;
        summary->clipped = self->destinations[i].clipped;
        summary->stored = self->destinations[i].stored;
    }
    return PLAIT_OK;
}

plait_status plait_writing_hash_input(plait_writing *self) {
    const plait_plan *first = self->jobs->plan;
    int64_t length = PLAIT_UNKNOWN_FRAMES;
    if (first->pipe)
        PLAIT_TRY(plait_pipe_advance(first->pipe, 0, first->options.observer, &length));
    self->input.stop = plait_min(self->input.stop, length);
    PLAIT_TRY(
        plait_hashing_reader_finish(&self->hashing_reader, self->input.stop, &self->input_digest));
    return plait_hashing_reader_confirm(first->input, self->input, self->input_digest,
                                        first->options.observer);
}

/* Warns of clipping, and of an output that rounds to zero. Both can happen to a sample type that
 * the caller chose; plait_storage_check also allows a few clipped samples in a default type. */
static void warn_of_losses(const plait_plan *plan, const plait_destination *destination) {
    const char *type = plait_dtype_name(plan->output->dtype);
    if (plan->summary.clipped > 0)
        plait_observer_warn(destination->observer,
                            "%" PRId64 " samples were clipped to %s: the dtype float32 keeps them",
                            plan->summary.clipped, type);
    bool rounds =
        plan->chain.count > 0 || plait_dtype_is_float(plait_recording_describe(plan->input)->dtype);
    if (destination->all_zero && !plan->levels && rounds &&
        !plait_dtype_is_float(plan->output->dtype))
        plait_observer_warn(destination->observer,
                            "every sample rounds to 0 as %s: write floats to keep small values",
                            type);
}

/* Adds events for the periods that a stage replaced. They are cut to the range at the output's
 * rate, unless a change of clock follows, which takes events on the input's frames. */
static plait_status save_edits(plait_writing *self, int index, int stage) {
    const plait_plan *plan = self->jobs[index].plan;
    plait_destination *destination = &self->destinations[index];
    plait_event_place place = find_place(self, index);
    place.range.stop = place.range.start + plan->summary.frames;
    const plait_chain *chain = &plan->chain;
    const plait_signal *changed = plait_chain_signal(chain, chain->runs_after[stage] + 1);
    bool retimes = chain->retiming && stage < chain->clock;
    place.retime = retimes ? place.retime : NULL;
    plait_events *own = NULL, *resampled = NULL, *placed = NULL;
    plait_status status = plait_edit_list_make_events(
        &destination->edits.stages[stage], &chain->operators[stage]->edits,
        chain->entries[stage].row->stage.name, changed->description, &own);
    if (status == PLAIT_OK && plait_events_count(own) > 0)
        status = plait_events_resample(own, retimes ? chain->input.description : plan->output,
                                       &resampled);
    if (status == PLAIT_OK && resampled)
        status = plait_events_place(resampled, retimes ? self->input : place.range, place, &placed);
    if (status == PLAIT_OK)
        status = plait_events_extend_companion(destination->output, placed);
    plait_events_release(own);
    plait_events_release(resampled);
    plait_events_release(placed);
    return status;
}

/* Finishes a fully written output: checks its levels against the chosen storage (except in a
 * replay), warns of losses, saves the stages' edits, and seals the writer with the run's
 * description. */
static plait_status seal_output(plait_writing *self, int index) {
    const plait_output_job *job = &self->jobs[index];
    const plait_destination *destination = &self->destinations[index];
    if (!self->replays)
        PLAIT_TRY(plait_storage_check(job->plan, destination->levels));
    warn_of_losses(job->plan, destination);
    for (int stage = 0; stage < job->plan->chain.count; stage++)
        if (job->plan->chain.operators[stage]->edits.text)
            PLAIT_TRY(save_edits(self, index, stage));
    job->plan->summary.filled = plait_filler_totals(destination->filler).frames;
    char *run = NULL;
    plait_status status =
        plait_record_describe_run(job->plan, destination->output->path, job->range.start,
                                  self->input, self->input_digest, destination->device, &run);
    if (status == PLAIT_OK)
        status = plait_writer_seal(destination->writer, run);
    plait_json_release(run);
    return status;
}

plait_status plait_writing_finish(plait_writing *self) {
    plait_output *outputs[PLAIT_MAX_OUTPUTS + 1];
    for (int i = 0; i < self->count; i++) {
        PLAIT_TRY(seal_output(self, i));
        outputs[i] = self->destinations[i].output;
    }
    int count = self->count;
    if (self->options.events) {
        PLAIT_TRY(plait_extraction_finish(&self->extraction));
        outputs[count++] = &self->extraction.file.output;
    }
    PLAIT_TRY(plait_outputs_publish(outputs, count));
    double seconds = plait_clock_seconds() - self->started;
    for (int i = 0; i < self->count; i++)
        self->jobs[i].plan->summary.seconds = seconds;
    return PLAIT_OK;
}

void plait_writing_release(plait_writing *self) {
    for (int i = 0; i < self->count; i++) {
        plait_writer_release(self->destinations[i].writer);
        plait_filler_release(self->destinations[i].filler);
        json_decref(self->destinations[i].device);
        plait_free(self->destinations[i].levels);
        if (self->destinations[i].kept_edits)
            *self->destinations[i].kept_edits = self->destinations[i].edits;
        else
            plait_edits_release(&self->destinations[i].edits);
        plait_text_release(&self->destinations[i].draft);
    }
    plait_hashing_reader_release(&self->hashing_reader);
    plait_extraction_release(&self->extraction);
    plait_events_release(self->events);
    plait_pool_release(self->io_pool);
}
