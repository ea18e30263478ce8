/* The requests that a plan serves (fit, read, scan, apply, channel quality), as jobs for its
 * engine, or for a plain copy if it has no stages. */
#include <plait/array.h>
#include <plait/quality.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"
#include "dsp/quality/bad_channels.h"
#include "dsp/routine.h"
#include "pipeline/engine/copy.h"
#include "pipeline/engine/engine.h"
#include "pipeline/engine/piped.h"
#include "pipeline/plan/plan.h"
#include "pipeline/plan/storage.h"
#include "recording/description.h"

#include <string.h>

static plait_status fit(plait_plan *plan, plait_observer observer) {
    PLAIT_TRY(plait_plan_start(plan));
    return plait_fit_chain(&plan->engine, observer);
}

plait_status plait_plan_fit(plait_plan *plan) {
    plait_run_mode entered = plait_run_mode_enter(&plan->options);
    plait_status status = plan->chain.count > 0 ? fit(plan, plan->options.observer) : PLAIT_OK;
    plait_run_mode_leave(&entered);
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
    plait_run_mode entered = plait_run_mode_enter(&plan->options);
    plait_status status =
        plan->pipe && job->range_count > 0
            ? plait_piped_run(plan->pipe, &plan->chain, plan->demand, job, run_job, plan, stop)
            : run_job(plan, job);
    plait_run_mode_leave(&entered);
    return status;
}

plait_status plait_plan_run(plait_plan *plan, plait_range range, plait_job job) {
    double started = plait_clock_seconds();
    job.activity = "running";
    job.ranges = &range;
    job.range_count = range.start < range.stop;
    plait_status status = dispatch(plan, &job, &range.stop);
    plan->summary = (plait_summary){.device = plan->summary.device,
                                    .frames = range.stop - range.start,
                                    .clipped = job.clipped,
                                    .seconds = plait_clock_seconds() - started,
                                    .stored = plan->output};
    return status;
}

plait_status plait_plan_stream(plait_plan *plan, plait_stream **stream) {
    if (plan->chain.output.columns.analogue == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "every channel is digital");
    PLAIT_TRY(plait_plan_start(plan));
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
    PLAIT_TRY(plait_storage_prepare_read(plan));
    memory_sink sink = {frames, (int64_t)plait_description_frame_bytes(plan->output)};
    plait_array_storage storage;
    plait_array *in_place = plait_plan_fills_spans(plan)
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

static plait_status check_span(const plait_plan *plan, plait_span span,
                               const plait_converter *converter, const char *name) {
    plait_dtype dtype = plait_description_dtype(converter->stored);
    int64_t count =
        plait_description_frames(converter->stored) * plait_description_channels(converter->stored);
    if (converter->unconverted)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "this plan's %s is converted to or from %s on the host: use "
                          "plait_plan_read",
                          name, plait_dtype_name(dtype));
    return plait_span_require(span, name, plan->options.device, dtype, count);
}

plait_status plait_plan_apply(plait_plan *plan, plait_span output, plait_span input) {
    if (!plan || plan->chain.count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_apply needs a plan with a stage");
    if (plan->pipe)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_apply needs a known length");
    PLAIT_TRY(plait_storage_restore(plan, NULL));
    PLAIT_TRY(plait_plan_start(plan));
    PLAIT_TRY(check_span(plan, input, &plan->engine.input, "input"));
    PLAIT_TRY(check_span(plan, output, &plan->engine.output, "output"));
    if (input.buffer == output.buffer && input.first < output.first + output.count &&
        output.first < input.first + input.count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the output overlaps the input");
    plait_range all = {0, plait_description_frames(plan->output)};
    return plait_plan_run(plan, all, (plait_job){.input = input, .output = output});
}

/* Fits the plan and caches a bad_channels stage's verdict on each spatial column. The verdicts
 * point into the list's own copy of the stage's input description. */
static plait_status make_quality_list(plait_plan *plan, int stage) {
    PLAIT_TRY(plait_plan_fit(plan));
    plait_quality_list *list = &plan->qualities[stage];
    const plait_operator *inspector = plan->chain.operators[stage];
    const plait_signal *input = &inspector->input;
    if (!list->input)
        PLAIT_TRY(plait_description_copy(input->description, &list->input));
    list->items = plait_allocate((size_t)input->columns.spatial, sizeof *list->items);
    if (!list->items)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < input->columns.spatial; column++) {
        plait_quality *item = &list->items[column];
        *item = plait_bad_channels_report(inspector, column);
        item->stage = stage;
        item->channel = plait_description_channel(list->input, input->channels[column]);
    }
    return PLAIT_OK;
}

plait_status plait_plan_get_quality(plait_plan *plan, size_t index, const plait_quality **quality) {
    if (!plan || !quality)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_get_quality was given NULL");
    *quality = NULL;
    for (int stage = 0; stage < plan->chain.count; stage++) {
        if (plan->chain.entries[stage].row != &plait_bad_channels_stage)
            continue;
        size_t count = (size_t)plan->chain.operators[stage]->input.columns.spatial;
        if (index < count) {
            if (!plan->qualities[stage].items)
                PLAIT_TRY(make_quality_list(plan, stage));
            *quality = &plan->qualities[stage].items[index];
            return PLAIT_OK;
        }
        index -= count;
    }
    return PLAIT_OK;
}
