/* Working out which sample rate a container's ADC shifts refer to. Containers store each shift in
 * samples, and programs that lower the rate leave the shifts unchanged. */
#ifndef PLAIT_FORMATS_ARRAY_SHIFTS_H
#define PLAIT_FORMATS_ARRAY_SHIFTS_H

#include <plait/description.h>

/* The number of ADC cycles in one sample period, for each kind of Neuropixels stream. */
typedef enum plait_adc_cycle {
    PLAIT_CYCLE_OTHER = 0,
    PLAIT_CYCLE_NP1_LF = 12, /* at 2500 Hz */
    PLAIT_CYCLE_NP1_AP = 13, /* at 30 kHz */
    PLAIT_CYCLE_NP2 = 16,    /* at 30 kHz */
} plait_adc_cycle;

bool plait_shifts_exist(const plait_description *description);

/* Finds the smallest n for which every shift is a multiple of 1/n, if that is a Neuropixels one. */
plait_adc_cycle plait_shifts_find_cycle(const plait_description *description);

void plait_shifts_multiply(plait_description *description, double factor);

/* Converts the shifts from samples at the probe's nominal rate to samples at the description's
 * rate, if that is lower. It does nothing for PLAIT_CYCLE_OTHER. */
void plait_shifts_lower(plait_description *description, plait_adc_cycle cycle);

#endif
