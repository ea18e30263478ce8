#include "dsp/measure/median.h"

#include <math.h>
#include <string.h>

#define NORMAL_QUARTILE 0.6744897501960817

enum {
    DIGITS = 1 << 11
};

/* Bits of an integer that has the order of the float. */
static uint32_t digit_of(float value, int shift) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ (-(bits >> 31) | 1U << 31)) >> shift & (DIGITS - 1);
}

/* Finds the value's digits from the top, and moves those that share them to the front. */
static double select_rank(float *values, int64_t count, int64_t rank) {
    static const int shifts[] = {21, 10, 0};
    for (int level = 0; level < 3; level++) {
        int32_t tally[DIGITS] = {0};
        for (int64_t i = 0; i < count; i++)
            tally[digit_of(values[i], shifts[level])]++;
        uint32_t digit = 0;
        while (rank >= tally[digit])
            rank -= tally[digit++];
        count = tally[digit];
        for (int64_t i = 0, kept = 0; kept < count; i++) {
            float value = values[i];
            if (digit_of(value, shifts[level]) == digit) {
                values[i] = values[kept];
                values[kept++] = value;
            }
        }
    }
    return values[0] + 0.0; /* which settles the sign of a zero */
}

static double find_median(float *values, int64_t count) {
    double upper = select_rank(values, count, count / 2);
    return count % 2 ? upper : (select_rank(values, count, count / 2 - 1) + upper) / 2;
}

plait_dispersion plait_find_dispersion(float *values, int64_t count) {
    double median = find_median(values, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)fabs(values[i] - median);
    return (plait_dispersion){median, find_median(values, count) / NORMAL_QUARTILE};
}
