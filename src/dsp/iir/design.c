#include "dsp/iir/design.h"

#include "base/elementary.h"

#include <math.h>
#include <stdbool.h>

/* The analogue frequency that the bilinear transform takes to this one. */
static double warp(double frequency) {
    return plait_sin_pi(frequency) / plait_cos_pi(frequency);
}

/* s2 s^2 + s1 s + s0 */
typedef struct quadratic {
    double s2, s1, s0;
} quadratic;

/* The bilinear transform, s = (z - 1) / (z + 1), of top / bottom. */
static plait_biquad transform(quadratic top, quadratic bottom) {
    double scale = bottom.s2 + bottom.s1 + bottom.s0;
    if (bottom.s2 == 0)
        return (plait_biquad){.b0 = (top.s0 + top.s1) / scale,
                              .b1 = (top.s0 - top.s1) / scale,
                              .a1 = (bottom.s0 - bottom.s1) / scale};
    return (plait_biquad){
        .b0 = (top.s2 + top.s1 + top.s0) / scale,
        .b1 = 2 * (top.s0 - top.s2) / scale,
        .b2 = (top.s2 - top.s1 + top.s0) / scale,
        .a1 = 2 * (bottom.s0 - bottom.s2) / scale,
        .a2 = (bottom.s2 - bottom.s1 + bottom.s0) / scale,
    };
}

static void add_section(plait_design *design, quadratic top, quadratic bottom) {
    design->sections[design->count++] = transform(top, bottom);
}

/* The prototype's poles are -damping +- i sqrt(1 - damping^2), or a single one at -1. */
static void add_edge_poles(plait_design *design, bool lowpass, double corner, double damping,
                           bool single) {
    double square = corner * corner;
    if (single)
        add_section(design, lowpass ? (quadratic){.s0 = corner} : (quadratic){.s1 = 1},
                    (quadratic){0, 1, corner});
    else
        add_section(design, lowpass ? (quadratic){.s0 = square} : (quadratic){.s2 = 1},
                    (quadratic){1, 2 * damping * corner, square});
}

/* A band turns each prototype pole p into the two roots of s^2 - p width s + low high. One pair
 * lies above the centre and one below, and each takes the zeros on its own side. */
static void add_band_poles(plait_design *design, bool pass, double low, double high, double damping,
                           bool single) {
    double width = high - low, centre_square = low * high;
    if (single) {
        add_section(design, pass ? (quadratic){.s1 = width} : (quadratic){1, 0, centre_square},
                    (quadratic){1, width, centre_square});
        return;
    }
    /* The outer root is q + sqrt(q^2 - centre^2), with q = p width / 2. */
    double real = damping * width / 2, imaginary = sqrt(1 - damping * damping) * width / 2;
    double under_real = real * real - imaginary * imaginary - centre_square;
    double under_imaginary = 2 * real * imaginary;
    double modulus = sqrt(under_real * under_real + under_imaginary * under_imaginary);
    double larger = sqrt((modulus + fabs(under_real)) / 2), smaller = under_imaginary / larger / 2;
    real += under_real < 0 ? smaller : larger;
    imaginary += under_real < 0 ? larger : smaller;

    double square = real * real + imaginary * imaginary, ratio = centre_square / square;
    quadratic outer = {1, 2 * real, square}, inner = {1, 2 * real * ratio, centre_square * ratio};
    if (pass) {
        add_section(design, (quadratic){.s0 = square}, outer);
        add_section(design, (quadratic){.s2 = width * width / square}, inner);
    } else {
        add_section(design, (quadratic){1 / ratio, 0, square}, outer);
        add_section(design, (quadratic){ratio, 0, inner.s0}, inner);
    }
}

plait_design plait_design_butterworth(plait_band band, int order, double low, double high) {
    plait_design design = {0};
    for (int pole = order - 1 + order % 2; pole > 0; pole -= 2) {
        double damping = plait_sin_pi(0.5 * pole / order);
        if (band == PLAIT_LOWPASS || band == PLAIT_HIGHPASS)
            add_edge_poles(&design, band == PLAIT_LOWPASS, warp(low), damping, pole == order);
        else
            add_band_poles(&design, band == PLAIT_BANDPASS, warp(low), warp(high), damping,
                           pole == order);
    }
    return design;
}

plait_design plait_design_notch(double frequency, double quality) {
    double centre_square = warp(frequency) * warp(frequency);
    double width = warp(frequency / quality) * (1 + centre_square);
    plait_design design = {0};
    add_section(&design, (quadratic){1, 0, centre_square}, (quadratic){1, width, centre_square});
    return design;
}
