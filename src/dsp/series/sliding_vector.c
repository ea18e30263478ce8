#include "dsp/series/sliding.h"

#include "dsp/series/lanes_vector.h"

#include <math.h>

enum {
    WIDEST_NETWORK = 12 * PLAIT_DOUBLES
};

/* In both sliding functions, step i replaces samples[i] with samples[i + width] in the sorted
 * window, and then stores the median in samples[i]. */

/* For short windows: updates all lanes at once, without a branch. `sorted` has a spare vector at
 * its end. */
static void slide_short(vdouble *samples, int64_t steps, vdouble *sorted, int64_t width) {
    memset(sorted, 0, (size_t)width * sizeof *sorted);
    sorted[width] = vsplat_double(INFINITY);
    for (int64_t step = 0; step < steps; step++) {
        vdouble oldest = samples[step], newest = samples[step + width], least = newest;
        for (int64_t i = 0; i < width; i++) {
            vdouble kept = vselect_double(sorted[i] < oldest, sorted[i], sorted[i + 1]);
            sorted[i] = vselect_double(kept < least, kept, least);
            least = vselect_double(kept < newest, newest, kept);
        }
        samples[step] = sorted[width / 2];
    }
}

static int64_t count_below(const double *sorted, int64_t width, double value) {
    int64_t low = 0;
    for (; width > 1; width -= width / 2)
        low += (sorted[low + width / 2] < value) * (width / 2);
    return low + (sorted[low] < value);
}

/* For long windows: updates one lane by binary search, moving only the values that lie between the
 * oldest and the newest. */
static void slide_long(vdouble *samples, int lane, int64_t steps, double *sorted, int64_t width) {
    memset(sorted, 0, (size_t)width * sizeof *sorted);
    for (int64_t step = 0; step < steps; step++) {
        double newest = samples[step + width][lane];
        int64_t from = count_below(sorted, width, samples[step][lane]);
        int64_t to = count_below(sorted, width, newest);
        if (to > from)
            memmove(&sorted[from], &sorted[from + 1], (size_t)(--to - from) * sizeof *sorted);
        else
            memmove(&sorted[to + 1], &sorted[to], (size_t)(from - to) * sizeof *sorted);
        sorted[to] = newest;
        samples[step][lane] = sorted[width / 2];
    }
}

/* Median-filters one batch by sliding a sorted window. The window starts as zeros, so the first
 * width - 1 medians are discarded. NaNs become +infinity, so that every value can be ordered. */
void PLAIT_VECTOR_NAME(plait_medfilt_run)(void *context, int64_t index) {
    (void)index;
    const plait_batch *batch = context;
    const plait_medfilt_params *params = batch->params;
    int64_t width = params->width, steps = params->outputs + width - 1;
    vdouble *samples = batch->scratch, *loaded = samples + width, *sorted = loaded + steps;
    memset(samples, 0, (size_t)width * sizeof *samples);
    plait_lanes_load(&batch->input, -(width / 2), steps, loaded);
    for (int64_t i = 0; i < steps; i++)
        loaded[i] = vselect_double(loaded[i] < INFINITY, loaded[i], vsplat_double(INFINITY));
    if (width <= WIDEST_NETWORK)
        slide_short(samples, steps, sorted, width);
    else
        for (int lane = 0; lane < batch->input.count; lane++)
            slide_long(samples, lane, steps, (double *)sorted, width);
    plait_lanes_store(&batch->output, 0, params->outputs, samples + width - 1);
}

static vdouble convolve(const plait_upfirdn_params *params, int64_t tap, const vdouble *newest) {
    vdouble sums[4] = {0};
    int64_t age = 0;
    for (; tap + 3 * params->up < params->length; tap += 4 * params->up, age += 4) {
        PLAIT_UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] += params->taps[tap + i * params->up] * newest[-age - i];
    }
    for (; tap < params->length; tap += params->up, age++)
        sums[0] += params->taps[tap] * newest[-age];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Upsamples, filters and downsamples one batch in polyphase form: each output uses every `up`-th
 * tap from its phase on. The input position and phase advance by down / up without a division for
 * each output. */
void PLAIT_VECTOR_NAME(plait_upfirdn_run)(void *context, int64_t index) {
    (void)index;
    const plait_batch *batch = context;
    const plait_upfirdn_params *params = batch->params;
    vdouble *input = batch->scratch, *output = input + params->inputs;
    plait_lanes_load(&batch->input, params->origin, params->inputs, input);
    const int64_t up = params->up, frames = params->down / up, phases = params->down % up;
    int64_t newest = params->first / up - params->origin, phase = params->first % up;
    for (int64_t i = 0; i < params->outputs; i++) {
        output[i] = convolve(params, phase, &input[newest]);
        bool wraps = phase + phases >= up;
        newest += frames + wraps;
        phase += wraps ? phases - up : phases;
    }
    plait_lanes_store(&batch->output, 0, params->outputs, output);
}
