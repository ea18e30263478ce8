#include "dsp/iir/trial.h"

#include "base/integer.h"
#include "dsp/iir/balance.h"

#include <math.h>

enum {
    MOST_FRAMES = 1 << 16
};

float plait_trial_noise(uint64_t *seed) {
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

static double step_biquad(const plait_biquad *with, double states[2], double x) {
    double y = with->b0 * x + states[0];
    states[0] = with->b1 * x - with->a1 * y + states[1];
    states[1] = with->b2 * x - with->a2 * y;
    return y;
}

double plait_cascade_try(const plait_cascade *cascade, const plait_design *design) {
    float narrow_states[PLAIT_MAX_SECTIONS][2] = {{0}};
    double wide_states[PLAIT_MAX_SECTIONS][2] = {{0}}, worst = 0;
    uint64_t seed = 1;
    for (int64_t left = plait_min((int64_t)cascade->block * cascade->reach, MOST_FRAMES); left > 0;
         left--) {
        float narrow = plait_trial_noise(&seed);
        double wide = narrow;
        for (int i = 0; i < cascade->count; i++) {
            narrow = step_section(&cascade->sections[i], narrow_states[i], narrow);
            wide = step_biquad(&design->sections[i], wide_states[i], wide);
        }
        worst = fmax(worst, fabs(narrow - wide));
    }
    return worst == 0 ? 0 : worst * sqrt(3) / plait_design_peak(design);
}
