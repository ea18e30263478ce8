/* Resuming an interrupted run from its journal. If the run cannot be resumed, its saved files are
 * left as they are. */
#ifndef PLAIT_PIPELINE_RESUME_RESUME_H
#define PLAIT_PIPELINE_RESUME_RESUME_H

#include "pipeline/resume/checkpointer.h"

/* Call before the files are opened. If there is a run to resume, sets the checkpointer's `head`,
 * gives each destination the path of its temporary file, and restores each plan's storage. */
plait_status plait_resume_find(plait_writing *writing, plait_checkpointer *checkpointer);

/* Call after plait_writing_start. Restores the plans' fitted values, verifies and repairs the saved
 * samples, brings the writing to the last checkpoint, and starts the checkpointer. */
plait_status plait_resume_restore(plait_writing *writing, plait_checkpointer *checkpointer);

#endif
