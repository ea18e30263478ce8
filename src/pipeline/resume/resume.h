/* Taking up an interrupted run from its journal. A refusal leaves what that run saved. */
#ifndef PLAIT_PIPELINE_RESUME_RESUME_H
#define PLAIT_PIPELINE_RESUME_RESUME_H

#include "pipeline/write/write.h"

/* NULL, or why a writing whose files are open could not be resumed. */
const char *plait_resume_find_obstacle(const plait_writing *writing);

/* Before the files are opened: if there is a run to resume, gives the keeper its head, and each
 * outlet the name of its draft. */
plait_status plait_resume_find(plait_writing *writing);

/* Once they are open, and the witness has started: gives the plans their fitted values, starts the
 * keeper, and brings the writers, the witness and the outlets to the last checkpoint. */
plait_status plait_resume_take_up(plait_writing *writing);

#endif
