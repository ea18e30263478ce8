#include "dsp/series/medfilt_vector.h"

#include "dsp/series/lanes_vector.h"

#include <math.h>

enum {
    WIDEST_NETWORK = 12 * PLAIT_DOUBLES
};

/* In both ways to slide, frame i + width of `samples` takes the place of frame i in the window, and
 * then the median takes it in `samples`. */

/* All lanes at once, without a branch. `sorted` has a spare vector at its end. */
static void slide_narrow(vdouble *samples, int64_t steps, vdouble *sorted, int64_t width) {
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

/* One lane, moving only the values that lie between the oldest and the newest. */
static void slide_wide(vdouble *samples, int lane, int64_t steps, double *sorted, int64_t width) {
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

void PLAIT_VECTOR_NAME(plait_medfilt_run)(void *context, int64_t index) {
    (void)index;
    const plait_batch *batch = context;
    const plait_medfilt_shape *shape = batch->shape;
    int64_t width = shape->width, steps = shape->outputs + width - 1;
    vdouble *samples = batch->scratch, *loaded = samples + width, *sorted = loaded + steps;
    memset(samples, 0, (size_t)width * sizeof *samples);
    plait_lanes_load(&batch->input, -(width / 2), steps, loaded);
    for (int64_t i = 0; i < steps; i++)
        loaded[i] = vselect_double(loaded[i] < INFINITY, loaded[i], vsplat_double(INFINITY));
    if (width <= WIDEST_NETWORK)
        slide_narrow(samples, steps, sorted, width);
    else
        for (int lane = 0; lane < batch->input.count; lane++)
            slide_wide(samples, lane, steps, (double *)sorted, width);
    plait_lanes_store(&batch->output, 0, shape->outputs, samples + width - 1);
}
