/* Sample rates and times as exact fractions, and ranges of frames. */
#ifndef PLAIT_TIME_H
#define PLAIT_TIME_H

#include <plait/status.h>

/* In lowest terms, with a positive denominator. */
typedef struct plait_fraction {
    int64_t numerator, denominator;
} plait_fraction;

/* The frames from `start` up to, but not including, `stop`. */
typedef struct plait_range {
    int64_t start, stop;
} plait_range;

/* Reads "30000.12", "3e4" or "30000/13" exactly, in any locale. */
PLAIT_API plait_status plait_fraction_parse(const char *text, plait_fraction *fraction);

/* The nearest double. */
PLAIT_API double plait_fraction_to_double(plait_fraction fraction);

#endif
