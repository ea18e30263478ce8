/* Arithmetic on fractions, with room for the product of two terms. */
#ifndef PLAIT_RECORDING_FRACTION_H
#define PLAIT_RECORDING_FRACTION_H

#include <plait/time.h>

__extension__ typedef __int128 plait_wide;

/* Gives lowest terms, or false if they need more than 64 bits. The denominator is positive. */
bool plait_fraction_reduce(plait_wide numerator, plait_wide denominator, plait_fraction *fraction);

/* count x ratio, rounded down or up, and saturated to 64 bits. Neither argument is negative. */
int64_t plait_scale_down(int64_t count, plait_fraction ratio);
int64_t plait_scale_up(int64_t count, plait_fraction ratio);

/* Fails unless both terms are positive. */
plait_status plait_rate_check(plait_fraction rate);

#endif
