/* Exact medians of many values, on the host. */
#ifndef PLAIT_DSP_MEASURE_MEDIAN_H
#define PLAIT_DSP_MEASURE_MEDIAN_H

#include <stdint.h>

typedef struct plait_dispersion {
    double median;
    double noise; /* the median distance from it, scaled to a normal distribution's deviation */
} plait_dispersion;

/* Overwrites the values, of which there is at least one. The distances are rounded to float32. It
 * takes time in proportion to their number, whatever they are. */
plait_dispersion plait_find_dispersion(float *values, int64_t count);

#endif
