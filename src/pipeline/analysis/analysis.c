#include "pipeline/analysis/analysis.h"

#include "base/error.h"

#include <math.h>

plait_status plait_analysis_run(plait_plan *plan, plait_range range,
                                plait_status work(plait_analysis *analysis, void *context),
                                void *context) {
    if (!plan)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the plan is NULL");
    PLAIT_TRY(plait_plan_check_range(plan, range));
    plait_analysis analysis = {.plan = plan,
                               .range = range,
                               .signal = plait_plan_signal(plan),
                               .channels = plait_description_channels(plan->output)};
    PLAIT_TRY(plait_signal_check_peak(analysis.signal, PLAIT_SIGNAL_FLOOR));
    plait_run_mode entered = plait_run_mode_enter(&plan->options);
    plait_status status = plait_plan_stream(plan, &analysis.stream);
    if (status == PLAIT_OK)
        status = work(&analysis, context);
    plait_run_mode_leave(&entered);
    return status;
}

plait_status plait_analysis_reserve(plait_analysis *analysis, int64_t least, int64_t wanted) {
    PLAIT_TRY(plait_plan_reserve_memory(analysis->plan, least, wanted, &analysis->room));
    return plait_plan_stream(analysis->plan, &analysis->stream);
}

static plait_status feed(void *context, plait_stream *stream, plait_frames frames,
                         const plait_segment *segment) {
    if (frames.range.start == 0)
        PLAIT_TRY(plait_rechunker_end_run(context, stream));
    frames.range.start += segment->frames.start;
    frames.range.stop += segment->frames.start;
    return plait_rechunker_add(context, stream, frames);
}

plait_status plait_analysis_feed(const plait_analysis *analysis, const char *activity,
                                 plait_range range, plait_rechunker *rechunker) {
    plait_job job = {.activity = activity,
                     .ranges = &range,
                     .range_count = range.start < range.stop,
                     .required = &analysis->range,
                     .scanner = feed,
                     .context = rechunker};
    PLAIT_TRY(plait_plan_scan(analysis->plan, job));
    return plait_rechunker_end_run(rechunker, analysis->stream);
}

plait_status plait_analysis_need_file(const plait_analysis *analysis, const char *what) {
    if (analysis->plan->pipe)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%s needs the whole recording, which a pipe does not give at once: read "
                          "a file",
                          what);
    return PLAIT_OK;
}

void plait_analysis_report(const plait_analysis *analysis, double *to, const double *columns) {
    for (int channel = 0; to && channel < analysis->channels; channel++)
        to[channel] = NAN;
    for (int column = 0; to && column < analysis->signal->columns.analogue; column++)
        to[analysis->signal->channels[column]] = columns[column];
}
