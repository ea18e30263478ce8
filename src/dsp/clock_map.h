/* A map from the seconds of one clock to those of another. */
#ifndef PLAIT_DSP_CLOCK_MAP_H
#define PLAIT_DSP_CLOCK_MAP_H

#include <plait/time.h>

/* No two crystals are further apart than this fraction. */
#define PLAIT_MOST_DRIFT 0.01

typedef enum plait_clock_side {
    PLAIT_CLOCK_FROM,
    PLAIT_CLOCK_TO,
    PLAIT_CLOCK_SIDES
} plait_clock_side;

/* Straight lines between two or more knots. Beyond the ends it has the mean slope of the whole. */
typedef struct plait_clock_map {
    double (*knots)[PLAIT_CLOCK_SIDES];
    int64_t count;
} plait_clock_map;

/* Fails unless both clocks run forwards, and never more than PLAIT_MOST_DRIFT apart. */
plait_status plait_clock_map_check(plait_clock_map map);

/* Takes a time on the clock `given` to the other. */
double plait_clock_map_convert(plait_clock_map map, plait_clock_side given, double seconds);

/* The fraction with the smallest terms that is as near to a ratio of two rates as their clocks
 * could explain, such as 1/12 for 2500.03 Hz to 30000.1 Hz. */
plait_fraction plait_nominal_ratio(double ratio);

#endif
