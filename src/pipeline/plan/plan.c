/* Creating a plan, dividing its memory limit, and mapping frames between its input and output. */
#include "pipeline/plan/plan.h"

#include <plait/array.h>
#include <plait/pin.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "pipeline/engine/copy.h"
#include "pipeline/engine/engine.h"
#include "pipeline/engine/piped.h"
#include "pipeline/engine/scaling.h"
#include "pipeline/plan/levels.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>

plait_run_mode plait_run_mode_enter(const plait_plan_options *options) {
    plait_run_mode entered = {.pinned = !options->fast};
    fegetenv(&entered.callers_mode);
    fesetenv(FE_DFL_ENV);
    if (entered.pinned)
        plait_pin_take();
    return entered;
}

void plait_run_mode_leave(const plait_run_mode *entered) {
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

/* Without stages, a pipe and the copier each get half of the memory. */
static int64_t count_shares(const plait_plan *plan) {
    return plan->pipe && plan->chain.count == 0 ? 2 : 1;
}

int64_t plait_plan_memory(const plait_plan *plan) {
    return plait_divide_up(plan->options.memory, count_shares(plan)) - plan->reserved;
}

static plait_status reserve_pipe(plait_plan *plan) {
    plan->demand = plan->engine.chain ? plait_chain_demand(&plan->chain, 0, plan->engine.chunk)
                                      : plait_piped_plain_demand(plan->pipe, plan->options.chunk,
                                                                 plait_plan_memory(plan));
    return plait_piped_reserve(plan->pipe, plan->demand);
}

static plait_status make_chain_and_engine(plait_plan *plan) {
    const plait_description *input = plait_recording_describe(plan->input);
    plait_chain *chain = &plan->chain;
    chain->input.peak = plan->input_peak;
    PLAIT_TRY(plait_chain_make(chain, plan->pipeline, input, plan->options.observer));
    plait_dtype dtype = plan->options.dtype ? plan->options.dtype : plait_description_dtype(input);
    PLAIT_TRY(
        plait_describe_stored(chain->output.description, &chain->output, dtype, &plan->described));
    plan->summary.stored = plan->output = plan->described;
    if (plait_description_frames(input) == PLAIT_UNKNOWN_FRAMES)
        PLAIT_TRY(refuse_fitting(chain));
    return chain->count > 0 ? start_engine(plan) : PLAIT_OK;
}

static void release_chain_and_engine(plait_plan *plan) {
    plait_engine_release(&plan->engine);
    plait_chain_release(&plan->chain);
    if (plan->output != plan->described)
        plait_description_release(plan->output);
    plait_description_release(plan->described);
    plan->described = plan->output = NULL;
}

static plait_status build(plait_plan *plan, const plait_pipeline *pipeline, plait_recording *input,
                          plait_plan_options options) {
    plan->options = options;
    plan->options.observer = plait_warning_log_attach(&plan->log, options.observer);
    plan->options.device = options.device ? plait_device_retain(options.device) : NULL;
    /* The thread holds a pin here unless `fast` was asked for and the caller holds none. So a
     * caller's pin overrides `fast`, for the plan's whole life. */
    plan->options.fast = !plait_pin_is_held();
    plan->input = plait_recording_retain(input);
    plan->summary.device = plait_target_name(PLAIT_TARGET_CPU);
    plan->pipe = plait_recording_traits(input).pipe;
    if (plait_description_frames(plait_recording_describe(input)) == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the recording has no frames");
    /* Stages flush tiny values to zero, so they must know if the whole input is tiny. */
    if (pipeline->count > 0 && !plan->pipe && !plait_recording_traits(input).resident &&
        plait_description_frames(plait_recording_describe(input)) != PLAIT_UNKNOWN_FRAMES)
        PLAIT_TRY(plait_levels_find_small_peak(input, &plan->input_peak));
    PLAIT_TRY(plait_pipeline_copy(pipeline, &plan->pipeline));
    PLAIT_TRY(make_chain_and_engine(plan));
    /* The chain stops at a stage whose output channels depend on its fit, such as one that removes
     * bad channels. Fit it, and build the chain again without repeating the earlier warnings. */
    while (plait_chain_ends_early(&plan->chain)) {
        int fitted = plan->chain.count;
        PLAIT_TRY(plait_fit_chain(&plan->engine, plan->options.observer));
        release_chain_and_engine(plan);
        plan->chain.warned = fitted;
        PLAIT_TRY(make_chain_and_engine(plan));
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
    plait_run_mode entered = plait_run_mode_enter(&chosen);
    plait_status status = made ? build(made, pipeline, input, chosen) : PLAIT_ERROR_MEMORY;
    plait_run_mode_leave(&entered);
    if (status == PLAIT_OK)
        *plan = made;
    else
        plait_plan_release(made);
    return status;
}

void plait_plan_release(plait_plan *plan) {
    if (!plan)
        return;
    release_chain_and_engine(plan);
    for (int i = 0; i < PLAIT_MAX_STAGES; i++) {
        plait_free(plan->qualities[i].items);
        plait_description_release(plan->qualities[i].input);
    }
    plait_free(plan->levels);
    plait_text_release(&plan->log.lines);
    plait_text_release(&plan->write_log.lines);
    plait_pipeline_release(plan->pipeline);
    plait_recording_release(plan->input);
    plait_device_release(plan->options.device);
    plait_free(plan);
}

const plait_description *plait_plan_describe(const plait_plan *plan) {
    return plan->described;
}

const plait_summary *plait_plan_summary(const plait_plan *plan) {
    return &plan->summary;
}

void plait_plan_list_warnings(const plait_plan *plan, plait_text *lines) {
    plait_recording_list_warnings(plan->input, lines);
    plait_warnings_merge(lines, &plan->log.lines);
    plait_warnings_merge(lines, &plan->write_log.lines);
}

const plait_signal *plait_plan_signal(const plait_plan *plan) {
    return &plan->chain.output;
}

plait_status plait_plan_remake_chain(plait_plan *plan) {
    plait_chain chain = {.warned = PLAIT_MAX_STAGES, .input.peak = plan->input_peak};
    plait_run_mode entered = plait_run_mode_enter(&plan->options);
    plait_status status = plait_chain_make(
        &chain, plan->pipeline, plait_recording_describe(plan->input), plan->options.observer);
    plait_run_mode_leave(&entered);
    if (status != PLAIT_OK) {
        plait_chain_release(&chain);
        return status;
    }
    plait_engine_release(&plan->engine);
    plait_chain_release(&plan->chain);
    plan->chain = chain;
    plan->chain.warned = 0;
    return PLAIT_OK;
}

plait_status plait_plan_start(plait_plan *plan) {
    if (plan->engine.chain)
        return PLAIT_OK;
    if (plan->chain.main) /* an earlier start failed part of the way through the operators */
        PLAIT_TRY(plait_plan_remake_chain(plan));
    if (plan->pipe)
        plait_pipe_unreserve(plan->pipe);
    plait_run_mode entered = plait_run_mode_enter(&plan->options);
    plait_status status = start_engine(plan);
    plait_run_mode_leave(&entered);
    return status == PLAIT_OK && plan->pipe ? reserve_pipe(plan) : status;
}

plait_status plait_plan_reserve_memory(plait_plan *plan, int64_t least, int64_t wanted,
                                       int64_t *granted) {
    int64_t shares = count_shares(plan), memory = plait_divide_up(plan->options.memory, shares);
    *granted = wanted;
    if (memory == 0 || wanted == 0)
        return PLAIT_OK;
    if (plan->chain.count > 0)
        PLAIT_TRY(plait_plan_start(plan));
    int64_t own = plan->engine.chain ? plan->engine.least_bytes
                                     : plait_copy_least_bytes(plan->input, plan->output);
    if (own > memory - least)
        return plait_budget_refuse(shares * memory, shares * (own + least), "");
    plan->reserved = plait_clamp(plait_min(memory / 2, memory - own), least, wanted);
    if (plan->engine.bytes > plait_plan_memory(plan)) {
        PLAIT_TRY(plait_plan_remake_chain(plan));
        PLAIT_TRY(plait_plan_start(plan));
    }
    *granted = plan->engine.chain ? plait_min(memory - plan->engine.bytes, wanted) : plan->reserved;
    return PLAIT_OK;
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

/* On another clock, the input frame at or before a frame of the output. */
static int64_t trace_retimed(const plait_plan *plan, int64_t frame) {
    plait_warp warp = plait_chain_digital_change(&plan->chain).warp;
    warp.segment = plait_description_find_segment(plan->output, frame);
    plait_range source = warp.from->segments[warp.retiming->segments[warp.segment].source].frames;
    int64_t row = plait_warp_row(warp, frame - plan->output->segments[warp.segment].frames.start);
    return source.start + plait_clamp(row, 0, plait_range_length(source) - 1);
}

/* The first frame of the output that lies at or after a frame of the input. */
static int64_t map_retimed(const plait_plan *plan, int64_t frame) {
    int64_t low = 0, high = plan->output->frames;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (trace_retimed(plan, middle) < frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t map_frame(const plait_plan *plan, int64_t frame) {
    const plait_description *input = plan->chain.input.description;
    if (frame == plait_description_frames(input))
        return plait_description_frames(plan->output);
    if (plan->chain.retiming)
        return map_retimed(plan, frame);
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

int64_t plait_plan_input_frame(const plait_plan *plan, int64_t frame) {
    const plait_description *input = plait_recording_describe(plan->input);
    if (frame == plan->output->frames)
        return input->frames;
    if (plan->chain.retiming)
        return frame > 0 ? trace_retimed(plan, frame) : 0;
    int64_t index = plait_description_find_segment(plan->output, frame);
    plait_range segment = input->segments[index].frames;
    plait_fraction back = {plan->chain.ratio.denominator, plan->chain.ratio.numerator};
    int64_t offset = plait_scale_down(frame - plan->output->segments[index].frames.start, back);
    return segment.start + plait_min(offset, segment.stop - segment.start);
}
