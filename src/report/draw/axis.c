#include "report/draw/axis.h"

#include <math.h>
#include <stdio.h>

#define SLACK 1e-9 /* so that a tick at the very end survives rounding */

plait_axis plait_axis_make(double low, double high, bool logarithmic, const char *name,
                           const char *unit) {
    plait_axis axis = {low, high, .logarithmic = logarithmic};
    if (!isfinite(low) || !isfinite(high) || (logarithmic && low <= 0))
        axis.low = axis.high = logarithmic;
    if (axis.high - axis.low <= SLACK * fabs(axis.high)) {
        double margin = axis.high == 0 ? 1 : fabs(axis.high) / 2;
        axis.low -= margin;
        axis.high += margin;
    }
    snprintf(axis.title, sizeof axis.title, "%s (%.48s)", name, unit);
    return axis;
}

plait_axis plait_axis_pad(plait_axis axis, double share) {
    plait_axis padded = axis;
    padded.low = plait_axis_value(&axis, -share);
    padded.high = plait_axis_value(&axis, 1 + share);
    return padded;
}

double plait_axis_share(const plait_axis *axis, double value) {
    return axis->logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                             : (value - axis->low) / (axis->high - axis->low);
}

double plait_axis_value(const plait_axis *axis, double share) {
    return axis->logarithmic ? axis->low * pow(axis->high / axis->low, share)
                             : axis->low + share * (axis->high - axis->low);
}

double plait_axis_round_up(double value) {
    double power = pow(10, floor(log10(value))), digit = value / power * (1 - SLACK);
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static int step_evenly(const plait_axis *axis, int wanted, double *ticks) {
    double step = plait_axis_round_up((axis->high - axis->low) / wanted);
    double first = ceil(axis->low / step - SLACK), last = floor(axis->high / step + SLACK);
    int count = (int)fmin(last - first + 1, PLAIT_MOST_TICKS);
    if (count < 2 && wanted < PLAIT_MOST_TICKS)
        return step_evenly(axis, wanted + 1, ticks);
    for (int i = 0; i < count; i++)
        ticks[i] = (first + i) * step;
    return count;
}

static int step_by_decades(const plait_axis *axis, int wanted, double *ticks) {
    static const double digits[] = {1, 2, 5};
    double decades = log10(axis->high / axis->low);
    int stride = (int)ceil(decades / wanted), each = 3 * decades <= wanted + 2 ? 3 : 1, count = 0;
    for (int power = (int)floor(log10(axis->low)); power <= log10(axis->high) + SLACK; power++)
        for (int i = 0; i < each && power % stride == 0 && count < PLAIT_MOST_TICKS; i++) {
            ticks[count] = digits[i] * pow(10, power);
            count += fabs(plait_axis_share(axis, ticks[count]) - 0.5) <= 0.5 + SLACK;
        }
    return count;
}

int plait_axis_ticks(const plait_axis *axis, int wanted, double ticks[PLAIT_MOST_TICKS]) {
    return axis->logarithmic && axis->high > 6 * axis->low ? step_by_decades(axis, wanted, ticks)
                                                           : step_evenly(axis, wanted, ticks);
}
