/* The inside of a plan. */
#ifndef PLAIT_PIPELINE_PLAN_PLAN_H
#define PLAIT_PIPELINE_PLAN_PLAN_H

#include <plait/plan.h>
#include <plait/quality.h>

#include "pipeline/engine/engine.h"
#include "recording/observer.h"

#include <fenv.h>

/* The results of a bad_channels stage, as given to the caller. They outlive the chain, which may be
 * rebuilt. */
typedef struct plait_quality_list {
    plait_quality *items;
    plait_description *input; /* the stage's, which holds the items' channels */
} plait_quality_list;

struct plait_plan {
    plait_plan_options options; /* holds a reference to the device, if one was given or opened */
    plait_pipeline *pipeline;   /* a copy, in which fitted values are stored */
    plait_recording *input;
    plait_description *described; /* what plait_plan_describe gives */
    plait_description *output; /* what jobs deliver: `described`, or as chosen by plan/storage.h */
    struct plait_levels *levels; /* NULL until they are measured */
    double input_peak;           /* as in plait_signal */
    bool readable;               /* `described` has been checked to hold the result */
    plait_chain chain;
    plait_engine engine;     /* without stages, it is made only for a scan */
    struct plait_pipe *pipe; /* NULL unless the input is one */
    plait_demand demand;     /* what the pipe must buffer */
    plait_summary summary;
    plait_warning_log log;       /* options.observer goes through this log */
    plait_warning_log write_log; /* the warnings of the latest write only */
    plait_quality_list qualities[PLAIT_MAX_STAGES];
    int64_t reserved; /* bytes of options.memory set aside for a writer or an analysis */
};

/* Adds the warnings of the plan's input, stages and latest write, as plait_warnings_add does. */
void plait_plan_list_warnings(const plait_plan *plan, plait_text *lines);

/* Sets options.device, unless it is set. */
plait_status plait_plan_choose_device(plait_plan *plan);

/* The thread's mode while a plan works: pinned unless the plan is fast, and in the default
 * floating-point environment. Threads that it starts inherit the mode. This resets the whole
 * <fenv.h> environment, which the C library also obeys; base/float_mode.h sets only the vector
 * unit, for kernels and operators. */
typedef struct plait_run_mode {
    fenv_t callers_mode;
    bool pinned;
} plait_run_mode;

plait_run_mode plait_run_mode_enter(const plait_plan_options *options);
void plait_run_mode_leave(const plait_run_mode *entered);

/* Fails unless the output has all of those frames. */
plait_status plait_plan_check_range(const plait_plan *plan, plait_range range);

/* The last frame of the input that is no later than a frame of the output. */
int64_t plait_plan_input_frame(const plait_plan *plan, int64_t frame);

/* Rebuilds the chain from the pipeline, whose output description must be unchanged. A failure
 * changes nothing. The engine is rebuilt when it is next needed. */
plait_status plait_plan_remake_chain(plait_plan *plan);

/* Sets aside part of the memory limit for a writer or an analysis: at least `least` bytes, and up
 * to `wanted` as long as that is at most half. `*granted` is between the two. The plan's chunk
 * shrinks to make room, which may replace its stream. If `least` does not fit, the error states the
 * minimum. */
plait_status plait_plan_reserve_memory(plait_plan *plan, int64_t least, int64_t wanted,
                                       int64_t *granted);

/* The memory limit for the plan's own buffers; 0 if there is none. */
int64_t plait_plan_memory(const plait_plan *plan);

/* Makes the engine, unless there is one. */
plait_status plait_plan_start(plait_plan *plan);

/* Fits the stages that are not fitted yet. */
plait_status plait_plan_fit(plait_plan *plan);

/* Whether the engine can write a whole range directly into a span, without a sink. */
static inline bool plait_plan_fills_spans(const plait_plan *plan) {
    return plan->chain.count > 0 && plan->engine.chain && !plan->pipe;
}

/* Runs one range. `job` says where the result goes; the rest is filled in. */
plait_status plait_plan_run(plait_plan *plan, plait_range range, plait_job job);

/* The signal at the output of the stages. */
const plait_signal *plait_plan_signal(const plait_plan *plan);

/* The stream that a scanner will be given, for setting it up and for collecting its results. */
plait_status plait_plan_stream(plait_plan *plan, plait_stream **stream);

/* Fits the stages, and gives the job's scanner its ranges of the output, which do not overlap. A
 * pipe has one range. It works without stages too. No part is longer than the engine's long chunk.
 */
plait_status plait_plan_scan(plait_plan *plan, plait_job job);

#endif
