#include "dsp/measure/summary.h"

#include "base/integer.h"
#include "dsp/fft/dft.h"
#include "dsp/fft/points_vector.h"
#include "dsp/routine.h"

#define SLOPE_FLOOR 0x1p-100F

enum {
    PART_FRAMES = 16,
    BAND_VECTORS = PLAIT_SUMMARY_TASK_COLUMNS / PLAIT_LANES
};

/* A task's columns of its block. */
typedef struct band {
    plait_summary_params params;
    const float *signal;
    float *results;
    int64_t vectors;
} band;

static band find_band(const plait_routine_job *job, int64_t task, int result_rows) {
    plait_summary_params params = *(const plait_summary_params *)job->params;
    int64_t bands = plait_divide_up(params.width, PLAIT_SUMMARY_TASK_COLUMNS);
    int64_t block = task / bands, column = task % bands * PLAIT_SUMMARY_TASK_COLUMNS;
    return (band){.params = params,
                  .signal =
                      (const float *)job->data[1] + block * params.step * params.pitch + column,
                  .results = (float *)job->data[0] + block * result_rows * params.width + column,
                  .vectors = plait_min(BAND_VECTORS, (params.width - column) / PLAIT_LANES)};
}

PLAIT_INLINE vfloat load(const band *of, int64_t frame, int64_t vector) {
    return vload(of->signal + frame * of->params.pitch + vector * PLAIT_LANES);
}

PLAIT_INLINE void store(const band *of, int64_t row, int64_t vector, vfloat values) {
    vstore(of->results + row * of->params.width + vector * PLAIT_LANES, values);
}

/* Finds the moments of one task's columns of a block in two passes: first the extremes and the
 * centre (about the mean), and then the sums of differences from it, so that an offset costs no
 * accuracy. */
void PLAIT_VECTOR_NAME(plait_find_moments)(void *context, int64_t index) {
    const band of = find_band(context, index, PLAIT_MOMENT_ROWS);
    vfloat rows[PLAIT_MOMENT_ROWS][BAND_VECTORS] = {0}, totals[BAND_VECTORS] = {0};
    vfloat *centres = rows[PLAIT_MOMENT_CENTRE], *squares = rows[PLAIT_MOMENT_SQUARES];
    vfloat *least = rows[PLAIT_MOMENT_LEAST], *most = rows[PLAIT_MOMENT_MOST];
    for (int64_t i = 0; i < of.vectors; i++)
        centres[i] = least[i] = most[i] = load(&of, 0, i);
    for (int64_t frame = 0; frame < of.params.length; frame++)
        for (int64_t i = 0; i < of.vectors; i++) {
            vfloat values = load(&of, frame, i);
            totals[i] += values - centres[i];
            least[i] = vmin(least[i], values);
            most[i] = vmax(most[i], values);
        }
    for (int64_t i = 0; i < of.vectors; i++)
        centres[i] = vflush(vfma(totals[i], vsplat(of.params.mean_scale), centres[i]));
    for (int64_t frame = 0; frame < of.params.length; frame++)
        for (int64_t i = 0; i < of.vectors; i++) {
            vfloat difference = vflush(load(&of, frame, i) - centres[i]);
            rows[PLAIT_MOMENT_SUM][i] += difference;
            squares[i] = vfma(difference, difference, squares[i]);
        }
    for (int row = 0; row < PLAIT_MOMENT_ROWS; row++)
        for (int64_t i = 0; i < of.vectors; i++)
            store(&of, row, i, rows[row][i]);
}

typedef struct kahan_sum {
    vfloat total, lost;
} kahan_sum;

PLAIT_INLINE void add_to(kahan_sum *sum, vfloat value) {
    vfloat term = value + sum->lost, before = sum->total;
    sum->total += term;
    sum->lost = term - (sum->total - before);
}

/* Finds the first value, mean difference from it, and slope of one task's columns of a block. Each
 * PART_FRAMES frames are summed plainly, and those sums by Kahan summation, to keep long blocks
 * accurate. */
void PLAIT_VECTOR_NAME(plait_find_trends)(void *context, int64_t index) {
    const band of = find_band(context, index, PLAIT_TREND_ROWS);
    kahan_sum sums[BAND_VECTORS] = {0}, weighted_sums[BAND_VECTORS] = {0};
    float middle = 0.5F * (float)(of.params.length - 1);
    for (int32_t first = 0; first < of.params.length; first += PART_FRAMES)
        for (int64_t i = 0; i < of.vectors; i++) {
            vfloat origin = load(&of, 0, i), sum = {0}, weighted = {0};
            for (int32_t at = first; at < plait_min(first + PART_FRAMES, of.params.length); at++) {
                vfloat difference = load(&of, at, i) - origin;
                sum += difference;
                weighted = vfma(difference, vsplat((float)at - middle), weighted);
            }
            add_to(&sums[i], sum);
            add_to(&weighted_sums[i], weighted);
        }
    for (int64_t i = 0; i < of.vectors; i++) {
        store(&of, 0, i, load(&of, 0, i));
        store(&of, 1, i, vflush_below(sums[i].total * of.params.mean_scale, PLAIT_SIGNAL_FLOOR));
        store(&of, 2, i, vflush_below(weighted_sums[i].total * of.params.slope_scale, SLOPE_FLOOR));
    }
}

void PLAIT_VECTOR_NAME(plait_subtract_centres)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_summary_params params = *(const plait_summary_params *)job->params;
    const float *frame = (const float *)job->data[1] + index * params.pitch,
                *centres = job->data[2];
    float *centred = (float *)job->data[0] + index * params.width;
    for (int column = 0; column < params.width; column += PLAIT_LANES)
        vstore(centred + column, vflush(vload(frame + column) - vload(centres + column)));
}
