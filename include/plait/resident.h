/* Signals that stay on a device. An array has a row for each frame and a column for each channel,
 * or one axis for one channel. */
#ifndef PLAIT_RESIDENT_H
#define PLAIT_RESIDENT_H

#include <plait/array.h>
#include <plait/plan.h>

/* A recording of the array's stored values, whose type and shape are the description's. It copies
 * the description and holds a reference to the array, which must not change meanwhile.
 *
 * A plan on it takes the array's device, unless it is given another. There it reads int16 and
 * float32 where they are, also for fitting and for every analysis. Any other use copies them. */
PLAIT_API plait_status plait_recording_from_array(const plait_description *description,
                                                  plait_array *array, plait_recording **recording);

/* Computes a range of the output into a new array of rank 2 on the plan's device. Blocks. Stages'
 * output of int16 or float32 never leaves the device. */
PLAIT_API plait_status plait_plan_read_array(plait_plan *plan, plait_range range,
                                             plait_array **array);

/* Combines the two functions above, for default channels (see plait_description_create) sampled at
 * `rate` Hz. The output is float32, with the input's rank. To avoid the setup cost for each array,
 * make a plan and use plait_plan_apply. */
PLAIT_API plait_status plait_pipeline_apply(const plait_pipeline *pipeline, plait_array *input,
                                            plait_fraction rate, plait_array **output);

#endif
