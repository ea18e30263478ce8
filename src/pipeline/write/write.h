/* Writing the outputs of plans to files from start to end, with checkpoints. */
#ifndef PLAIT_PIPELINE_WRITE_WRITE_H
#define PLAIT_PIPELINE_WRITE_WRITE_H

#include "pipeline/output/writing.h"

/* Runs all the steps of a writing, or resumes an interrupted one, and then releases it. `status` is
 * the result of setting it up: after a failure there, it is only released. */
plait_status plait_writing_complete(plait_writing *writing, plait_status status);

#endif
