#include "dsp/iir/cascade.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/frames.h"
#include "dsp/iir/phasor.h"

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

/* Undoes the bilinear transform: the biquad is a mix of the high-pass, band-pass and low-pass
 * outputs of s^2 + k s + 1, with s scaled by g. */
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

static plait_phasor find_pole(const plait_design *design, int index) {
    plait_biquad of = design->sections[index / 2];
    double discriminant = of.a1 * of.a1 - 4 * of.a2;
    double apart = sqrt(fabs(discriminant)) / (index % 2 ? -2 : 2);
    return discriminant < 0 ? (plait_phasor){-of.a1 / 2, apart}
                            : (plait_phasor){apart - of.a1 / 2, 0};
}

/* Poles that lie nearer to each other than to the unit circle die away as one repeated pole does:
 * each adds at most a fifth to the time that a single one takes to reach float32's resolution. */
static double find_radius(const plait_design *design) {
    double slowest = 0;
    for (int i = 0; i < 2 * design->count; i++) {
        if (!plait_biquad_is_stable(design->sections[i / 2]))
            return 1;
        plait_phasor pole = find_pole(design, i);
        double margin = 1 - sqrt(plait_phasor_norm(pole)), stretch = 1;
        for (int j = 0; j < 2 * design->count; j++) {
            double distance = plait_phasor_norm(plait_phasor_subtract(find_pole(design, j), pole));
            stretch += j != i && distance < margin * margin ? 0.2 : 0;
        }
        slowest = fmax(slowest, 1 - margin / stretch);
    }
    return slowest;
}

/* More than LONGEST_REACH if it is not found. */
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

static plait_status choose_grid(plait_cascade *cascade, double radius) {
    cascade->radius = radius;
    int block = SHORTEST_BLOCK;
    while (block < USUAL_LONGEST_BLOCK && find_reach(radius, block) > block / FRAMES_FOR_EACH_REACH)
        block *= 2;
    while (block < LONGEST_BLOCK && find_reach(radius, block) > USUAL_LONGEST_REACH)
        block *= 2;
    if (!plait_cascade_set_block(cascade, block))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the filter rings for more than %d samples: " PLAIT_RING_ADVICE,
                          LONGEST_BLOCK * LONGEST_REACH);
    return PLAIT_OK;
}

plait_status plait_cascade_make(const plait_design *design, plait_cascade *cascade) {
    *cascade = (plait_cascade){.count = design->count};
    PLAIT_TRY(choose_grid(cascade, find_radius(design)));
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

double plait_cascade_settle(const plait_cascade *cascade, double *states) {
    double x = 1;
    for (int i = 0; i < cascade->count; i++, states += 2) {
        states[0] = 0;
        states[1] = x;
        x *= cascade->sections[i].from_low;
    }
    return x;
}
