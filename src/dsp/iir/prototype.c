/* The poles and zeros of the Butterworth, Chebyshev, elliptic and Bessel prototypes. */
#include "dsp/iir/design.h"

#include "base/elementary.h"
#include "dsp/maths/complex.h"

#include <math.h>

enum {
    LANDEN_STEPS = 16, /* enough to take any modulus below 1 to 0 */
    BESSEL_STEPS = 60
};

/* Butterworth's pole `index` lies at this angle, in half turns, from the imaginary axis. With an
 * odd order, the first is the real one. */
static double pole_angle(int order, int index) {
    return 0.5 * (order - 1 + order % 2 - 2 * index) / order;
}

/* The sign of either part of the pole does not matter. */
static void set_pole(plait_resonance *resonance, plait_complex pole) {
    resonance->radius = sqrt(plait_complex_norm(pole));
    resonance->damping = fabs(pole.real) / resonance->radius;
}

/* A modulus of Jacobi's elliptic functions, and those that Landen's transformation makes of it. */
typedef struct moduli {
    double at[LANDEN_STEPS + 1];
} moduli;

/* The descending Landen sequence of a modulus. The caller also gives its complement, sqrt(1 -
 * modulus^2), which cannot be computed accurately from a modulus near 1. */
static moduli descend(double modulus, double complement) {
    moduli series = {{modulus}};
    for (int i = 1; i <= LANDEN_STEPS; i++) {
        double root = series.at[i - 1] / (1 + complement);
        series.at[i] = root * root;
        complement = 2 * sqrt(complement) / (1 + complement);
    }
    return series;
}

/* The ascending Landen transformation: turns the sine or cosine of u right angles into Jacobi's sn
 * or cd of u quarter periods. */
static plait_complex ascend(const moduli *series, plait_complex w) {
    for (int i = LANDEN_STEPS; i > 0; i--)
        w = plait_complex_divide(
            plait_complex_scale(w, 1 + series->at[i], 0),
            plait_complex_scale(plait_complex_multiply(w, w), series->at[i], 1));
    return w;
}

/* Solves the degree equation, for the ratio of the pass band's edge to the stop band's. */
static moduli find_selectivity(int order, double discrimination) {
    double complement = sqrt(1 - discrimination * discrimination), product = 1;
    moduli series = descend(complement, discrimination);
    for (int i = 0; i < order; i++)
        product *= complement;
    for (int i = order % 2; 2 * i < order; i++) {
        double sn = ascend(&series, (plait_complex){plait_sin_pi(pole_angle(order, i)), 0}).real;
        product *= sn * sn * sn * sn;
    }
    return descend(sqrt((1 - product) * (1 + product)), product);
}

/* The elliptic filter whose power gain ripples down to 1 / (1 + epsilon^2) in the pass band, and up
 * to 1 / (1 + (epsilon / discrimination)^2) in the stop band. With no discrimination, it is
 * Chebyshev's. */
static void make_equiripple(plait_prototype *made, int order, double epsilon,
                            double discrimination) {
    moduli selectivity = discrimination > 0 ? find_selectivity(order, discrimination) : (moduli){0};
    moduli series = descend(discrimination, sqrt(1 - discrimination * discrimination));
    double y = 1 / epsilon;
    for (int i = 0; i < LANDEN_STEPS; i++)
        y *= 2 / ((1 + series.at[i + 1]) * (1 + sqrt(1 + series.at[i] * y * series.at[i] * y)));
    double spread = plait_pow(y + sqrt(1 + y * y), 1.0 / order);
    double wide = (spread + 1 / spread) / 2, narrow = (spread - 1 / spread) / 2;

    for (int i = 0; i < made->count; i++) {
        double cosine = plait_cos_pi(pole_angle(order, i));
        double sine = plait_sin_pi(pole_angle(order, i));
        plait_complex pole = ascend(&selectivity, (plait_complex){cosine * wide, sine * narrow});
        double over_zero =
            selectivity.at[0] * ascend(&selectivity, (plait_complex){cosine, 0}).real;
        set_pole(&made->resonances[i], (plait_complex){pole.imaginary, pole.real});
        made->resonances[i].notch = over_zero * over_zero;
    }
    made->gain = order % 2 ? 1 : 1 / sqrt(1 + epsilon * epsilon);
}

static void make_inverse_chebyshev(plait_prototype *made, int order, double epsilon) {
    make_equiripple(made, order, 1 / epsilon, 0);
    made->gain = 1;
    for (int i = 0; i < made->count; i++) {
        double over_zero = plait_cos_pi(pole_angle(order, i));
        made->resonances[i].radius = 1 / made->resonances[i].radius;
        made->resonances[i].notch = over_zero * over_zero;
    }
}

/* The reverse Bessel polynomial, whose leading coefficient is 1. */
static plait_complex evaluate_bessel(int order, plait_complex s) {
    plait_complex square = plait_complex_multiply(s, s), older = {1, 0},
                  value = {s.real + 1, s.imaginary};
    for (int n = 2; n <= order; n++) {
        plait_complex next = plait_complex_subtract(plait_complex_multiply(square, older),
                                                    plait_complex_scale(value, 1 - 2 * n, 0));
        older = value;
        value = next;
    }
    return value;
}

/* Finds the Bessel polynomial's roots by the Durand-Kerner (Weierstrass) iteration, starting from
 * Butterworth's poles. */
static void make_bessel(plait_prototype *made, int order) {
    double scale = plait_pow(evaluate_bessel(order, (plait_complex){0}).real, 1.0 / order);
    plait_complex roots[PLAIT_MAX_ORDER / 2] = {{0}};
    for (int i = 0; i < made->count; i++)
        roots[i] = (plait_complex){-scale * plait_sin_pi(pole_angle(order, i)),
                                   scale * plait_cos_pi(pole_angle(order, i))};
    for (int step = 0; step < BESSEL_STEPS * made->count; step++) {
        plait_complex *root = &roots[step % made->count], move = evaluate_bessel(order, *root);
        for (int i = 0; i < made->count; i++) {
            plait_complex mirrored = plait_complex_conjugate(roots[i]);
            if (&roots[i] != root)
                move = plait_complex_divide(move, plait_complex_subtract(*root, roots[i]));
            if (!made->resonances[i].single)
                move = plait_complex_divide(move, plait_complex_subtract(*root, mirrored));
        }
        *root = plait_complex_subtract(*root, move);
    }
    for (int i = 0; i < made->count; i++)
        set_pole(&made->resonances[i], plait_complex_scale(roots[i], 1 / scale, 0));
}

static double epsilon_of(double decibels) {
    return sqrt(plait_pow(10, decibels / 10) - 1);
}

plait_prototype plait_prototype_make(int order, const plait_iir_options *options) {
    plait_prototype made = {.gain = 1, .count = (order + 1) / 2};
    for (int i = 0; i < made.count; i++)
        made.resonances[i] = (plait_resonance){
            .radius = 1, .damping = plait_sin_pi(pole_angle(order, i)), .single = i < order % 2};
    double pass = epsilon_of(options->ripple), stop = epsilon_of(options->attenuation);
    switch (options->family) {
    case PLAIT_IIR_BUTTERWORTH:
        break;
    case PLAIT_IIR_CHEBYSHEV_1:
        make_equiripple(&made, order, pass, 0);
        break;
    case PLAIT_IIR_CHEBYSHEV_2:
        make_inverse_chebyshev(&made, order, stop);
        break;
    case PLAIT_IIR_ELLIPTIC:
        make_equiripple(&made, order, pass, pass / stop);
        break;
    case PLAIT_IIR_BESSEL:
        make_bessel(&made, order);
        break;
    }
    return made;
}
