/* The inside of a plan. */
#ifndef PLAIT_PIPELINE_PLAN_PLAN_H
#define PLAIT_PIPELINE_PLAN_PLAN_H

#include <plait/plan.h>
#include <plait/quality.h>

#include "pipeline/engine/engine.h"
#include "recording/observer.h"

#include <fenv.h>

/* What the caller was told of a bad_channels stage. It outlasts the chain, which may be remade. */
typedef struct plait_quality_list {
    plait_quality *items;
    plait_description *input; /* the stage's, which holds the items' channels */
} plait_quality_list;

struct plait_plan {
    plait_plan_options options; /* holds a reference to the device, if one was given or opened */
    plait_pipeline *pipeline;   /* a copy, which gains the values that are fitted */
    plait_recording *input;
    plait_description *described; /* what plait_plan_describe gives */
    plait_description *output;    /* what jobs deliver: that, or one that plan/storage.h chose */
    struct plait_levels *levels;  /* NULL until they are measured */
    double input_peak;            /* as in plait_signal */
    bool readable;                /* `described` is known to hold the result */
    plait_chain chain;
    plait_engine engine;     /* without stages, it is made only for a scan */
    struct plait_pipe *pipe; /* NULL unless the input is one */
    plait_demand demand;     /* on the pipe */
    plait_summary summary;
    plait_warning_log log;       /* that options.observer leads to */
    plait_warning_log write_log; /* of the latest write alone */
    plait_quality_list qualities[PLAIT_MAX_STAGES];
    int64_t lent; /* bytes of options.memory that its own buffers leave to what takes its output */
};

/* Adds the warnings of its input, its stages and its latest write, as plait_warnings_add does. */
void plait_plan_list_warnings(const plait_plan *plan, plait_text *lines);

/* Sets options.device, unless it is set. */
plait_status plait_plan_choose_device(plait_plan *plan);

/* What is in force while a plan works, here and on the threads that inherit it: a pin, and the
 * default floating-point mode in place of the caller's. */
typedef struct plait_conditions {
    fenv_t callers_mode;
    bool pinned;
} plait_conditions;

plait_conditions plait_conditions_enter(const plait_plan_options *options);
void plait_conditions_leave(const plait_conditions *entered);

/* Fails unless the output has all of those frames. */
plait_status plait_plan_check_range(const plait_plan *plan, plait_range range);

/* The last frame of the input that is no later than a frame of the output. */
int64_t plait_plan_trace_frame(const plait_plan *plan, int64_t frame);

/* Makes the chain again from the pipeline, whose output is as it was. A failure changes nothing.
 * The engine is made anew when it is next needed. */
plait_status plait_plan_remake_chain(plait_plan *plan);

/* Lends some of the limit on memory to a writer or an analysis: at least `least` bytes, and up to
 * `wanted` if that is no more than half. The chunk shrinks to suit, which may change the stream.
 * `*granted` is from the one to the other. If `least` cannot be had, the error states the minimum.
 */
plait_status plait_plan_lend(plait_plan *plan, int64_t least, int64_t wanted, int64_t *granted);

/* The limit for its own buffers; 0 without one. */
int64_t plait_plan_memory(const plait_plan *plan);

/* Makes the engine, unless there is one. */
plait_status plait_plan_start(plait_plan *plan);

/* Fits the stages that are not fitted yet. */
plait_status plait_plan_fit(plait_plan *plan);

/* Whether its engine could put a whole range straight into a span, with no sink between. */
static inline bool plait_plan_fills_spans(const plait_plan *plan) {
    return plan->chain.count > 0 && plan->engine.chain && !plan->pipe;
}

/* Runs one range. `job` says where the result goes; the rest is filled in. */
plait_status plait_plan_run(plait_plan *plan, plait_range range, plait_job job);

/* What the stages make of the recording. */
const plait_signal *plait_plan_signal(const plait_plan *plan);

/* The stream that a scanner will be given, for setting it up and for collecting its results. */
plait_status plait_plan_stream(plait_plan *plan, plait_stream **stream);

/* Fits the stages, and gives the job's scanner its ranges of the output, which do not overlap. A
 * pipe has one range. It works without stages too. No part is longer than the engine's long chunk.
 */
plait_status plait_plan_scan(plait_plan *plan, plait_job job);

#endif
