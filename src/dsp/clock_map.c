#include "dsp/clock_map.h"

#include "base/error.h"

#include <math.h>

static const double NOMINAL_TOLERANCE = 5e-4;
static const double LATEST = 1e10; /* in seconds */

plait_status plait_clock_map_check(plait_clock_map map) {
    if (map.count < 2)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a map of clocks needs at least two pairs of times");
    for (int64_t i = 1; i < map.count; i++) {
        const double *last = map.knots[i - 1], *next = map.knots[i];
        double from = next[PLAIT_CLOCK_FROM] - last[PLAIT_CLOCK_FROM];
        double to = next[PLAIT_CLOCK_TO] - last[PLAIT_CLOCK_TO];
        double furthest =
            fmax(fmax(fabs(last[0]), fabs(last[1])), fmax(fabs(next[0]), fabs(next[1])));
        if (!(from > 0 && fabs(to - from) <= PLAIT_MOST_DRIFT * from && furthest < LATEST))
            return PLAIT_FAIL(
                PLAIT_ERROR_DATA,
                "after %g s, one clock moves by %g s and the other by %g s: they must "
                "run forwards, and agree to 1%%",
                last[PLAIT_CLOCK_FROM], from, to);
    }
    return PLAIT_OK;
}

double plait_clock_map_convert(plait_clock_map map, plait_clock_side given, double seconds) {
    int wanted = given == PLAIT_CLOCK_FROM ? PLAIT_CLOCK_TO : PLAIT_CLOCK_FROM;
    int64_t low = 0, high = map.count - 1;
    bool within = seconds >= map.knots[low][given] && seconds < map.knots[high][given];
    while (within && high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (map.knots[middle][given] <= seconds)
            low = middle;
        else
            high = middle;
    }
    const double *first = map.knots[low], *last = map.knots[high];
    const double *origin = seconds < last[given] ? first : last;
    double slope = (last[wanted] - first[wanted]) / (last[given] - first[given]);
    return origin[wanted] + (seconds - origin[given]) * slope;
}

plait_fraction plait_nominal_ratio(double ratio) {
    double above_one = fmin(fmax(ratio, 1 / ratio), 0x1p40);
    int64_t small = 1;
    while (fabs(round(above_one * (double)small) / (above_one * (double)small) - 1) >
           NOMINAL_TOLERANCE)
        small++;
    int64_t large = llround(above_one * (double)small);
    return ratio >= 1 ? (plait_fraction){large, small} : (plait_fraction){small, large};
}
