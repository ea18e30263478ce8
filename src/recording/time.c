#include "base/error.h"
#include "base/number.h"
#include "recording/fraction.h"

#include <inttypes.h>
#include <string.h>

plait_status plait_time_from_frame(int64_t frame, plait_fraction rate, plait_time *time) {
    PLAIT_TRY(plait_rate_check(rate));
    plait_wide ticks = (plait_wide)frame * rate.denominator;
    if (frame < 0 || ticks / rate.numerator > INT64_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the time of frame %" PRId64 " is out of range",
                          frame);
    time->seconds = (int64_t)(ticks / rate.numerator);
    plait_fraction_reduce(ticks % rate.numerator, rate.numerator, &time->fraction);
    return PLAIT_OK;
}

plait_status plait_time_to_frame(plait_time time, plait_fraction rate, plait_rounding rounding,
                                 int64_t *frame) {
    PLAIT_TRY(plait_rate_check(rate));
    if (time.fraction.numerator == 0)
        time.fraction.denominator = 1;
    if (time.seconds < 0 || time.fraction.numerator < 0 || time.fraction.denominator <= 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a time cannot be negative");

    /* A frame is rate.denominator ticks, and the time is ticks + spare / parts. */
    plait_wide parts = time.fraction.denominator;
    plait_wide product = (plait_wide)time.fraction.numerator * rate.numerator;
    plait_wide ticks = (plait_wide)time.seconds * rate.numerator + product / parts;
    plait_wide spare = product % parts;

    plait_wide result = ticks / rate.denominator, rest = ticks % rate.denominator;
    if (rounding == PLAIT_ROUND_UP)
        result += rest != 0 || spare != 0;
    else if (rounding == PLAIT_ROUND_NEAREST)
        result += 2 * rest + 2 * spare / parts >= rate.denominator;
    else if (rounding != PLAIT_ROUND_DOWN)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a way of rounding", (int)rounding);
    if (result > INT64_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the time is too late for a frame to be numbered");
    *frame = (int64_t)result;
    return PLAIT_OK;
}

plait_status plait_time_range_to_frames(plait_time_range times, plait_fraction rate,
                                        plait_range *frames) {
    PLAIT_TRY(plait_time_to_frame(times.start, rate, PLAIT_ROUND_UP, &frames->start));
    PLAIT_TRY(plait_time_to_frame(times.stop, rate, PLAIT_ROUND_UP, &frames->stop));
    if (frames->stop < frames->start)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a range of time stops before it starts");
    return PLAIT_OK;
}

static bool parse_seconds(const char *text, plait_fraction *seconds) {
    char number[64] = "";
    size_t length = strlen(text);
    if (length < 2 || length > sizeof number || text[length - 1] != 's')
        return false;
    memcpy(number, text, length - 1);
    return plait_fraction_parse(number, seconds) == PLAIT_OK && seconds->numerator >= 0;
}

plait_status plait_position_parse(const char *text, plait_fraction rate, int64_t *frame) {
    if (plait_parse_integer(text, frame) && *frame >= 0)
        return PLAIT_OK;
    plait_time time = {0};
    if (parse_seconds(text, &time.fraction))
        return plait_time_to_frame(time, rate, PLAIT_ROUND_NEAREST, frame);
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "'%s' is not a position: give a sample, such as 45000, or seconds, such as "
                      "1.5s",
                      text);
}
