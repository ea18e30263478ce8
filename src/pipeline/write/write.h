/* Writing the outputs of plans to files from start to end, with checkpoints. */
#ifndef PLAIT_PIPELINE_WRITE_WRITE_H
#define PLAIT_PIPELINE_WRITE_WRITE_H

#include "pipeline/output/writing.h"

/* With the option `resume`, takes out the outputs that an earlier write finished, which moves the
 * jobs and destinations of the others. With a file of events, it takes out all of them or none. */
plait_status plait_writing_skip_finished(plait_writing *self);

/* Runs all the steps of a writing, or resumes an interrupted one, and then releases it. `status` is
 * the result of setting it up: after a failure there, or with no output left, it is only released.
 */
plait_status plait_writing_complete(plait_writing *writing, plait_status status);

#endif
