/* Turning an analogue prototype into digital sections, and ordering those for float32. */
#include "dsp/iir/design.h"

#include "base/elementary.h"

#include <math.h>
#include <stdbool.h>

/* Pre-warping: the analogue frequency that the bilinear transform maps to this digital one. */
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

/* Adds the section that the low-pass or high-pass transformation makes of one prototype section. */
static void add_edge_poles(plait_design *design, bool lowpass, double edge, plait_resonance of) {
    double corner = lowpass ? edge * of.radius : edge / of.radius, square = corner * corner;
    quadratic bottom = {1, 2 * of.damping * corner, square};
    if (of.single)
        add_section(design, lowpass ? (quadratic){.s0 = corner} : (quadratic){.s1 = 1},
                    (quadratic){0, 1, corner});
    else if (lowpass)
        add_section(design, (quadratic){of.notch * of.radius * of.radius, 0, square}, bottom);
    else
        add_section(design, (quadratic){1, 0, of.notch * edge * edge}, bottom);
}

/* The band-pass transformation turns a pole p, of magnitude 1, into the roots of s^2 - p width s +
 * centre^2. This is the pair above the centre: q + sqrt(q^2 - centre^2) with q = p width / 2, and
 * its conjugate. */
static quadratic find_outer_poles(double damping, double width, double centre_square) {
    double real = damping * width / 2, imaginary = sqrt(1 - damping * damping) * width / 2;
    double under_real = real * real - imaginary * imaginary - centre_square;
    double under_imaginary = 2 * real * imaginary;
    double modulus = sqrt(under_real * under_real + under_imaginary * under_imaginary);
    double larger = sqrt((modulus + fabs(under_real)) / 2), smaller = under_imaginary / larger / 2;
    real += under_real < 0 ? smaller : larger;
    imaginary += under_real < 0 ? larger : smaller;
    return (quadratic){1, 2 * real, real * real + imaginary * imaginary};
}

/* Adds the sections that the band-pass or band-stop transformation makes of one prototype section.
 * One pair of poles lies above the band's centre and one below, and each takes the zeros on its own
 * side. The centre is the geometric mean of the two pole frequencies, and of the two zeros. */
static void add_band_poles(plait_design *design, bool pass, double low, double high,
                           plait_resonance of) {
    double half = (high - low) / 2, centre_square = low * high;
    double width = pass ? 2 * half * of.radius : 2 * half / of.radius;
    if (of.single) {
        add_section(design, pass ? (quadratic){.s1 = width} : (quadratic){1, 0, centre_square},
                    (quadratic){1, width, centre_square});
        return;
    }
    quadratic outer = find_outer_poles(of.damping, width, centre_square);
    double ratio = centre_square / outer.s0;
    quadratic inner = {1, outer.s1 * ratio, centre_square * ratio};
    if (pass) {
        double reach = half + sqrt(half * half + of.notch * centre_square);
        double over_zero = of.notch / (reach * reach); /* 1 / (the upper zero's frequency)^2 */
        double gain = of.radius * reach * of.radius * reach / outer.s0;
        add_section(design, (quadratic){outer.s0 * over_zero, 0, outer.s0}, outer);
        add_section(design, (quadratic){gain, 0, gain * over_zero * centre_square * centre_square},
                    inner);
    } else {
        double apart = half * sqrt(of.notch / centre_square);
        double zero = apart + sqrt(apart * apart + 1); /* the upper zero's frequency / centre */
        add_section(design, (quadratic){1 / (ratio * zero * zero), 0, outer.s0}, outer);
        add_section(design, (quadratic){ratio * zero * zero, 0, inner.s0}, inner);
    }
}

void plait_biquad_scale(plait_biquad *biquad, double gain) {
    biquad->b0 *= gain;
    biquad->b1 *= gain;
    biquad->b2 *= gain;
}

bool plait_biquad_is_stable(plait_biquad biquad) {
    return 1 + biquad.a2 > fabs(biquad.a1) && biquad.a2 < 1;
}

plait_design plait_design_band(plait_iir_band band, const plait_prototype *prototype, double low,
                               double high) {
    plait_design design = {0};
    for (int i = 0; i < prototype->count; i++) {
        plait_resonance resonance = prototype->resonances[i];
        if (plait_band_corners(band) == 1)
            add_edge_poles(&design, band == PLAIT_IIR_LOWPASS, warp(low), resonance);
        else
            add_band_poles(&design, band == PLAIT_IIR_BANDPASS, warp(low), warp(high), resonance);
    }
    plait_biquad_scale(&design.sections[0], prototype->gain);
    return design;
}

plait_design plait_design_notch(double frequency, double quality) {
    double centre_square = warp(frequency) * warp(frequency);
    double width = warp(frequency / quality) * (1 + centre_square);
    plait_design design = {0};
    add_section(&design, (quadratic){1, 0, centre_square}, (quadratic){1, width, centre_square});
    return design;
}

int plait_design_padding(const plait_design *design) {
    int short_tops = 0, short_bottoms = 0;
    for (int i = 0; i < design->count; i++) {
        short_tops += design->sections[i].b2 == 0;
        short_bottoms += design->sections[i].a2 == 0;
    }
    return 3 * (2 * design->count + 1 - (short_tops < short_bottoms ? short_tops : short_bottoms));
}

enum {
    OCTAVES = 24, /* searched on each side of a quarter of the sample rate */
    STEPS = 8 * OCTAVES
};

/* The squared magnitude of c0 + c1/z + c2/z^2, up to a factor that cancels in a ratio. `square` is
 * the square of the pre-warped (analogue) frequency. */
static double power_at(double c0, double c1, double c2, double square) {
    double real = (c0 + c1 + c2) - (c0 - c1 + c2) * square, odd = 2 * (c0 - c2);
    return real * real + odd * odd * square;
}

static double gain_at(const plait_biquad *of, double square) {
    return sqrt(power_at(of->b0, of->b1, of->b2, square) / power_at(1, of->a1, of->a2, square));
}

/* The peak gain of sections `first` up to `stop`, sampled at every resonance and on a logarithmic
 * grid. With `noise`, each gain is weighted by the amplitude of white noise in an octave there. */
static double peak_of(const plait_design *design, int first, int stop, bool noise) {
    double peak = 0;
    for (int point = 0; point < design->count + STEPS; point++) {
        int step = point - design->count;
        double square = ldexp(step % 2 ? M_SQRT2 : 1, step / 2 - 2 * OCTAVES);
        if (step < 0) {
            const plait_biquad *of = &design->sections[point];
            square = (1 + of->a1 + of->a2) / (1 - of->a1 + of->a2);
        }
        double gain = noise ? sqrt(sqrt(square) / (1 + square)) : 1;
        for (int i = first; i < stop; i++)
            gain *= gain_at(&design->sections[i], square);
        peak = fmax(peak, gain);
    }
    return peak;
}

double plait_design_peak(const plait_design *design) {
    return peak_of(design, 0, design->count, false);
}

static void swap(plait_design *design, int one, int other) {
    plait_biquad kept = design->sections[one];
    design->sections[one] = design->sections[other];
    design->sections[other] = kept;
}

/* The section, among those from `place` on, that adds the least rounding noise at `place`. */
static int choose_next(plait_design *design, int place) {
    int best = place;
    double least = INFINITY;
    for (int i = place; i < design->count; i++) {
        swap(design, place, i);
        double noise =
            peak_of(design, 0, place + 1, false) * peak_of(design, place + 1, design->count, true);
        swap(design, place, i);
        if (noise < least) {
            least = noise;
            best = i;
        }
    }
    return best;
}

/* Divides a section's gain by the power of two just above `size`, and returns its exponent. */
static int normalise_gain(plait_biquad *section, double size) {
    int exponent = 0;
    frexp(size, &exponent);
    plait_biquad_scale(section, ldexp(1, -exponent));
    return exponent;
}

void plait_design_balance(plait_design *design) {
    int exponent = 0, last = design->count - 1;
    for (plait_biquad *each = design->sections; each <= design->sections + last; each++)
        exponent += normalise_gain(each, fabs(each->b0) + fabs(each->b1) + fabs(each->b2));
    for (int place = 0; place < last; place++) {
        swap(design, place, choose_next(design, place));
        exponent += normalise_gain(&design->sections[place], peak_of(design, 0, place + 1, false));
    }
    plait_biquad_scale(&design->sections[last], ldexp(1, exponent));
}
