/* Statistics of a plan's output, and its principal components.
 *
 * These calls stream over a range of the output on the plan's device, and block until they are
 * done. They see float32 physical values, whatever the plan's dtype. Unless the plan is `fast`, no
 * result depends on the device, its threads, the chunk or the memory. Their own buffers come on top
 * of the plan's, and do not grow with the range.
 *
 * An array with a value for each channel follows plait_plan_describe, and has NaN for a digital
 * one. */
#ifndef PLAIT_MEASURE_H
#define PLAIT_MEASURE_H

#include <plait/plan.h>

/* Where the results go. Only those that are not NULL are computed. */
typedef struct plait_measures {
    size_t size;

    /* For each channel, from every frame of the range. The deviation divides by the frames. */
    double *mean, *deviation, *rms, *minimum, *maximum;

    /* For each channel, from every frame if there are no more than `sample`, and else from 32
     * windows of sample / 32 frames that are evenly spaced from end to end. The noise is the median
     * distance from the median, over 0.67449: for normal noise, its deviation. */
    double *median, *noise;
    int64_t sample; /* from 32 to 2^25; 0: 65,536 */

    /* Channels x channels, divided by one less than the frames. At most 8,192 channels. */
    double *covariance;

    /* The first principal components of the signal channels in use, as component_count x channels
     * with 0 for the other channels, and the variance along each. plait_eigen_decompose gives their
     * order and signs. */
    double *components, *variances;
    int component_count;
} plait_measures;

#define PLAIT_MEASURES(...) PLAIT_SIZED(plait_measures, __VA_ARGS__)

/* The range is not empty. A pipe is read once, which gives only the first five measures. */
PLAIT_API plait_status plait_plan_measure(plait_plan *plan, plait_range range,
                                          const plait_measures *measures);

/* `scores` gets `count` values for each frame of the range: the frame minus `mean`, times each row
 * of `components`, which is count x channels. `mean` may be NULL. Digital channels are ignored. The
 * input cannot be a pipe. */
PLAIT_API plait_status plait_plan_project(plait_plan *plan, plait_range range, const double *mean,
                                          const double *components, int count, float *scores);

#endif
