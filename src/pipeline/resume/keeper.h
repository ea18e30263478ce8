/* Keeps a run's journal, so that an interrupted run can be resumed.
 *
 * A checkpoint is noted between two writes. A thread of its own then syncs the samples and, after
 * them, adds it to the journal, so the run never waits for the disk. */
#ifndef PLAIT_PIPELINE_RESUME_KEEPER_H
#define PLAIT_PIPELINE_RESUME_KEEPER_H

#include <plait/plan.h>

#include "base/error.h"
#include "base/thread.h"
#include "pipeline/resume/journal.h"

#include <stdatomic.h>

struct plait_writing;

/* All zero is one that keeps nothing. It must not move. */
typedef struct plait_keeper {
    struct plait_writing *writing; /* NULL unless the journal is this run's */
    plait_journal journal;
    json_t *head; /* of the run that is being resumed, until it has been taken up */
    plait_text input_digests, digests[PLAIT_MAX_OUTPUTS]; /* since the latest checkpoint */
    bool armed;   /* the run is sound, and further on than the journal */
    double due;   /* of the next checkpoint */
    double share; /* of the first output that the journal vouches for */

    /* While it is `busy`, the thread owns these, the journal and the share. */
    plait_thread thread;
    atomic_bool busy;
    json_t *noted;
    double noted_share;
    plait_error failure;
} plait_keeper;

/* Collects the digests of whatever is hashed from now on, for a writing whose files are open. */
plait_status plait_keeper_start(plait_keeper *keeper, struct plait_writing *writing);

/* After each write, with its status: starts a checkpoint if one is due. Fails if an earlier one
 * did. */
plait_status plait_keeper_tick(plait_keeper *keeper, plait_status written);

/* Waits for a checkpoint that is under way, and makes no more. `status` is the run's: a cancelled
 * one gets a last checkpoint. Returns it, or else a checkpoint's failure. */
plait_status plait_keeper_stop(plait_keeper *keeper, plait_status status);

/* Keeps the samples and the journal if the run that ended with `status` is worth resuming, and
 * says so in the error. Otherwise they go. Call it before the writers are released. */
plait_status plait_keeper_conclude(plait_keeper *keeper, plait_status status);
void plait_keeper_release(plait_keeper *keeper);

#endif
