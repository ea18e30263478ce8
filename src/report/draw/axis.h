/* Scales, and the round numbers along them. */
#ifndef PLAIT_REPORT_DRAW_AXIS_H
#define PLAIT_REPORT_DRAW_AXIS_H

#include <stdbool.h>

typedef struct plait_axis {
    double low, high; /* they differ, and on a logarithmic axis are above zero */
    bool logarithmic;
    char title[96]; /* such as "Time (ms)" */
} plait_axis;

/* Either limit may be NaN, and the two may be equal: the axis then takes a span of its own. */
plait_axis plait_axis_make(double low, double high, bool logarithmic, const char *name,
                           const char *unit);

/* Widens it by a share of its span at each end. */
plait_axis plait_axis_pad(plait_axis axis, double share);

/* From 0 at the low end to 1 at the high one, and back. */
double plait_axis_share(const plait_axis *axis, double value);
double plait_axis_value(const plait_axis *axis, double share);

/* The least of 1, 2 or 5 times a power of ten that is not below a positive value. */
double plait_axis_round_up(double value);

enum {
    PLAIT_MOST_TICKS = 24
};

/* Gives up to about `wanted` round values within the axis, in order, and returns how many. */
int plait_axis_ticks(const plait_axis *axis, int wanted, double ticks[PLAIT_MOST_TICKS]);

#endif
