/* A pipeline for samples as they are acquired.
 *
 * Blocks of any size go in, and their results come straight back: the bytes that a plan gives for a
 * recording of the same samples. So every stage must be causal, and any that is fitted must be
 * given its values, as plait_plan_get_pipeline does. One thread at a time may use it. */
#ifndef PLAIT_LIVE_H
#define PLAIT_LIVE_H

#include <plait/plan.h>

typedef struct plait_live plait_live;

/* Compiles and allocates all that it will need. The pipeline has a stage, and the description's
 * length and segments are ignored. `options` may be NULL. Their `chunk` is by default 1024, and a
 * longer block is taken in parts; their observer gets no progress. */
PLAIT_API plait_status plait_live_create(const plait_pipeline *pipeline,
                                         const plait_description *input,
                                         const plait_plan_options *options, plait_live **live);
PLAIT_API void plait_live_release(plait_live *live);

/* The output, of PLAIT_UNKNOWN_FRAMES. Valid as long as `live`. */
PLAIT_API const plait_description *plait_live_describe(const plait_live *live);

/* How many frames a push of `frames` would give now: the same, unless a stage changes the rate. It
 * is never more than it is before the first push. */
PLAIT_API int64_t plait_live_count(const plait_live *live, int64_t frames);

/* Takes `frames` frames of stored values, without padding, and blocks until `output` has
 * plait_live_count of them. It starts no thread and allocates nothing, though a GPU's driver may.
 * After a failure, such as a sample that is not finite, only a restart makes it usable again.
 * After PLAIT_ERROR_DEVICE, nothing does. */
PLAIT_API plait_status plait_live_push(plait_live *live, const void *input, int64_t frames,
                                       void *output);

/* Makes the next frame the first of a new segment, as after a gap in the recording. */
PLAIT_API void plait_live_restart(plait_live *live);

/* About all the pushes since the start or the latest restart. Valid as long as `live`. */
PLAIT_API const plait_summary *plait_live_summary(const plait_live *live);

#endif
