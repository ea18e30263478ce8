#include "recording/fraction.h"

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    WIDE_DIGITS = 38, /* that a plait_wide always holds */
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

/* A run of digits, as `value` followed by `zeros` zeros, so that trailing ones cost no range. */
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
    /* A quotient of over 60 bits, whose last says whether anything was left, rounds only once. */
    plait_wide size = magnitude(fraction.numerator);
    int shift = 63 + __builtin_clzll((uint64_t)size);
    size <<= shift;
    plait_wide quotient = size / fraction.denominator | (size % fraction.denominator != 0);
    return ldexp((double)(fraction.numerator < 0 ? -quotient : quotient), -shift);
}
