/* The autotuner: choosing the fastest of several ways to do one thing, by timing them.
 *
 * The winner is cached by name, in memory and on disk, for the device, its driver, the operation,
 * its source, the candidates and the class of its sizes. A cache that is damaged or cannot be
 * written costs only time. */
#ifndef PLAIT_TUNER_H
#define PLAIT_TUNER_H

#include <plait/stream.h>

typedef struct plait_candidate {
    const char *name;
    bool changes_bytes; /* it rounds differently from the first, so a pin rules it out */
} plait_candidate;

typedef struct plait_tuning {
    size_t size;
    const char *operation;
    const char *source; /* such as the kernel's text: when it changes, tuning starts again */
    int64_t sizes[4];   /* sizes with the same bit length share a winner */

    /* Only those that suit this call's own sizes. The first is the default: it wins unless another
     * is clearly faster, and must always work. */
    const plait_candidate *candidates;
    size_t candidate_count;

    /* The callbacks are used only when no winner is known. `prepare` makes scratch data, `run`
     * queues one candidate on it, and `check` then tells whether the answer is right. The first
     * candidate is checked first. One that fails to run, or is wrong, is skipped. `finish` follows
     * `prepare` whatever happens. `prepare` and `finish` may be NULL. */
    plait_status (*prepare)(void *context, plait_stream *stream);
    plait_status (*run)(void *context, plait_stream *stream, size_t candidate);
    plait_status (*check)(void *context, plait_stream *stream, size_t candidate, bool *right);
    void (*finish)(void *context);
    void *context;
} plait_tuning;

#define PLAIT_TUNING(...) PLAIT_SIZED(plait_tuning, __VA_ARGS__)

/* Gives the index of the candidate to use. Trying them blocks, on a stream of the tuner's own; a
 * known winner costs about a microsecond. Threads may tune at once. If memory runs out, the best so
 * far wins, until the device is closed. */
PLAIT_API plait_status plait_tune(plait_device *device, const plait_tuning *tuning, size_t *winner);

#endif
