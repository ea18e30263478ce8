/* Containers state each channel's shift in samples, but not of which rate, and the programs that
 * lower the rate leave the shifts as they were. */
#ifndef PLAIT_FORMATS_ARRAY_SHIFTS_H
#define PLAIT_FORMATS_ARRAY_SHIFTS_H

#include <plait/description.h>

/* The equal parts into which a Neuropixels probe's ADCs divide a sample's time. */
typedef enum plait_adc_cycle {
    PLAIT_CYCLE_OTHER = 0,
    PLAIT_CYCLE_NP1_LF = 12, /* at 2500 Hz */
    PLAIT_CYCLE_NP1_AP = 13, /* at 30 kHz */
    PLAIT_CYCLE_NP2 = 16,    /* at 30 kHz */
} plait_adc_cycle;

bool plait_shifts_exist(const plait_description *description);

/* The cycle that the shifts are whole parts of, if no shorter one would do. */
plait_adc_cycle plait_shifts_find_cycle(const plait_description *description);

void plait_shifts_multiply(plait_description *description, double factor);

/* Takes the shifts as samples of the cycle's own rate, and makes them samples of the description's
 * if that is lower. It does nothing for PLAIT_CYCLE_OTHER. */
void plait_shifts_lower(plait_description *description, plait_adc_cycle cycle);

#endif
