/* What the calls that analyse a plan's output share. */
#ifndef PLAIT_PIPELINE_ANALYSIS_ANALYSIS_H
#define PLAIT_PIPELINE_ANALYSIS_ANALYSIS_H

#include <plait/measure.h>

#include "dsp/measure/blocker.h"
#include "pipeline/plan.h"

typedef struct plait_analysis {
    plait_plan *plan;
    plait_range range;
    const plait_signal *signal;
    plait_stream *stream;
    int channels; /* of the output, digital ones included */
} plait_analysis;

/* Checks the plan and the range, and does the work under the plan's conditions. */
plait_status plait_analysis_run(plait_plan *plan, plait_range range,
                                plait_status work(const plait_analysis *analysis, void *context),
                                void *context);

/* Gives the blocker a run for each segment of `range`, with the frame numbers of the whole
 * output. */
plait_status plait_analysis_feed(const plait_analysis *analysis, const char *activity,
                                 plait_range range, plait_blocker *blocker);

/* Fails if the input is a pipe. `what` is the subject of the message. */
plait_status plait_analysis_need_file(const plait_analysis *analysis, const char *what);

/* Turns a value for each analogue column into one for each channel. `to` may be NULL. */
void plait_analysis_report(const plait_analysis *analysis, double *to, const double *columns);

/* The parts of plait_plan_measure. `mean` has a value for each analogue column. */
plait_status plait_measure_noise(const plait_analysis *analysis, const plait_measures *measures);
plait_status plait_measure_covariance(const plait_analysis *analysis, const double *mean,
                                      const plait_measures *measures);

#endif
