#include <plait/plan.h>

#include <plait/file.h>
#include <plait/pin.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/thread.h"
#include "pipeline/copy.h"
#include "pipeline/fit.h"
#include "pipeline/output.h"
#include "pipeline/piped.h"
#include "pipeline/record.h"
#include "recording/description.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <fenv.h>
#include <inttypes.h>
#include <string.h>

struct plait_plan {
    plait_plan_options options; /* holds a reference to the device, or none without stages */
    plait_recording *input;
    plait_description *output;
    plait_chain chain;
    plait_engine engine; /* unused without stages */
    plait_pipe *pipe;    /* NULL unless the input is one */
    plait_demand demand; /* on the pipe */
    plait_summary summary;
};

/* What is in force while a plan works, here and on the threads that inherit it: a pin, and the
 * default floating-point mode in place of the caller's. */
typedef struct conditions {
    fenv_t callers_mode;
    bool pinned;
} conditions;

static conditions enter(const plait_plan_options *options) {
    conditions entered = {.pinned = !options->fast};
    fegetenv(&entered.callers_mode);
    fesetenv(FE_DFL_ENV);
    if (entered.pinned)
        plait_pin_take();
    return entered;
}

static void leave(const conditions *entered) {
    if (entered->pinned)
        plait_pin_drop();
    fesetenv(&entered->callers_mode);
}

static plait_status check_options(const plait_plan_options *options) {
    if (options->dtype != PLAIT_DTYPE_NONE && !plait_dtype_name(options->dtype))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a dtype", (int)options->dtype);
    if (options->chunk < 0 || options->memory < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the chunk and the memory cannot be negative");
    return PLAIT_OK;
}

static plait_status start_engine(plait_plan *plan, plait_device *device) {
    if (device)
        plan->options.device = plait_device_retain(device);
    else
        PLAIT_TRY(plait_device_open(NULL, NULL, &plan->options.device));
    const plait_device_info *info = plait_device_describe(plan->options.device);
    plan->summary.device = info->id;
    if (!info->same_bytes)
        plait_observer_warn(plan->options.observer,
                            "%s may not give the same bytes as other devices: %s", info->id,
                            info->reason);
    return plait_engine_make(&plan->engine, &plan->chain, plan->input, plan->output,
                             &plan->options);
}

static plait_status refuse_fitting(const plait_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (chain->operators[i]->unfitted)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "%s is fitted to the whole recording, which a pipe does not give at "
                              "once: read a file",
                              chain->entries[i].row->stage.name);
    return PLAIT_OK;
}

/* Without stages, the pipe and the copier each get half of the memory. */
static plait_status reserve_pipe(plait_plan *plan) {
    if (plan->chain.count > 0) {
        plan->demand = plait_chain_demand(&plan->chain, plan->engine.chunk);
    } else {
        plan->options.memory = plait_divide_up(plan->options.memory, 2);
        plan->demand =
            plait_piped_plain_demand(plan->pipe, plan->options.chunk, plan->options.memory);
    }
    return plait_piped_reserve(plan->pipe, plan->demand);
}

static plait_status build(plait_plan *plan, const plait_pipeline *pipeline, plait_recording *input,
                          plait_plan_options options) {
    const plait_description *description = plait_recording_describe(input);
    plan->options = options;
    plan->options.device = NULL;
    plan->options.fast = !plait_pin_is_held(); /* a pin of the caller's lasts as long as the plan */
    plan->input = plait_recording_retain(input);
    plan->summary.device = plait_target_name(PLAIT_TARGET_CPU);
    plan->pipe = plait_recording_traits(input).pipe;
    if (plait_description_frames(description) == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the recording has no frames");
    PLAIT_TRY(plait_chain_make(&plan->chain, pipeline, description, options.observer));
    plait_dtype dtype = options.dtype ? options.dtype : plait_description_dtype(description);
    PLAIT_TRY(plait_output_describe(description, &plan->chain.output, dtype, &plan->output));
    if (plan->pipe)
        PLAIT_TRY(refuse_fitting(&plan->chain));
    if (plan->chain.count > 0)
        PLAIT_TRY(start_engine(plan, options.device));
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
    conditions entered = enter(&chosen);
    plait_status status = made ? build(made, pipeline, input, chosen) : PLAIT_ERROR_MEMORY;
    leave(&entered);
    if (status == PLAIT_OK)
        *plan = made;
    else
        plait_plan_release(made);
    return status;
}

void plait_plan_release(plait_plan *plan) {
    if (!plan)
        return;
    plait_engine_release(&plan->engine);
    plait_chain_release(&plan->chain);
    plait_description_release(plan->output);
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

static plait_status check_range(const plait_plan *plan, plait_range range) {
    int64_t frames = plait_description_frames(plan->output);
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

static plait_status run_job(void *context, plait_job *job) {
    plait_plan *plan = context;
    const plait_plan_options *options = &plan->options;
    if (plan->chain.count == 0)
        return plait_copy_run(plan->input, plan->output, options->chunk, options->memory, job);
    PLAIT_TRY(plait_fit_chain(&plan->engine, job->observer));
    return plait_engine_run(&plan->engine, job);
}

/* `job` says where the result goes; the rest is filled in here. */
static plait_status run(plait_plan *plan, plait_range range, plait_job job) {
    double started = plait_clock_seconds();
    job.activity = "running";
    job.observer = plan->options.observer;
    job.ranges = &range;
    job.range_count = range.start < range.stop;
    conditions entered = enter(&plan->options);
    plait_status status =
        plan->pipe ? plait_piped_run(plan->pipe, plan->demand, &job, run_job, plan, &range.stop)
                   : run_job(plan, &job);
    leave(&entered);
    plan->summary = (plait_summary){plan->summary.device, range.stop - range.start, job.clipped,
                                    plait_clock_seconds() - started};
    return status;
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
    PLAIT_TRY(check_range(plan, range));
    memory_sink sink = {frames, (int64_t)plait_description_frame_bytes(plan->output)};
    return run(plan, range, (plait_job){.sink = sink_to_memory, .context = &sink});
}

typedef struct file_sink {
    plait_writer *writer;
    int64_t frame_bytes;
    bool all_zero;
} file_sink;

static plait_status sink_to_file(void *context, const void *frames, int64_t count) {
    file_sink *sink = context;
    for (int64_t i = 0; sink->all_zero && i < count * sink->frame_bytes; i++)
        sink->all_zero = ((const char *)frames)[i] == 0;
    return plait_writer_write(sink->writer, frames, count);
}

/* Integers keep the input's gain, which for floats in volts is far too coarse. */
static void warn_of_zeros(const plait_plan *plan) {
    plait_dtype from = plait_description_dtype(plait_recording_describe(plan->input));
    plait_dtype to = plait_description_dtype(plan->output);
    if (plait_dtype_is_float(from) && !plait_dtype_is_float(to))
        plait_observer_warn(plan->options.observer,
                            "every sample rounds to 0 as %s: write floats to keep small values",
                            plait_dtype_name(to));
}

static plait_status create_writer(const plait_plan *plan, plait_range range, const char *path,
                                  const plait_write_options *options, plait_writer **writer) {
    plait_description *part = NULL;
    plait_status status = plait_description_copy(plan->output, &part);
    if (status == PLAIT_OK)
        status = plait_description_slice(part, range);
    if (status == PLAIT_OK)
        status = plait_writer_create(
            path, part,
            PLAIT_WRITER_OPTIONS(.force = options->force, .threads = options->threads,
                                 .source = plan->input, .observer = plan->options.observer),
            writer);
    plait_description_release(part);
    return status;
}

plait_status plait_plan_write(plait_plan *plan, plait_range range, const char *path,
                              const plait_write_options *options) {
    if (!plan || !path)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write was given NULL");
    plait_write_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    PLAIT_TRY(check_range(plan, range));
    if (range.start == range.stop)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the range from sample %" PRId64 " to %" PRId64 " is empty", range.start,
                          range.stop);

    double started = plait_clock_seconds();
    file_sink sink = {NULL, (int64_t)plait_description_frame_bytes(plan->output), true};
    plait_text record = {0};
    plait_status status = create_writer(plan, range, path, &chosen, &sink.writer);
    if (status == PLAIT_OK)
        status = run(plan, range, (plait_job){.sink = sink_to_file, .context = &sink});
    range.stop = range.start + plan->summary.frames;
    if (status == PLAIT_OK && sink.all_zero)
        warn_of_zeros(plan);
    if (status == PLAIT_OK)
        status = plait_record_write(&plan->chain, plait_recording_describe(plan->input), range,
                                    &plan->options, plan->summary.clipped, &record);
    if (status == PLAIT_OK)
        status = plait_writer_finish(sink.writer, record.data);
    plait_text_release(&record);
    plait_writer_release(sink.writer);
    plan->summary.seconds = plait_clock_seconds() - started;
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
    PLAIT_TRY(check_span(plan, input, &plan->engine.input, "input"));
    PLAIT_TRY(check_span(plan, output, &plan->engine.output, "output"));
    if (input.buffer == output.buffer && input.first < output.first + output.count &&
        output.first < input.first + input.count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the output overlaps the input");
    plait_range all = {0, plait_description_frames(plan->output)};
    return run(plan, all, (plait_job){.input = input, .output = output});
}
