/* Analogue low-pass filters with their corner at 1, from which the digital ones are made. */
#ifndef PLAIT_DSP_IIR_PROTOTYPE_H
#define PLAIT_DSP_IIR_PROTOTYPE_H

#include <plait/iir.h>

enum {
    PLAIT_MAX_ORDER = 16
};

/* (1 + notch s^2) / (1 + 2 damping s / radius + s^2 / radius^2), or if `single`,
 * 1 / (1 + s / radius). */
typedef struct plait_resonance {
    double radius, damping, notch;
    bool single;
} plait_resonance;

/* The product of `gain` and of resonances, of which the sharpest comes last. */
typedef struct plait_prototype {
    double gain;
    int count;
    plait_resonance resonances[PLAIT_MAX_ORDER / 2];
} plait_prototype;

/* The order and the options are valid. */
plait_prototype plait_prototype_make(int order, const plait_iir_options *options);

#endif
