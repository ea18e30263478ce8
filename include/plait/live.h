/* A pipeline for samples as they are acquired.
 *
 * Blocks of any size go in, and their results come straight back: the bytes that a plan gives for a
 * recording of the same samples. So every stage must be causal, and any that is fitted must be
 * given its values, as plait_plan_get_pipeline does. One thread at a time may use it. */
#ifndef PLAIT_LIVE_H
#define PLAIT_LIVE_H

#include <plait/plan.h>

typedef struct plait_live plait_live;

/* Compiles and allocates everything in advance. The pipeline must have a stage. The description's
 * length and segments are ignored. `options` may be NULL: its `chunk` defaults to 1024, a longer
 * block is processed in parts, and its observer gets no progress. */
PLAIT_API plait_status plait_live_create(const plait_pipeline *pipeline,
                                         const plait_description *input,
                                         const plait_plan_options *options, plait_live **live);
PLAIT_API void plait_live_release(plait_live *live);

/* The output, of PLAIT_UNKNOWN_FRAMES. Valid as long as `live`. */
PLAIT_API const plait_description *plait_live_describe(const plait_live *live);

/* The number of output frames that a push of `frames` would give now. It equals `frames` unless a
 * stage changes the rate, and is largest before the first push. */
PLAIT_API int64_t plait_live_count(const plait_live *live, int64_t frames);

/* Takes `frames` frames of stored values, without padding, and blocks until it has written
 * plait_live_count frames to `output`. It starts no thread and allocates nothing, though a GPU's
 * driver may. After a failure, such as a sample that is not finite, call plait_live_restart.
 * PLAIT_ERROR_DEVICE is permanent. */
PLAIT_API plait_status plait_live_push(plait_live *live, const void *input, int64_t frames,
                                       void *output);

/* Makes the next frame the first of a new segment, as after a gap in the recording. */
PLAIT_API void plait_live_restart(plait_live *live);

/* About all the pushes since the start or the latest restart. Valid as long as `live`. */
PLAIT_API const plait_summary *plait_live_summary(const plait_live *live);

#endif
