/* One request to a plan: which frames, and where they go. */
#ifndef PLAIT_PIPELINE_ENGINE_JOB_H
#define PLAIT_PIPELINE_ENGINE_JOB_H

#include <plait/observer.h>
#include <plait/recording.h>

#include "dsp/signal.h"

/* Takes packed frames of the output, in order, perhaps on a thread of the run's own. */
typedef plait_status plait_sink(void *context, const void *frames, int64_t count);

/* Takes float32 frames on the device, in order and in parts of any length, on the caller's thread.
 * Their numbers count from the start of the segment. It may overwrite them. */
typedef plait_status plait_scanner(void *context, plait_stream *stream, plait_frames frames,
                                   const plait_segment *segment);

typedef struct plait_job {
    const char *activity;
    plait_observer observer;
    int skipped; /* operators at the end of the chain that take no part; only for a scanner */
    const plait_range *ranges; /* in ascending order */
    int range_count;
    const plait_range *required; /* NULL, or all that a pipe must reach: the rest is a margin */
    plait_span input;            /* if it has a buffer, it stands in for the recording */
    plait_recording *source;     /* NULL, or a view through which to read the recording */
    bool silent;                 /* it is part of a larger job, which reports the progress */
    int64_t length; /* 0, or what to take for that of a recording that does not know its own */

    /* Exactly one of these three takes the result. */
    plait_sink *sink;
    plait_span output; /* for the first range, which is the only one */
    plait_scanner *scanner;

    void *context;   /* of the sink or the scanner */
    int64_t clipped; /* counts up */
    int64_t *tally;  /* NULL, or a count for the sink: it has the frames' clipped samples by then */
} plait_job;

static inline plait_status plait_job_deliver(plait_job *job, const void *frames, int64_t count,
                                             int64_t clipped) {
    job->clipped += clipped;
    if (job->tally)
        *job->tally += clipped;
    return job->sink(job->context, frames, count);
}

#endif
