/* Putting numbers in order. None may be NaN. */
#ifndef PLAIT_BASE_MEDIAN_H
#define PLAIT_BASE_MEDIAN_H

#include <stdint.h>

void plait_sort(double *values, int64_t count);

/* Sorts them too. Of an even count it is half the sum of the middle two, and of none it is 0. */
double plait_median(double *values, int64_t count);

#endif
