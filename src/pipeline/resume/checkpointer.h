/* Adds a checkpoint to the run's journal about once a second, so that an interrupted run can be
 * resumed.
 *
 * The run's state is captured between two writes. A background thread then syncs the samples to
 * disk, and only afterwards appends the checkpoint, so the run never waits for the disk. */
#ifndef PLAIT_PIPELINE_RESUME_CHECKPOINTER_H
#define PLAIT_PIPELINE_RESUME_CHECKPOINTER_H

#include "base/error.h"
#include "base/thread.h"
#include "pipeline/output/writing.h"
#include "pipeline/resume/journal.h"

#include <stdatomic.h>

/* A zeroed checkpointer is valid, and does nothing. It must not move once it has started. */
typedef struct plait_checkpointer {
    plait_writing *writing; /* NULL until it is started */
    plait_journal journal;
    json_t *head;    /* the interrupted run's first journal entry, until that run is restored */
    bool same_files; /* the input files are the very ones that the interrupted run read */
    /* The digests of the blocks that were completed since the latest checkpoint. */
    plait_text input_digests, digests[PLAIT_MAX_OUTPUTS];
    bool has_unsaved_work; /* the last write succeeded, so a checkpoint may be taken */
    double due;            /* when the next checkpoint is due, by plait_clock_seconds */
    double saved_fraction; /* how much of the first output the journal covers */

    /* While `busy` is set, the thread owns these fields, `journal` and `saved_fraction`. */
    plait_thread thread;
    atomic_bool busy;
    json_t *pending;
    double pending_fraction;
    plait_error failure;
} plait_checkpointer;

/* Starts checkpointing a writing whose files are open. */
plait_status plait_checkpointer_start(plait_checkpointer *checkpointer, plait_writing *writing);

/* Waits for a checkpoint in progress, and takes no more. `status` is the run's result; a cancelled
 * run gets one last checkpoint. Returns `status`, or else the failure of a checkpoint. */
plait_status plait_checkpointer_stop(plait_checkpointer *checkpointer, plait_status status);

/* If the run failed with `status` and can be resumed, keeps its temporary files and its journal,
 * and adds that to the error message. Otherwise they are deleted. Call it before the writers are
 * released. */
plait_status plait_checkpointer_conclude(plait_checkpointer *checkpointer, plait_status status);
void plait_checkpointer_release(plait_checkpointer *checkpointer);

#endif
