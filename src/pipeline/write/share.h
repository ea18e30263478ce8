/* Several plans on one reading of their input.
 *
 * They take turns at each batch of it. What one has read waits for the others in a spool, or in
 * the pipe, and no plan can tell: each just runs one range after another. */
#ifndef PLAIT_PIPELINE_WRITE_SHARE_H
#define PLAIT_PIPELINE_WRITE_SHARE_H

#include "pipeline/plan/plan.h"

/* One plan's part. */
typedef struct plait_turn {
    plait_plan *plan;
    plait_range range; /* of its output */
    plait_sink *sink;
    void *context;
    int64_t *tally; /* as in a job */
} plait_turn;

/* How the input is held, in its frames. */
typedef struct plait_share_holding {
    plait_demand demand; /* the most that any plan asks for */
    int64_t batch;
    int64_t bytes;
    bool holds_halos; /* if not, the plans that look far ahead read those frames for themselves */
} plait_share_holding;

/* `memory` is as in plait_write_options. A pipe is held within the limits of its plans instead. */
plait_share_holding plait_share_measure(const plait_turn *turns, int count, int64_t memory);

/* Runs the turns, whose ranges lie in the `input` range, reading `source` in place of their
 * recording. Each plan's summary is then of its whole range. */
plait_status plait_share_run(const plait_turn *turns, int count, plait_recording *source,
                             plait_range input, int64_t memory);

#endif
