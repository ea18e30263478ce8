/* Exact fractions, and the conversions between times and frames that are built on them. */
#include "recording/fraction.h"

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    WIDE_DIGITS = 38, /* decimal digits that always fit in a plait_wide */
    MOST_DECIMALS = 19
};

static plait_wide magnitude(plait_wide value) {
    return value < 0 ? -value : value;
}

static plait_wide power_of_ten(int exponent) {
    plait_wide power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

bool plait_fraction_reduce(plait_wide numerator, plait_wide denominator, plait_fraction *fraction) {
    plait_wide divisor = denominator;
    for (plait_wide rest = magnitude(numerator); rest != 0;) {
        plait_wide next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    if (magnitude(numerator / divisor) > INT64_MAX || denominator / divisor > INT64_MAX)
        return false;
    *fraction = (plait_fraction){(int64_t)(numerator / divisor), (int64_t)(denominator / divisor)};
    return true;
}

static int64_t scale(int64_t count, plait_fraction ratio, int64_t bias) {
    plait_wide scaled = ((plait_wide)count * ratio.numerator + bias) / ratio.denominator;
    return scaled < INT64_MAX ? (int64_t)scaled : INT64_MAX;
}

int64_t plait_scale_down(int64_t count, plait_fraction ratio) {
    return scale(count, ratio, 0);
}

int64_t plait_scale_up(int64_t count, plait_fraction ratio) {
    return scale(count, ratio, ratio.denominator - 1);
}

plait_status plait_rate_check(plait_fraction rate) {
    if (rate.numerator <= 0 || rate.denominator <= 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a sample rate must be positive, not %s",
                          plait_fraction_format(rate).text);
    return PLAIT_OK;
}

/* A decimal number, as `value` followed by `zeros` zeros, so that trailing zeros cannot overflow
 * it. */
typedef struct digits {
    plait_wide value;
    int64_t zeros, significant;
} digits;

/* Returns how many digits there were. */
static int64_t read_digits(const char **text, digits *number) {
    int64_t count = 0;
    for (; plait_is_digit(**text); ++*text, count++) {
        if (**text == '0') {
            number->zeros += number->significant > 0;
            continue;
        }
        number->significant += number->zeros + 1;
        if (number->significant <= WIDE_DIGITS)
            number->value = number->value * power_of_ten((int)number->zeros + 1) + (**text - '0');
        number->zeros = 0;
    }
    return count;
}

/* number x 10^exponent / divisor. */
static bool evaluate(digits number, plait_wide exponent, int64_t divisor, plait_fraction *result) {
    exponent = number.significant ? exponent + number.zeros : 0;
    if (number.significant + (exponent > 0 ? exponent : 0) > WIDE_DIGITS || -exponent > WIDE_DIGITS)
        return false;
    plait_wide power = power_of_ten((int)magnitude(exponent));
    return plait_fraction_reduce(exponent > 0 ? number.value * power : number.value,
                                 exponent > 0 ? 1 : power, result) &&
           plait_fraction_reduce(result->numerator, (plait_wide)result->denominator * divisor,
                                 result);
}

plait_status plait_fraction_parse(const char *text, plait_fraction *fraction) {
    const char *at = text + (*text == '-' || *text == '+');
    digits number = {0};
    int64_t whole = read_digits(&at, &number), decimals = 0, exponent = 0, divisor = 1;
    if (*at == '.') {
        at++;
        decimals = read_digits(&at, &number);
    }
    bool ends_well = *at == '\0' ||
                     ((*at == 'e' || *at == 'E') && plait_parse_integer(at + 1, &exponent)) ||
                     (*at == '/' && plait_parse_integer(at + 1, &divisor) && divisor > 0);
    if (whole + decimals == 0 || !ends_well)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' is not a number such as 30000, 30000.12 or 30000/13", text);
    if (!evaluate(number, (plait_wide)exponent - decimals, divisor, fraction))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' has too many digits to be held exactly",
                          text);
    if (*text == '-')
        fraction->numerator = -fraction->numerator;
    return PLAIT_OK;
}

plait_fraction_text plait_fraction_format(plait_fraction fraction) {
    plait_fraction_text result;
    int64_t denominator = fraction.denominator;
    if (denominator <= 0 || fraction.numerator * power_of_ten(MOST_DECIMALS) % denominator != 0) {
        snprintf(result.text, sizeof result.text, "%" PRId64 "/%" PRId64, fraction.numerator,
                 denominator);
        return result;
    }
    plait_wide size = magnitude(fraction.numerator);
    int length = snprintf(result.text, sizeof result.text, "%s%" PRIu64 "%s",
                          fraction.numerator < 0 ? "-" : "", (uint64_t)(size / denominator),
                          size % denominator ? "." : "");
    for (plait_wide rest = size % denominator; rest != 0; rest = rest * 10 % denominator)
        result.text[length++] = (char)('0' + (int)(rest * 10 / denominator));
    result.text[length] = '\0';
    return result;
}

double plait_fraction_to_double(plait_fraction fraction) {
    if (fraction.numerator == 0 || fraction.denominator <= 0)
        return (double)fraction.numerator / (double)fraction.denominator;
    /* Divide to more than 60 bits, with a sticky last bit for any remainder, so that the result is
     * rounded only once. */
    plait_wide size = magnitude(fraction.numerator);
    int shift = 63 + __builtin_clzll((uint64_t)size);
    size <<= shift;
    plait_wide quotient = size / fraction.denominator | (size % fraction.denominator != 0);
    return ldexp((double)(fraction.numerator < 0 ? -quotient : quotient), -shift);
}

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
