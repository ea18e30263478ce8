#include "pipeline/plan.h"

#include <plait/array.h>
#include <plait/pin.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/thread.h"
#include "pipeline/budget.h"
#include "pipeline/copy.h"
#include "pipeline/fit.h"
#include "pipeline/output.h"
#include "pipeline/piped.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

plait_conditions plait_conditions_enter(const plait_plan_options *options) {
    plait_conditions entered = {.pinned = !options->fast};
    fegetenv(&entered.callers_mode);
    fesetenv(FE_DFL_ENV);
    if (entered.pinned)
        plait_pin_take();
    return entered;
}

void plait_conditions_leave(const plait_conditions *entered) {
    if (entered->pinned)
        plait_pin_drop();
    fesetenv(&entered->callers_mode);
}

static plait_status check_options(const plait_plan_options *options) {
    if (options->dtype != PLAIT_DTYPE_NONE)
        PLAIT_TRY(plait_dtype_check_sample(options->dtype));
    if (options->chunk < 0 || options->memory < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the chunk and the memory cannot be negative");
    return PLAIT_OK;
}

static const char *suggest_device(const plait_plan *plan) {
    int64_t frames = plait_description_frames(plait_recording_describe(plan->input));
    return plait_device_suggest(NULL, plait_chain_estimate(&plan->chain, frames), 0);
}

plait_status plait_plan_choose_device(plait_plan *plan) {
    const plait_array *resident = plait_recording_traits(plan->input).resident;
    if (!plan->options.device && resident)
        plan->options.device = plait_device_retain(plait_array_device(resident));
    if (!plan->options.device)
        PLAIT_TRY(plait_device_open(suggest_device(plan), NULL, &plan->options.device));
    const plait_device_info *info = plait_device_describe(plan->options.device);
    if (!info->same_bytes && plan->summary.device != info->id)
        plait_observer_warn(plan->options.observer,
                            "%s may not give the same bytes as other devices: %s", info->id,
                            info->reason);
    plan->summary.device = info->id;
    return PLAIT_OK;
}

static plait_status start_engine(plait_plan *plan) {
    PLAIT_TRY(plait_plan_choose_device(plan));
    plait_plan_options options = plan->options;
    options.memory = plait_plan_memory(plan);
    plait_status status =
        plait_engine_make(&plan->engine, &plan->chain, plan->input, plan->output, &options);
    if (status != PLAIT_OK)
        plait_engine_release(&plan->engine);
    return status;
}

static plait_status refuse_fitting(const plait_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (chain->operators[i]->unfitted)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "%s is fitted to the whole recording, which a pipe or a live source "
                              "does not give at once: read a file, or give the fitted values",
                              chain->entries[i].row->stage.name);
    return PLAIT_OK;
}

/* Without stages, the pipe and the copier each get half of the memory. */
static plait_status reserve_pipe(plait_plan *plan) {
    if (plan->engine.chain) {
        plan->demand = plait_chain_demand(&plan->chain, 0, plan->engine.chunk);
    } else {
        plan->options.memory = plait_divide_up(plan->options.memory, 2);
        plan->demand =
            plait_piped_plain_demand(plan->pipe, plan->options.chunk, plan->options.memory);
    }
    return plait_piped_reserve(plan->pipe, plan->demand);
}

static plait_status assemble(plait_plan *plan) {
    const plait_description *input = plait_recording_describe(plan->input);
    plait_chain *chain = &plan->chain;
    PLAIT_TRY(plait_chain_make(chain, plan->pipeline, input, plan->options.observer));
    plait_dtype dtype = plan->options.dtype ? plan->options.dtype : plait_description_dtype(input);
    PLAIT_TRY(
        plait_output_describe(chain->output.description, &chain->output, dtype, &plan->output));
    if (plait_description_frames(input) == PLAIT_UNKNOWN_FRAMES)
        PLAIT_TRY(refuse_fitting(chain));
    return chain->count > 0 ? start_engine(plan) : PLAIT_OK;
}

static void dismantle(plait_plan *plan) {
    plait_engine_release(&plan->engine);
    plait_chain_release(&plan->chain);
    plait_description_release(plan->output);
    plan->output = NULL;
}

static plait_status build(plait_plan *plan, const plait_pipeline *pipeline, plait_recording *input,
                          plait_plan_options options) {
    plan->options = options;
    plan->options.device = options.device ? plait_device_retain(options.device) : NULL;
    plan->options.fast = !plait_pin_is_held(); /* a pin of the caller's lasts as long as the plan */
    plan->input = plait_recording_retain(input);
    plan->summary.device = plait_target_name(PLAIT_TARGET_CPU);
    plan->pipe = plait_recording_traits(input).pipe;
    if (plait_description_frames(plait_recording_describe(input)) == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the recording has no frames");
    PLAIT_TRY(plait_pipeline_copy(pipeline, &plan->pipeline));
    PLAIT_TRY(assemble(plan));
    while (plait_chain_ends_early(&plan->chain)) {
        int fitted = plan->chain.count;
        PLAIT_TRY(plait_fit_chain(&plan->engine, options.observer));
        dismantle(plan);
        plan->chain.muted = fitted;
        PLAIT_TRY(assemble(plan));
    }
    return plan->pipe ? reserve_pipe(plan) : PLAIT_OK;
}

plait_status plait_plan_create(const plait_pipeline *pipeline, plait_recording *input,
                               const plait_plan_options *options, plait_plan **plan) {
    if (plan)
        *plan = NULL;
    if (!pipeline || !input || !plan)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_create was given NULL");
    plait_plan_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    PLAIT_TRY(check_options(&chosen));
    plait_plan *made = plait_allocate(1, sizeof *made);
    plait_conditions entered = plait_conditions_enter(&chosen);
    plait_status status = made ? build(made, pipeline, input, chosen) : PLAIT_ERROR_MEMORY;
    plait_conditions_leave(&entered);
    if (status == PLAIT_OK)
        *plan = made;
    else
        plait_plan_release(made);
    return status;
}

void plait_plan_release(plait_plan *plan) {
    if (!plan)
        return;
    dismantle(plan);
    plait_pipeline_release(plan->pipeline);
    plait_recording_release(plan->input);
    plait_device_release(plan->options.device);
    plait_free(plan);
}

const plait_description *plait_plan_describe(const plait_plan *plan) {
    return plan->output;
}

const plait_summary *plait_plan_summary(const plait_plan *plan) {
    return &plan->summary;
}

const plait_signal *plait_plan_signal(const plait_plan *plan) {
    return &plan->chain.output;
}

static plait_status check_range(const plait_description *description, plait_range range) {
    int64_t frames = plait_description_frames(description);
    if (range.start > range.stop && range.start <= frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the start, sample %" PRId64 ", is after the stop, %" PRId64, range.start,
                          range.stop);
    if (range.start < 0 || range.start > frames || range.stop > frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "samples %" PRId64 " to %" PRId64
                          " are not a range of the recording, which has %" PRId64,
                          range.start, range.stop, frames);
    return PLAIT_OK;
}

plait_status plait_plan_check_range(const plait_plan *plan, plait_range range) {
    return check_range(plan->output, range);
}

static int64_t map_frame(const plait_plan *plan, int64_t frame) {
    const plait_description *input = plan->chain.input.description;
    if (frame == plait_description_frames(input))
        return plait_description_frames(plan->output);
    int64_t index = plait_description_find_segment(input, frame);
    int64_t offset = frame - plait_description_segment(input, index)->frames.start;
    plait_range segment = plait_description_segment(plan->output, index)->frames;
    return segment.start +
           plait_min(plait_scale_up(offset, plan->chain.ratio), segment.stop - segment.start);
}

plait_status plait_plan_map_range(const plait_plan *plan, plait_range input, plait_range *output) {
    if (!plan || !output)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_map_range was given NULL");
    PLAIT_TRY(check_range(plan->chain.input.description, input));
    *output = (plait_range){map_frame(plan, input.start), map_frame(plan, input.stop)};
    return PLAIT_OK;
}

plait_status plait_plan_remake_chain(plait_plan *plan) {
    plait_chain chain = {.muted = PLAIT_MAX_STAGES};
    plait_conditions entered = plait_conditions_enter(&plan->options);
    plait_status status = plait_chain_make(
        &chain, plan->pipeline, plait_recording_describe(plan->input), plan->options.observer);
    plait_conditions_leave(&entered);
    if (status != PLAIT_OK) {
        plait_chain_release(&chain);
        return status;
    }
    plait_engine_release(&plan->engine);
    plait_chain_release(&plan->chain);
    plan->chain = chain;
    plan->chain.muted = 0;
    return PLAIT_OK;
}

static plait_status restart_engine(plait_plan *plan) {
    if (plan->pipe)
        plait_pipe_unreserve(plan->pipe);
    plait_conditions entered = plait_conditions_enter(&plan->options);
    plait_status status = start_engine(plan);
    plait_conditions_leave(&entered);
    return status == PLAIT_OK && plan->pipe ? reserve_pipe(plan) : status;
}

plait_status plait_plan_lend(plait_plan *plan, int64_t least, int64_t wanted, int64_t *granted) {
    int64_t memory = plan->options.memory;
    *granted = wanted;
    if (memory == 0 || wanted == 0)
        return PLAIT_OK;
    if (!plan->engine.chain && plan->chain.count > 0)
        PLAIT_TRY(restart_engine(plan));
    int64_t own = plan->engine.chain ? plan->engine.least_bytes
                                     : plait_copy_least_bytes(plan->input, plan->output);
    int64_t halves = plan->pipe && plan->chain.count == 0 ? 2 : 1; /* as reserve_pipe parted it */
    if (own > memory - least)
        return plait_budget_refuse(halves * memory, halves * (own + least), "");
    plan->lent = plait_clamp(plait_min(memory / 2, memory - own), least, wanted);
    if (plan->engine.bytes > plait_plan_memory(plan)) {
        PLAIT_TRY(plait_plan_remake_chain(plan));
        PLAIT_TRY(restart_engine(plan));
    }
    *granted = plan->engine.chain ? plait_min(memory - plan->engine.bytes, wanted) : plan->lent;
    return PLAIT_OK;
}

static plait_status fit(plait_plan *plan, plait_observer observer) {
    if (!plan->engine.chain)
        PLAIT_TRY(restart_engine(plan));
    return plait_fit_chain(&plan->engine, observer);
}

plait_status plait_plan_fit(plait_plan *plan) {
    plait_conditions entered = plait_conditions_enter(&plan->options);
    plait_status status = plan->chain.count > 0 ? fit(plan, plan->options.observer) : PLAIT_OK;
    plait_conditions_leave(&entered);
    return status;
}

plait_status plait_plan_get_pipeline(plait_plan *plan, plait_pipeline **pipeline) {
    if (!plan || !pipeline)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_get_pipeline was given NULL");
    *pipeline = NULL;
    PLAIT_TRY(plait_plan_fit(plan));
    return plait_pipeline_copy(plan->pipeline, pipeline);
}

static plait_status run_job(void *context, plait_job *job) {
    plait_plan *plan = context;
    const plait_plan_options *options = &plan->options;
    if (plan->chain.count == 0 && !job->scanner)
        return plait_copy_run(plan->input, plan->output, options->chunk, plait_plan_memory(plan),
                              job);
    PLAIT_TRY(fit(plan, job->observer));
    return plait_engine_run(&plan->engine, job);
}

/* `*stop` is changed only if the input is a pipe that ends sooner. */
static plait_status dispatch(plait_plan *plan, plait_job *job, int64_t *stop) {
    job->observer = plan->options.observer;
    if (job->silent)
        job->observer.progress = NULL;
    plait_conditions entered = plait_conditions_enter(&plan->options);
    plait_status status =
        plan->pipe && job->range_count > 0
            ? plait_piped_run(plan->pipe, &plan->chain, plan->demand, job, run_job, plan, stop)
            : run_job(plan, job);
    plait_conditions_leave(&entered);
    return status;
}

plait_status plait_plan_run(plait_plan *plan, plait_range range, plait_job job) {
    double started = plait_clock_seconds();
    job.activity = "running";
    job.ranges = &range;
    job.range_count = range.start < range.stop;
    plait_status status = dispatch(plan, &job, &range.stop);
    plan->summary = (plait_summary){plan->summary.device, range.stop - range.start, job.clipped,
                                    .seconds = plait_clock_seconds() - started};
    return status;
}

plait_status plait_plan_stream(plait_plan *plan, plait_stream **stream) {
    if (plan->chain.output.columns.analogue == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "every channel is digital");
    if (!plan->engine.chain)
        PLAIT_TRY(restart_engine(plan));
    *stream = plan->engine.compute;
    return PLAIT_OK;
}

plait_status plait_plan_scan(plait_plan *plan, plait_job job) {
    for (int i = 0; i < job.range_count; i++)
        PLAIT_TRY(plait_plan_check_range(plan, job.ranges[i]));
    if (plan->pipe && job.range_count > 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pipe cannot be sampled: read a file");
    plait_stream *stream = NULL;
    PLAIT_TRY(plait_plan_stream(plan, &stream));
    int64_t stop = 0;
    return dispatch(plan, &job, &stop);
}

typedef struct memory_sink {
    char *next;
    int64_t frame_bytes;
} memory_sink;

static plait_status sink_to_memory(void *context, const void *frames, int64_t count) {
    memory_sink *sink = context;
    memcpy(sink->next, frames, (size_t)(count * sink->frame_bytes));
    sink->next += count * sink->frame_bytes;
    return PLAIT_OK;
}

plait_status plait_plan_read(plait_plan *plan, plait_range range, void *frames) {
    if (!plan || !frames)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_read was given NULL");
    PLAIT_TRY(plait_plan_check_range(plan, range));
    memory_sink sink = {frames, (int64_t)plait_description_frame_bytes(plan->output)};
    plait_array_storage storage;
    plait_array *in_place = plan->chain.count > 0 && plan->engine.chain && !plan->pipe
                                ? plait_engine_wrap(&plan->engine, &plan->engine.output, frames,
                                                    range.stop - range.start, &storage)
                                : NULL;
    plait_status status =
        plait_plan_run(plan, range,
                       in_place ? (plait_job){.output = plait_array_span(in_place)}
                                : (plait_job){.sink = sink_to_memory, .context = &sink});
    plait_array_release(in_place);
    return status;
}

static plait_status check_span(const plait_plan *plan, plait_span span, const plait_port *port,
                               const char *name) {
    plait_dtype dtype = plait_description_dtype(port->stored);
    int64_t count =
        plait_description_frames(port->stored) * plait_description_channels(port->stored);
    if (port->unconverted)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "this plan's %s is converted to or from %s on the host: use "
                          "plait_plan_read",
                          name, plait_dtype_name(dtype));
    if (!span.buffer || plait_buffer_device(span.buffer) != plan->options.device ||
        plait_buffer_dtype(span.buffer) != dtype || span.count != count || span.first < 0 ||
        span.first > plait_buffer_count(span.buffer) - count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the %s must be %" PRId64 " values of %s, in a buffer of %s", name, count,
                          plait_dtype_name(dtype), plan->summary.device);
    return PLAIT_OK;
}

plait_status plait_plan_apply(plait_plan *plan, plait_span output, plait_span input) {
    if (!plan || plan->chain.count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_apply needs a plan with a stage");
    if (plan->pipe)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_apply needs a known length");
    if (!plan->engine.chain)
        PLAIT_TRY(restart_engine(plan));
    PLAIT_TRY(check_span(plan, input, &plan->engine.input, "input"));
    PLAIT_TRY(check_span(plan, output, &plan->engine.output, "output"));
    if (input.buffer == output.buffer && input.first < output.first + output.count &&
        output.first < input.first + input.count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the output overlaps the input");
    plait_range all = {0, plait_description_frames(plan->output)};
    return plait_plan_run(plan, all, (plait_job){.input = input, .output = output});
}
