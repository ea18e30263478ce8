/* Elementary functions that give the same bits on every machine, as those of libm need not. They
 * use only arithmetic, and are good to a few units in the last place unless one says otherwise. */
#ifndef PLAIT_BASE_ELEMENTARY_H
#define PLAIT_BASE_ELEMENTARY_H

#define PLAIT_PI 3.14159265358979323846

/* sin(pi x) and cos(pi x). */
double plait_sin_pi(double x);
double plait_cos_pi(double x);

double plait_exp(double x);

/* For a positive x. */
double plait_log(double x);

/* For an x that is not negative. The error grows as y log(x). */
double plait_pow(double x, double y);

/* The modified Bessel function of the first kind and order 0, for |x| up to 700. */
double plait_bessel_i0(double x);

#endif
