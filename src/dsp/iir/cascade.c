#include "dsp/iir/cascade.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/frames.h"
#include "dsp/iir/design.h"
#include "dsp/maths/complex.h"

#include <math.h>

/* Short blocks keep a tile in cache and give a GPU many threads. Longer ones keep a slow filter's
 * reach, and so its table and its store of states, small. Rounding errors grow along a block, so
 * only the slowest filters go beyond the usual longest. */
enum {
    SHORTEST_BLOCK = 256,
    USUAL_LONGEST_BLOCK = 2048,
    LONGEST_BLOCK = 16384,
    FRAMES_FOR_EACH_REACH = 64,
    USUAL_LONGEST_REACH = 512,
    LONGEST_REACH = 4096,
};

/* Converts a biquad to a state-variable section by undoing the bilinear transform: the biquad is a
 * mix of the high-pass, band-pass and low-pass outputs of s^2 + k s + 1, with s scaled by g. */
static plait_section make_section(plait_biquad b) {
    double at_zero = 1 + b.a1 + b.a2, at_nyquist = 1 - b.a1 + b.a2;
    double g = sqrt(at_zero / at_nyquist);
    double high = (b.b0 - b.b1 + b.b2) / at_nyquist;
    double band = 2 * (b.b0 - b.b2) / (g * at_nyquist);
    double low = (b.b0 + b.b1 + b.b2) / at_zero;
    double loss = (at_zero + 2 * (1 - b.a2)) / 4;
    return (plait_section){
        .from_error = plait_signal_round(b.b0),
        .from_band = plait_signal_round((band + low * g) * (1 - loss) - high * loss / g),
        .from_low = plait_signal_round(low),
        .drive = (float)(g * at_nyquist / 2),
        .decay = (float)(-2 * loss),
        .integrate = (float)g,
    };
}

static plait_complex find_pole(const plait_design *design, int index) {
    plait_biquad of = design->sections[index / 2];
    double discriminant = of.a1 * of.a1 - 4 * of.a2;
    double apart = sqrt(fabs(discriminant)) / (index % 2 ? -2 : 2);
    return discriminant < 0 ? (plait_complex){-of.a1 / 2, apart}
                            : (plait_complex){apart - of.a1 / 2, 0};
}

/* The pole radius that sets how slowly the filter decays; 1 if it is unstable. Poles that lie
 * nearer to each other than to the unit circle decay like one repeated pole: each adds at most a
 * fifth to the time that a single one takes to reach float32's resolution. */
static double find_radius(const plait_design *design) {
    double slowest = 0;
    for (int i = 0; i < 2 * design->count; i++) {
        if (!plait_biquad_is_stable(design->sections[i / 2]))
            return 1;
        plait_complex pole = find_pole(design, i);
        double margin = 1 - sqrt(plait_complex_norm(pole)), slowdown = 1;
        for (int j = 0; j < 2 * design->count; j++) {
            double distance =
                plait_complex_norm(plait_complex_subtract(find_pole(design, j), pole));
            slowdown += j != i && distance < margin * margin ? 0.2 : 0;
        }
        slowest = fmax(slowest, 1 - margin / slowdown);
    }
    return slowest;
}

/* The blocks over which a pole of this radius decays to 2^-24, or LONGEST_REACH + 1 if more. */
static int find_reach(double radius, int block) {
    for (int frames = 1; frames < block; frames *= 2)
        radius = radius < 0x1p-24 ? radius : fmin(radius * radius, 1);
    int reach = 1;
    double left = radius;
    for (; left > 0x1p-24 && reach <= LONGEST_REACH; reach++)
        left *= radius;
    return reach;
}

bool plait_cascade_set_block(plait_cascade *cascade, int block) {
    cascade->block = block;
    cascade->reach = find_reach(cascade->radius, block);
    return block >= SHORTEST_BLOCK && block <= LONGEST_BLOCK && cascade->reach <= LONGEST_REACH;
}

static plait_status choose_block(plait_cascade *cascade, double radius) {
    cascade->radius = radius;
    int block = SHORTEST_BLOCK;
    while (block < USUAL_LONGEST_BLOCK && find_reach(radius, block) > block / FRAMES_FOR_EACH_REACH)
        block *= 2;
    while (block < LONGEST_BLOCK && find_reach(radius, block) > USUAL_LONGEST_REACH)
        block *= 2;
    if (!plait_cascade_set_block(cascade, block))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the filter rings for more than %d samples: " PLAIT_RINGING_ADVICE,
                          LONGEST_BLOCK * LONGEST_REACH);
    return PLAIT_OK;
}

plait_status plait_cascade_make(const plait_design *design, plait_cascade *cascade) {
    *cascade = (plait_cascade){.count = design->count};
    PLAIT_TRY(choose_block(cascade, find_radius(design)));
    cascade->padding = plait_design_padding(design);
    for (int i = 0; i < design->count; i++)
        cascade->sections[i] = make_section(design->sections[i]);
    return PLAIT_OK;
}

double plait_cascade_step(const plait_cascade *cascade, double *states, double x) {
    for (int i = 0; i < cascade->count; i++, states += 2) {
        const plait_section *section = &cascade->sections[i];
        double band = states[0], low = states[1], error = x - low;
        double step = section->drive * error + section->decay * band;
        x = section->from_error * error + section->from_band * band + section->from_low * low;
        states[0] = band + step;
        states[1] = low + section->integrate * (band + states[0]);
    }
    return x;
}

double plait_cascade_steady_state(const plait_cascade *cascade, double *states) {
    double x = 1;
    for (int i = 0; i < cascade->count; i++, states += 2) {
        states[0] = 0;
        states[1] = x;
        x *= cascade->sections[i].from_low;
    }
    return x;
}

enum {
    MOST_CHECKED_FRAMES = 1 << 16
};

float plait_uniform_noise(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (float)(*seed >> 40) * 0x1p-23F - 1;
}

/* Near enough to fmaf for an estimate, and fast on every processor. */
static float multiply_add(float a, float b, float c) {
    return (float)((double)a * b + c);
}

static float step_section(const plait_section *with, float states[2], float x) {
    float band = states[0], low = states[1], error = x - low;
    states[0] += multiply_add(with->drive, error, with->decay * band);
    states[1] = multiply_add(with->integrate, band + states[0], low);
    return multiply_add(with->from_error, error,
                        multiply_add(with->from_band, band, with->from_low * low));
}

double plait_cascade_check_precision(const plait_cascade *cascade, const plait_design *design) {
    float single_states[PLAIT_MAX_SECTIONS][2] = {{0}};
    double exact_states[PLAIT_MAX_SECTIONS][2] = {{0}}, worst = 0;
    uint64_t seed = 1;
    for (int64_t left = plait_min((int64_t)cascade->block * cascade->reach, MOST_CHECKED_FRAMES);
         left > 0; left--) {
        float single = plait_uniform_noise(&seed);
        double exact = single;
        for (int i = 0; i < cascade->count; i++) {
            single = step_section(&cascade->sections[i], single_states[i], single);
            exact = plait_biquad_step(&design->sections[i], exact_states[i], exact);
        }
        worst = fmax(worst, fabs(single - exact));
    }
    return worst == 0 ? 0 : worst * sqrt(3) / plait_design_peak(design);
}
