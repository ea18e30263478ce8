#include "formats/array/shifts.h"

#include "recording/description.h"

#include <math.h>

#define STORED_ERROR 1e-4 /* in ADC cycles, since shifts may be stored as float32 */
#define CLOCK_ERROR 1e-3  /* the relative difference allowed between measured and nominal rates */

bool plait_shifts_exist(const plait_description *description) {
    for (int i = 0; i < description->channels; i++)
        if (description->columns[i].channel.shift != 0)
            return true;
    return false;
}

static bool are_whole(const plait_description *description, int parts) {
    for (int i = 0; i < description->channels; i++) {
        double count = description->columns[i].channel.shift * parts;
        if (fabs(count - round(count)) > STORED_ERROR)
            return false;
    }
    return true;
}

plait_adc_cycle plait_shifts_find_cycle(const plait_description *description) {
    for (int parts = 1; parts <= PLAIT_CYCLE_NP2; parts++) {
        bool known =
            parts == PLAIT_CYCLE_NP1_LF || parts == PLAIT_CYCLE_NP1_AP || parts == PLAIT_CYCLE_NP2;
        if (are_whole(description, parts))
            return known ? (plait_adc_cycle)parts : PLAIT_CYCLE_OTHER;
    }
    return PLAIT_CYCLE_OTHER;
}

void plait_shifts_multiply(plait_description *description, double factor) {
    for (int i = 0; i < description->channels; i++)
        description->columns[i].channel.shift *= factor;
}

void plait_shifts_lower(plait_description *description, plait_adc_cycle cycle) {
    double nominal = cycle == PLAIT_CYCLE_NP1_LF ? 2500 : 30000;
    double ratio = nominal / plait_fraction_to_double(description->rate);
    if (fabs(round(ratio) / ratio - 1) < CLOCK_ERROR)
        ratio = round(ratio);
    if (cycle != PLAIT_CYCLE_OTHER && ratio > 1)
        plait_shifts_multiply(description, 1 / ratio);
}
