/* Conversions between binary floating-point formats, in integers, so that no mode affects them. */
#include <plait/scalar.h>

#include "base/integer.h"

#include <string.h>

/* The widths of its fields. */
typedef struct format {
    int exponent, fraction;
} format;

static const format float16 = {5, 10}, bfloat16 = {8, 7}, float32 = {8, 23}, float64 = {11, 52};

static uint64_t bit(int place) {
    return UINT64_C(1) << place;
}

static uint64_t infinity(format of) {
    return (bit(of.exponent) - 1) << of.fraction;
}

/* The power of two of the least subnormal. */
static int least_power(format of) {
    return 2 - (1 << (of.exponent - 1)) - of.fraction;
}

/* value / 2^places, to nearest even. The value is below 2^62, and `places` may be negative. */
static uint64_t scale_down(uint64_t value, int places) {
    if (places <= 0)
        return value << -places;
    return places > 62 ? 0 : (value + bit(places - 1) - 1 + (value >> places & 1)) >> places;
}

/* Converts the bits of a float without its sign to another format, rounding to nearest even.
 * Subnormals are kept, overflow gives infinity, and any NaN becomes the plain quiet NaN. */
static inline uint64_t convert_magnitude(uint64_t bits, format from, format to) {
    if (bits == 0)
        return 0;
    if (bits >= infinity(from))
        return infinity(to) | (bits > infinity(from) ? bit(to.fraction - 1) : 0);
    int binade = (int)plait_max((int64_t)(bits >> from.fraction) - 1, 0);
    uint64_t whole = bits - ((uint64_t)binade << from.fraction);
    int power = least_power(from) + binade; /* the magnitude is whole * 2^power */
    int leading = power + 63 - __builtin_clzll(whole);
    int step = (int)plait_max(leading - to.fraction, least_power(to));
    /* The leading bit, and any carry from rounding, add to the exponent. */
    uint64_t result =
        ((uint64_t)(step - least_power(to)) << to.fraction) + scale_down(whole, step - power);
    return result < infinity(to) ? result : infinity(to);
}

static inline uint64_t convert(uint64_t bits, format from, format to) {
    uint64_t sign = bit(from.exponent + from.fraction);
    return (bits & sign ? bit(to.exponent + to.fraction) : 0) |
           convert_magnitude(bits & ~sign, from, to);
}

static uint16_t from_float(float value, format to) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)convert(bits, float32, to);
}

static uint16_t from_double(double value, format to) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint16_t)convert(bits, float64, to);
}

static float to_float(uint16_t bits, format from) {
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)convert(bits, from, float32)}, sizeof value);
    return value;
}

plait_float16 plait_float16_from_float(float value) {
    return (plait_float16){from_float(value, float16)};
}

plait_float16 plait_float16_from_double(double value) {
    return (plait_float16){from_double(value, float16)};
}

plait_bfloat16 plait_bfloat16_from_float(float value) {
    return (plait_bfloat16){from_float(value, bfloat16)};
}

plait_bfloat16 plait_bfloat16_from_double(double value) {
    return (plait_bfloat16){from_double(value, bfloat16)};
}

float plait_float16_to_float(plait_float16 value) {
    return to_float(value.bits, float16);
}

float plait_bfloat16_to_float(plait_bfloat16 value) {
    return to_float(value.bits, bfloat16);
}
