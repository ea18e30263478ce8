#include "dsp/iir/balance.h"

#include <math.h>

enum {
    OCTAVES = 24, /* each side of a quarter of the rate */
    STEPS = 8 * OCTAVES
};

/* Frequencies are given as the square of the analogue one that the bilinear transform takes. */
static double power_at(double c0, double c1, double c2, double square) {
    double real = (c0 + c1 + c2) - (c0 - c1 + c2) * square, odd = 2 * (c0 - c2);
    return real * real + odd * odd * square;
}

static double gain_at(const plait_biquad *of, double square) {
    return sqrt(power_at(of->b0, of->b1, of->b2, square) / power_at(1, of->a1, of->a2, square));
}

/* Of the sections from `first` up to `stop`. For `noise`, each gain is weighted by the amplitude
 * that white noise has within an octave there. */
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

/* Takes a power of two out of a section, and returns its exponent. */
static int shrink(plait_biquad *section, double size) {
    int exponent = 0;
    frexp(size, &exponent);
    plait_biquad_scale(section, ldexp(1, -exponent));
    return exponent;
}

void plait_design_balance(plait_design *design) {
    int owed = 0, last = design->count - 1;
    for (plait_biquad *each = design->sections; each <= design->sections + last; each++)
        owed += shrink(each, fabs(each->b0) + fabs(each->b1) + fabs(each->b2));
    for (int place = 0; place < last; place++) {
        swap(design, place, choose_next(design, place));
        owed += shrink(&design->sections[place], peak_of(design, 0, place + 1, false));
    }
    plait_biquad_scale(&design->sections[last], ldexp(1, owed));
}
