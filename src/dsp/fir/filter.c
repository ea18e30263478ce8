#include "dsp/fir/filter.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <math.h>

float plait_tap_round(double tap) {
    return (float)(rint(tap * 0x1p47) * 0x1p-47);
}

/* Records in the output signal the filter's gain at 0 Hz, and a bound on its peak gain. */
static plait_status note_gains(plait_signal *output, const plait_fir *fir) {
    double sum = 0, magnitude = 0;
    for (int64_t i = 0; i < fir->length; i++) {
        sum += fir->taps[i];
        magnitude += fabs(fir->taps[i]);
    }
    plait_signal_pass_offset(output, sum);
    return plait_signal_grow(output, magnitude / (double)fir->up);
}

/* Computes the weights of filter.h's second form, by summation by parts over each polyphase branch.
 * A difference at or before an output's instant weighs minus the sum of the taps before it; a later
 * one, the sum of the taps from it on. The tap at the instant is implied, so that the sum is 1. */
static void weigh_differences(const plait_fir *fir, float *weights) {
    for (int64_t branch = 0; branch < fir->up; branch++) {
        double later = 0, earlier = 0;
        for (int64_t i = branch; i < fir->delay; i += fir->up) {
            later += fir->taps[i];
            weights[i] = plait_tap_round(later);
        }
        for (int64_t i = fir->length - 1 - branch; i >= fir->delay; i -= fir->up) {
            weights[i] = plait_tap_round(-earlier);
            earlier += fir->taps[i];
        }
    }
}

plait_status plait_fir_operator_set_up(plait_fir_operator *self, const plait_fir *fir) {
    plait_operator *base = &self->base;
    PLAIT_TRY(note_gains(&base->output, fir));
    self->taps = plait_allocate((size_t)fir->length, sizeof *self->taps);
    if (!self->taps)
        return PLAIT_ERROR_MEMORY;
    if (fir->differences) {
        weigh_differences(fir, self->taps);
    } else {
        for (int64_t i = 0; i < fir->length; i++)
            self->taps[i] = plait_tap_round(fir->taps[i]);
        base->coefficients = (plait_coefficients){
            .name = "taps", .values = self->taps, .rows = 1, .columns = fir->length};
    }
    self->length = fir->length;
    self->delay = fir->delay;
    self->edges = fir->edges;
    self->differences = fir->differences;
    base->per_channel = true;
    base->cost = fir->length / fir->up;
    base->before = plait_divide_up(fir->length - 1 - fir->delay, fir->up);
    /* Mirrored padding needs as many frames after the segment's start as the filter reads before
     * it. */
    bool mirrored = fir->edges != PLAIT_EDGES_ZERO && fir->edges != PLAIT_EDGES_NEAREST;
    base->after = mirrored ? base->before : plait_divide_up(fir->delay, fir->up);
    return fir->up == fir->down ? PLAIT_OK : plait_operator_resample(base, fir->up, fir->down);
}
