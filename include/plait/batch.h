/* Many outputs from many sessions, named from patterns. docs/sessions.md describes it.
 *
 * Each input is searched for the streams of runs. Each stream is read once, for all its outputs. An
 * output that is already there and matches is skipped, and one that fails does not stop the others.
 * One thread at a time may use a batch. */
#ifndef PLAIT_BATCH_H
#define PLAIT_BATCH_H

#include <plait/file.h>
#include <plait/plan.h>

typedef struct plait_batch plait_batch;

PLAIT_API plait_status plait_batch_create(plait_batch **batch);
PLAIT_API void plait_batch_release(plait_batch *batch);

/* Adds an output of each stream, and copies the arguments. The pattern is a path with any of
 * {session}, {run}, {gate}, {stream}, {probe} and {shank}. With {shank}, each shank goes through
 * the stages alone, to a file of its own. With {gate} in any pattern, gates are not joined. `dtype`
 * is as in plait_plan_options, whose own takes precedence. */
PLAIT_API plait_status plait_batch_add_output(plait_batch *batch, const char *pattern,
                                              const plait_pipeline *pipeline, plait_dtype dtype);

typedef struct plait_batch_options {
    size_t size;
    /* Each of these three may be NULL. Every stream that `open->stream` matches is taken; among
     * them, probes' AP bands and other obvious streams have precedence. `plan->memory` is for all
     * the outputs of a stream together. With `write->force`, no output is skipped unless
     * `write->resume` is set too. `write->events` must be NULL. */
    const plait_open_options *open;
    const plait_plan_options *plan;
    const plait_write_options *write;
    const char *channels;     /* NULL, or as plait_mask_parse takes them */
    const char *start, *stop; /* NULL, or for plait_description_parse_position */
    /* Also writes each probe's LFP, to the first pattern: a copy of its LF band if it has one, and
     * otherwise its wide band decimated to about 2.5 kHz. */
    bool lfp;
    bool dry_run; /* only lists the outputs */
} plait_batch_options;

#define PLAIT_BATCH_OPTIONS(...) PLAIT_SIZED(plait_batch_options, __VA_ARGS__)

/* Writes the outputs of one file or folder, makes the folders that they need, and adds a result for
 * each. A failure is such a result too: the call itself fails only if it is cancelled, runs out of
 * memory or has bad options. `options` may be NULL. */
PLAIT_API plait_status plait_batch_write(plait_batch *batch, const char *input,
                                         const plait_batch_options *options);

typedef enum plait_batch_state {
    PLAIT_BATCH_PLANNED = 0, /* in a dry run, or when the write was cancelled */
    PLAIT_BATCH_WRITTEN = 1,
    PLAIT_BATCH_SKIPPED = 2, /* it was already there, and matches */
    PLAIT_BATCH_FAILED = 3,
} plait_batch_state;

/* The library owns this struct and may append fields. A string that does not apply is "". */
typedef struct plait_batch_result {
    const char *input, *run, *stream;
    const char *path; /* "" if the input failed before its outputs were known */
    const char *error;
    plait_batch_state state;
    int shank;       /* -1 if the output has all of them */
    int files;       /* of the input, that were joined */
    int channels;    /* these three are 0 unless it was written or skipped */
    int64_t frames;  /* with those that fill gaps */
    double duration; /* of those frames, in seconds */
} plait_batch_result;

PLAIT_API int plait_batch_count(const plait_batch *batch);

/* Valid until the batch is next written or released; NULL if there is no such result. */
PLAIT_API const plait_batch_result *plait_batch_get(const plait_batch *batch, int index);

#endif
