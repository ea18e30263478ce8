/* A writing is the state of one run that writes the outputs of one or more plans to files. Its
 * steps are separate functions, so that a resumed run, a replay or an assembly can act between
 * them. */
#ifndef PLAIT_PIPELINE_OUTPUT_WRITING_H
#define PLAIT_PIPELINE_OUTPUT_WRITING_H

#include <plait/file.h>

#include "dsp/edits.h"
#include "formats/events/extract.h"
#include "formats/writer.h"
#include "pipeline/output/hashing_reader.h"
#include "pipeline/output/round_robin.h"
#include "pipeline/plan/levels.h"
#include "pipeline/spec/json.h"
#include "recording/gaps.h"

/* The file in OUT.partial/ that holds a run's checkpoints. */
#define PLAIT_JOURNAL_NAME "plait-state"

/* The file that one output goes to, and what is known of the samples written so far. */
typedef struct plait_destination {
    const char *path;
    const plait_description *stored; /* the plan's output, as it is stored */
    plait_observer observer;         /* the plan's observer; warnings also go to its `write_log` */
    bool fills;                      /* gaps are filled on the way to the writer */
    plait_filler *filler;
    plait_writer *writer;
    plait_output *output; /* owned by the writer */
    int threads;          /* how many threads the writer may compress on */
    int64_t buffer_bytes; /* the memory that those threads hold */

    /* Optional: the caller may set these before the run. */
    plait_checksum *checksum; /* also hashes the samples that are written */
    bool hashes_fills;        /* with the frames that fill gaps among them */
    plait_sink *tap;          /* also receives the frames, except the `resumed` ones */
    void *tap_context;
    plait_edits *kept_edits; /* takes over `edits` when the writing is released */
    /* Called after each write, with its status. The run takes the returned status instead. */
    plait_status (*after_write)(void *context, plait_status written);
    void *after_write_context;
    json_t *device;   /* the device that the record names, in place of the plan's */
    plait_text draft; /* the path of an interrupted run's temporary file, to continue */

    int64_t resumed;   /* frames that earlier runs computed */
    int64_t written;   /* frames that this run has written */
    int64_t clipped;   /* samples clipped by this run and by earlier ones */
    bool all_zero;     /* every byte so far was zero */
    plait_edits edits; /* the frames that stages replaced, in this run and in earlier ones */
    /* Signal levels, collected during the run if they could not be measured before it; or NULL. */
    plait_levels *levels;
} plait_destination;

/* Zero it before use, do not move it, and release it even after a failure. */
typedef struct plait_writing {
    plait_write_options options;
    int count; /* of outputs: each has a job and a destination */
    plait_output_job jobs[PLAIT_MAX_OUTPUTS];
    plait_destination destinations[PLAIT_MAX_OUTPUTS];
    plait_range input;   /* the input frames that the outputs correspond to */
    plait_pool *io_pool; /* threads that help to read and to hash; or NULL */
    plait_hashing_reader hashing_reader;
    plait_events *events;        /* the input's stored events; NULL if they are damaged */
    plait_extraction extraction; /* for options.events */
    plait_digest input_digest;
    double started; /* by plait_clock_seconds */
    bool replays;   /* the storage type and gains come from a record, and are not checked again */
} plait_writing;

/* Step 1. These check the arguments of plait_plan_write and of plait_plans_write, and create no
 * file. `paths` may be NULL, for a dry run. */
plait_status plait_writing_for_plan(plait_writing *self, plait_plan *plan, plait_range range,
                                    const char *path, const plait_write_options *options);
plait_status plait_writing_for_plans(plait_writing *self, plait_plan *const *plans,
                                     const char *const *paths, int count, plait_range input,
                                     const plait_write_options *options);

/* Step 2, unless the storage is restored from a record or a journal. Checks the outputs' paths, and
 * chooses each one's sample type and gains. That may read parts of the input. */
plait_status plait_writing_choose_storage(plait_writing *self);

/* Step 3. Both create the files under temporary names. plait_writing_start also starts the hashing
 * reader and the I/O pool, which step 4 needs. */
plait_status plait_writing_open(plait_writing *self);
plait_status plait_writing_start(plait_writing *self);

/* Step 4. The first computes and writes the frames that no earlier run saved. The second then
 * completes `input_digest`, and fails if the input changed during the run. */
plait_status plait_writing_run(plait_writing *self);
plait_status plait_writing_hash_input(plait_writing *self);

/* Step 5. Adds the records, and renames the files to their final names. */
plait_status plait_writing_finish(plait_writing *self);
void plait_writing_release(plait_writing *self);

/* In place of steps 2 to 5, if the outputs are already finished: writes only `options.events`. */
plait_status plait_writing_extract_events(plait_writing *self);

/* For a writing whose files are open: the reason why it cannot be resumed, or NULL if it can. */
const char *plait_writing_why_not_resumable(const plait_writing *writing);

/* `frames` of the first output's file, as a fraction of all its frames. */
double plait_writing_fraction(const plait_writing *self, int64_t frames);

#endif
