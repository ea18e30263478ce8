/* Streaming the outputs of plans to files, in steps between which a replay can check them. */
#ifndef PLAIT_PIPELINE_WRITE_WRITE_H
#define PLAIT_PIPELINE_WRITE_WRITE_H

#include <plait/file.h>

#include "formats/writer.h"
#include "pipeline/plan/levels.h"
#include "pipeline/resume/keeper.h"
#include "pipeline/spec/json.h"
#include "pipeline/write/share.h"
#include "pipeline/write/witness.h"

typedef struct plait_outlet {
    const char *path;
    plait_observer observer; /* the plan's, through its `write_log` */
    plait_writer *writer;
    plait_output *output;     /* the writer's */
    plait_checksum *checksum; /* NULL, or one that is to get the samples too */
    plait_sink *tap;          /* NULL, or one that gets those after the `resumed`, */
    void *tapped;             /* with this context */
    json_t *device;           /* NULL, or what the record is to say in place of the plan's */
    plait_keeper *keeper;
    plait_text draft;     /* empty, or the path of the one that is resumed */
    int threads;          /* that the writer may have, */
    int64_t buffer_bytes; /* and what they hold */
    int64_t resumed;      /* frames that earlier runs computed */
    int64_t clipped;      /* in those, and since */
    bool all_zero;
    plait_levels
        *levels;     /* NULL, or those of what is written, if they could not be measured ahead */
    int64_t written; /* frames that they have been offered */
    const plait_description *stored; /* the plan's output */
} plait_outlet;

/* It starts as all zero, must not move, and is released also after a failure. */
typedef struct plait_writing {
    plait_write_options options;
    int count;
    plait_turn turns[PLAIT_MAX_OUTPUTS];
    plait_outlet outlets[PLAIT_MAX_OUTPUTS];
    plait_range input;   /* that the outputs stand for */
    plait_pool *porters; /* NULL, or threads that help to read and to hash */
    plait_witness witness;
    plait_digest input_digest;
    double started;
    plait_keeper keeper;
    bool resumable;  /* the caller allows checkpoints */
    bool replays;    /* the plans' storage is a record's */
    bool same_files; /* the input's are the very ones that the resumed run read */
} plait_writing;

/* These check the arguments of plait_plan_write and of plait_plans_write, and make no file. The
 * latter's `paths` may be NULL. */
plait_status plait_writing_for_plan(plait_writing *self, plait_plan *plan, plait_range range,
                                    const char *path, const plait_write_options *options);
plait_status plait_writing_for_plans(plait_writing *self, plait_plan *const *plans,
                                     const char *const *paths, int count, plait_range input,
                                     const plait_write_options *options);

/* Checks the outputs' names, and then chooses how each is stored, which can take a while. */
plait_status plait_writing_choose_storage(plait_writing *self);

/* Makes the files, under temporary names, for the storage that the plans now have. */
plait_status plait_writing_open(plait_writing *self);

/* Settles the storage, opens the files, writes the samples, and sets `input_digest`. */
plait_status plait_writing_run(plait_writing *self);

/* So many frames of the first output, as a part of all. */
double plait_writing_share(const plait_writing *self, int64_t frames);

/* Adds the records, and gives the files their names. */
plait_status plait_writing_finish(plait_writing *self);
void plait_writing_release(plait_writing *self);

/* Runs, finishes and releases it, with checkpoints. `status` is that of setting it up. */
plait_status plait_writing_complete(plait_writing *self, plait_status status);

#endif
