#include "dsp/fft/fold.h"

#include "base/integer.h"
#include "dsp/fft/points_vector.h"
#include "dsp/routine.h"

#define POWER_FLOOR 0x1p-100F

/* A bin and its mirror. */
typedef struct vpair {
    vpoint near, far;
} vpair;

PLAIT_INLINE vpair join(vpoint even, vpoint odd) {
    return (vpair){vplus(even, odd), {even.x - odd.x, odd.y - even.y}};
}

PLAIT_INLINE vpair unfold_pair(vpair pair, const float *root) {
    vpoint a = pair.near, b = pair.far;
    return join((vpoint){0.5F * (a.x + b.x), 0.5F * (a.y - b.y)},
                vtimes((vpoint){0.5F * (a.y + b.y), 0.5F * (b.x - a.x)}, root[0], root[1]));
}

PLAIT_INLINE vpair fold_pair(vpair pair, const float *root) {
    vpoint a = pair.near, b = pair.far;
    return join((vpoint){a.x + b.x, a.y - b.y},
                vtimes((vpoint){-(a.y + b.y), a.x - b.x}, root[0], -root[1]));
}

/* Unfolds or folds a bin and its mirror in place (see fold.h); with both, it applies the frequency
 * response between them. Z is periodic, so when unfolding, bin 0 is its own mirror. */
static void fold_bin(const plait_routine_job *job, int64_t block, int64_t bin) {
    const plait_fold_params params = *(const plait_fold_params *)job->params;
    const float *root = (const float *)job->data[1] + 2 * bin, *response = job->data[2];
    int64_t mirror = params.points - bin, pitch = params.pitch;
    float *start = (float *)job->data[0] + block * params.stride;
    float *near = start + 2 * bin * pitch, *far = start + 2 * mirror * pitch;
    const float *other = params.unfold && bin == 0 ? near : far;
    for (int column = 0; column < params.width; column += PLAIT_LANES) {
        vpair pair = {vload_point(near + column, pitch), vload_point(other + column, pitch)};
        if (params.unfold)
            pair = unfold_pair(pair, root);
        if (params.unfold && params.fold)
            pair = (vpair){vtimes(pair.near, response[2 * bin], response[2 * bin + 1]),
                           vtimes(pair.far, response[2 * mirror], response[2 * mirror + 1])};
        if (params.fold && bin == 0)
            pair.near.y = pair.far.y = vsplat(0);
        if (params.fold)
            pair = fold_pair(pair, root);
        vstore_point(far + column, pitch, pair.far);
        vstore_point(near + column, pitch, pair.near);
    }
}

void PLAIT_VECTOR_NAME(plait_fold)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_fold_params *params = job->params;
    int64_t bins = params->points / 2 + 1, first = index * PLAIT_FOLD_TASK_BINS;
    for (int64_t i = first; i < plait_min(first + PLAIT_FOLD_TASK_BINS, bins * params->blocks); i++)
        fold_bin(job, i / bins, i % bins);
}

/* Adds a point's squared magnitude by Kahan summation. `sum` is a row of totals, followed by a row
 * of their compensation terms. */
PLAIT_INLINE void add_square(float *sum, int width, vpoint point) {
    vfloat real = vflush_below(point.x, PLAIT_SIGNAL_FLOOR);
    vfloat imaginary = vflush_below(point.y, PLAIT_SIGNAL_FLOOR);
    vfloat square = vflush_below(vfma(real, real, imaginary * imaginary), POWER_FLOOR);
    vfloat term = square + vload(sum + width), before = vload(sum), total = before + term;
    vstore(sum, total);
    vstore(sum + width, term - (total - before));
}

/* Adds the power of one block's bin to the running sums. With `unfold`, the block is a half-length
 * transform, and unfolding it gives the power of the mirror bin too. */
static void add_bin(const plait_routine_job *job, int64_t block, int64_t bin) {
    const plait_fold_params params = *(const plait_fold_params *)job->params;
    const float *root = (const float *)job->data[1] + 2 * bin;
    int64_t mirror = params.unfold ? params.points - bin : bin, pitch = params.pitch;
    const float *start = (const float *)job->data[2] + block * params.stride;
    const float *near = start + 2 * bin * pitch, *far = bin ? start + 2 * mirror * pitch : near;
    float *sums = job->data[0];
    for (int column = 0; column < params.width; column += PLAIT_LANES) {
        vpair pair = {vload_point(near + column, pitch), vload_point(far + column, pitch)};
        if (params.unfold)
            pair = unfold_pair(pair, root);
        add_square(sums + 2 * bin * params.width + column, params.width, pair.near);
        if (mirror != bin)
            add_square(sums + 2 * mirror * params.width + column, params.width, pair.far);
    }
}

void PLAIT_VECTOR_NAME(plait_fold_add_power)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_fold_params *params = job->params;
    int64_t first = index * PLAIT_FOLD_TASK_BINS;
    int64_t stop = plait_min(first + PLAIT_FOLD_TASK_BINS, params->points / 2 + 1);
    for (int64_t block = 0; block < params->blocks; block++)
        for (int64_t bin = first; bin < stop; bin++)
            add_bin(job, block, bin);
}
