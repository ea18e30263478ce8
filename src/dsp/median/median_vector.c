#include "dsp/median/median.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

#include <float.h>

#define NONE (-FLT_MAX)

/* One strip of one run. The window takes in input frame f + `ahead` for output frame f. */
typedef struct strip {
    float *output;
    const float *input;
    int64_t start, stop, ahead, inputs, pitch;
} strip;

static strip find_strip(const plait_routine_job *job, int64_t index) {
    const plait_median_params *params = job->params;
    int64_t strips = params->width / PLAIT_STRIP;
    int64_t column = index % strips * PLAIT_STRIP, start = index / strips * params->run;
    return (strip){.output = (float *)job->data[0] + column,
                   .input = (const float *)job->data[1] + column,
                   .start = start,
                   .stop = plait_min(start + params->run, params->frames),
                   .ahead = params->lead + params->window / 2,
                   .inputs = params->inputs,
                   .pitch = params->pitch};
}

/* The values that enter the window for an output frame. */
PLAIT_INLINE const float *entering(const strip *of, int64_t frame, int window) {
    static const float zeros[PLAIT_STRIP];
    int64_t at = frame + of->ahead;
    bool present = frame > of->start - window && at >= 0 && at < of->inputs;
    return present ? of->input + at * of->pitch : zeros;
}

/* Removes `oldest` from the sorted window and inserts `newest`, without a branch. */
PLAIT_INLINE void replace(vfloat *sorted, int window, vfloat oldest, vfloat newest) {
    vfloat below = vsplat(NONE);
    _Pragma("GCC unroll 8") for (int i = 0; i + 1 < window; i++) {
        vfloat kept = vselect(sorted[i] < oldest, sorted[i], sorted[i + 1]);
        sorted[i] = vmax(below, vmin(kept, newest));
        below = kept;
    }
    sorted[window - 1] = vmax(below, newest);
}

PLAIT_INLINE void slide_sorted(strip of, int window) {
    vfloat sorted[PLAIT_MEDIAN_MOST_SORTED];
    for (int column = 0; column < PLAIT_STRIP; column += PLAIT_LANES) {
        for (int i = 0; i < window; i++)
            sorted[i] = vsplat(0);
        for (int64_t frame = of.start + 1 - window; frame < of.stop; frame++) {
            replace(sorted, window, vload(entering(&of, frame - window, window) + column),
                    vload(entering(&of, frame, window) + column));
            if (frame >= of.start)
                vstore(of.output + frame * of.pitch + column, sorted[window / 2]);
        }
    }
}

void PLAIT_VECTOR_NAME(plait_slide_sorted)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    int window = ((const plait_median_params *)job->params)->window;
    /* With a constant width, the window stays in registers. */
    if (window == 3)
        slide_sorted(find_strip(job, index), 3);
    else if (window == 5)
        slide_sorted(find_strip(job, index), 5);
    else if (window == 7)
        slide_sorted(find_strip(job, index), 7);
    else
        slide_sorted(find_strip(job, index), window);
}

/* A tree's root is node 1, and its leaves start at node `window`. The upper half's values are
 * negated, so both trees find their greatest. */
static void set_leaf(float *tree, int64_t leaf, float value) {
    tree[leaf] = value;
    for (int64_t node = leaf; node > 1; node >>= 1)
        tree[node >> 1] = value = value > tree[node ^ 1] ? value : tree[node ^ 1];
}

/* Moves the greatest value of one tree to the same leaf of the other, negated. */
static void move_winner(float *from, float *to, int64_t window) {
    float winner = from[1];
    int64_t node = 1;
    while (node < window)
        node = 2 * node + (from[2 * node] < winner);
    set_leaf(from, node, NONE);
    set_leaf(to, node, -winner);
}

static void fill_with_zeros(float *tree, int64_t window, bool lower) {
    for (int64_t slot = 0; slot < window; slot++)
        tree[window + slot] = (slot <= window / 2) == lower ? 0 : NONE;
    for (int64_t node = window - 1; node > 0; node--)
        tree[node] = tree[2 * node + (tree[2 * node] == NONE)];
}

/* The running median of one column, by two tournament trees that hold the window's lower and upper
 * halves. Each new sample takes the oldest one's leaf, and if the halves then overlap, their roots
 * are exchanged. The lower half has one more value, so its root is the median. */
static void slide_trees(const strip *of, int column, int window, float *lower, float *upper) {
    fill_with_zeros(lower, window, true);
    fill_with_zeros(upper, window, false);
    int leaf = window;
    for (int64_t frame = of->start + 1 - window; frame < of->stop; frame++) {
        float x = entering(of, frame, window)[column];
        bool low = lower[leaf] != NONE;
        set_leaf(low ? lower : upper, leaf, low ? x : -x);
        leaf = leaf + 1 < 2 * window ? leaf + 1 : window;
        if (lower[1] > -upper[1]) {
            move_winner(lower, upper, window);
            move_winner(upper, lower, window);
        }
        if (frame >= of->start)
            of->output[frame * of->pitch + column] = lower[1] == 0 ? 0 : lower[1];
    }
}

void PLAIT_VECTOR_NAME(plait_slide_trees)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    int window = ((const plait_median_params *)job->params)->window;
    int64_t values = (int64_t)PLAIT_MEDIAN_TREE_VALUES * window;
    float *trees = (float *)job->data[2] + index * values;
    strip of = find_strip(job, index);
    for (int column = 0; column < PLAIT_STRIP; column++)
        slide_trees(&of, column, window, trees, trees + values / 2);
}
