/* What the calls that analyse a plan's output share. */
#ifndef PLAIT_PIPELINE_ANALYSIS_ANALYSIS_H
#define PLAIT_PIPELINE_ANALYSIS_ANALYSIS_H

#include <plait/measure.h>

#include "dsp/measure/rechunker.h"
#include "pipeline/plan/plan.h"

typedef struct plait_analysis {
    plait_plan *plan;
    plait_range range;
    const plait_signal *signal;
    plait_stream *stream;
    int64_t room; /* the bytes that the analysis may allocate */
    int channels; /* of the output, digital ones included */
} plait_analysis;

/* Checks the plan and the range, and calls `work` in the plan's run mode. */
plait_status plait_analysis_run(plait_plan *plan, plait_range range,
                                plait_status work(plait_analysis *analysis, void *context),
                                void *context);

/* Sets `room` through plait_plan_reserve_memory. Call it before allocating anything. */
plait_status plait_analysis_reserve(plait_analysis *analysis, int64_t least, int64_t wanted);

/* Gives the re-chunker a run for each segment of `range`, with the frame numbers of the whole
 * output. */
plait_status plait_analysis_feed(const plait_analysis *analysis, const char *activity,
                                 plait_range range, plait_rechunker *rechunker);

/* Fails if the input is a pipe. `what` is the subject of the message. */
plait_status plait_analysis_need_file(const plait_analysis *analysis, const char *what);

/* Turns a value for each analogue column into one for each channel. `to` may be NULL. */
void plait_analysis_report(const plait_analysis *analysis, double *to, const double *columns);

static inline bool plait_wants_components(const plait_measures *measures) {
    return measures->components || measures->variances;
}

/* The parts of plait_plan_measure. `mean` has a value for each analogue column. */
plait_status plait_measure_noise(const plait_analysis *analysis, const plait_measures *measures);
plait_status plait_measure_covariance(const plait_analysis *analysis, const double *mean,
                                      const plait_measures *measures);

/* The median and the noise, for thresholds. Runs of one repeated value, such as filled or muted
 * gaps, are ignored, and the noise is 0 only if too few other samples are left. */
plait_status plait_measure_active_noise(const plait_analysis *analysis, double *medians,
                                        double *noises);

/* The memory that those need. The noise is measured for as many columns at a time as `room` allows,
 * so the analysis reserves between the bytes for one column and for all. */
int64_t plait_measure_noise_bytes(const plait_analysis *analysis, int64_t sample, int64_t columns);
int64_t plait_measure_covariance_bytes(plait_columns columns, const plait_measures *measures);

#endif
