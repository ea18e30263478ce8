/* Opening a run's input again, as its record says. */
#ifndef PLAIT_PIPELINE_WRITE_REOPEN_H
#define PLAIT_PIPELINE_WRITE_REOPEN_H

#include <plait/replay.h>

#include <jansson.h>

/* `input` is the record's member of that name. The recording gets the description that the run
 * saw, since gains and positions bear on the bytes as the samples do. The caller releases it, even
 * after a failure. */
plait_status plait_reopen(json_t *input, const plait_replay_options *options,
                          plait_recording **recording);

#endif
