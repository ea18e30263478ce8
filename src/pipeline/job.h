/* One request to a plan: which frames, and where they go. */
#ifndef PLAIT_PIPELINE_JOB_H
#define PLAIT_PIPELINE_JOB_H

#include <plait/buffer.h>
#include <plait/observer.h>
#include <plait/time.h>

/* Takes packed frames of the output, in order, on a thread of the run's own. */
typedef plait_status plait_sink(void *context, const void *frames, int64_t count);

typedef struct plait_job {
    const char *activity;
    plait_observer observer;
    const plait_range *ranges; /* in ascending order */
    int range_count;
    plait_span input; /* if it has a buffer, it stands in for the recording */
    int64_t length;   /* 0, or what to take for that of a recording that does not know its own */

    /* Exactly one of these three takes the result. */
    plait_sink *sink;
    plait_span output;
    const int *fitting; /* the index of the operator that observes it */

    void *context;   /* of the sink */
    int64_t clipped; /* counts up */
} plait_job;

#endif
