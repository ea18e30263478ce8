#include "base/elementary.h"

#include <math.h>

/* ln 2 in two parts. The high part has few enough bits that its product with any exponent is
 * exact. */
#define LOG_2_HIGH 0x1.62e42feep-1
#define LOG_2_LOW 0x1.a39ef35793c76p-33

/* For |x| up to 1/2, by Taylor's series. */
static double sin_pi_near_zero(double x) {
    double angle = PLAIT_PI * x, sum = 1;
    for (int power = 27; power > 1; power -= 2)
        sum = 1 - sum * angle * angle / (power * (power - 1));
    return angle * sum;
}

double plait_sin_pi(double x) {
    x = remainder(x, 2);
    return sin_pi_near_zero(fabs(x) > 0.5 ? copysign(1, x) - x : x);
}

double plait_cos_pi(double x) {
    return sin_pi_near_zero(0.5 - fabs(remainder(x, 2)));
}

double plait_exp(double x) {
    if (!(fabs(x) < 800))
        return x < 0 ? 0 : x * HUGE_VAL;
    double twos = floor(x / LOG_2_HIGH + 0.5), rest = x - twos * LOG_2_HIGH - twos * LOG_2_LOW;
    double sum = 1;
    for (int power = 16; power > 0; power--)
        sum = 1 + sum * rest / power;
    return ldexp(sum, (int)twos);
}

/* log(m) = 2 atanh((m - 1) / (m + 1)), for a mantissa m near 1. */
double plait_log(double x) {
    int twos = 0;
    double mantissa = frexp(x, &twos);
    if (mantissa < M_SQRT1_2) {
        mantissa *= 2;
        twos--;
    }
    double ratio = (mantissa - 1) / (mantissa + 1), sum = 0;
    for (int power = 25; power > 0; power -= 2)
        sum = sum * ratio * ratio + 1.0 / power;
    return twos * LOG_2_HIGH + (2 * ratio * sum + twos * LOG_2_LOW);
}

double plait_pow(double x, double y) {
    if (x == 0)
        return y > 0 ? 0 : y == 0 ? 1 : HUGE_VAL;
    return plait_exp(y * plait_log(x));
}

double plait_bessel_i0(double x) {
    double sum = 1, term = 1;
    for (int k = 1; term > sum * 0x1p-60; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}
