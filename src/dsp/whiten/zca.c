#include "dsp/whiten/zca.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/frames.h"
#include "dsp/whiten/eigen.h"

#include <math.h>
#include <string.h>

#define RIDGE 1e-6
#define MOST_POWER 0x1p96 /* beyond it, weights that matter fall below the floor */

/* The sum over the eigenvectors v of scale x v v'. */
static plait_status compose(const double *vectors, const double *scales, int64_t size, double *row,
                            float *whitening, plait_observer observer) {
    for (int64_t i = 0; i < size; i++) {
        PLAIT_TRY(plait_eigen_poll(observer));
        memset(row, 0, (size_t)size * sizeof *row);
        for (int64_t k = 0; k < size; k++)
            plait_add_multiple(row, vectors + k * size, scales[k] * vectors[k * size + i], i + 1);
        for (int64_t j = 0; j <= i; j++)
            whitening[i * size + j] = whitening[j * size + i] = plait_signal_round(row[j]);
    }
    return PLAIT_OK;
}

plait_status plait_zca_solve(double *covariance, int64_t size, float *whitening,
                             plait_observer observer) {
    double trace = 0;
    for (int64_t i = 0; i < size; i++)
        trace += covariance[i * size + i];
    if (trace / (double)size > MOST_POWER)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the signal is too large to whiten in float32: scale it down first");
    double *scales = plait_allocate(2 * (size_t)size, sizeof *scales);
    if (!scales)
        return PLAIT_ERROR_MEMORY;
    double ridge = trace > 0 ? RIDGE * trace / (double)size : 1;

    plait_status status = plait_eigen_solve(covariance, size, scales, observer);
    if (status == PLAIT_OK) {
        for (int64_t k = 0; k < size; k++)
            scales[k] = 1 / sqrt(fmax(scales[k], 0) + ridge);
        status = compose(covariance, scales, size, scales + size, whitening, observer);
    }
    plait_free(scales);
    return status;
}

static bool repeats_previous(const plait_groups *groups, int index) {
    int size = plait_group_size(groups, index);
    return index > 0 && size == plait_group_size(groups, index - 1) &&
           memcmp(plait_group_columns(groups, index), plait_group_columns(groups, index - 1),
                  (size_t)size * sizeof *groups->columns) == 0;
}

static plait_status solve_each(const double *covariance, const plait_groups *groups, double *part,
                               float *solution, float *whitening, plait_observer observer) {
    int64_t count = groups->count;
    memset(whitening, 0, (size_t)(count * count) * sizeof *whitening);
    for (int centre = 0; centre < count; centre++) {
        const int *columns = plait_group_columns(groups, centre);
        int64_t size = plait_group_size(groups, centre), own = 0;
        if (!repeats_previous(groups, centre)) {
            for (int64_t i = 0; i < size * size; i++)
                part[i] = covariance[columns[i / size] * count + columns[i % size]];
            PLAIT_TRY(plait_zca_solve(part, size, solution, observer));
        }
        while (columns[own] != centre)
            own++;
        for (int64_t i = 0; i < size; i++)
            whitening[columns[i] * count + centre] = solution[own * size + i];
    }
    return PLAIT_OK;
}

plait_status plait_zca_solve_locally(const double *covariance, const plait_groups *groups,
                                     float *whitening, plait_observer observer) {
    size_t most = (size_t)groups->longest * (size_t)groups->longest;
    double *part = plait_allocate(most, sizeof *part);
    float *solution = plait_allocate(most, sizeof *solution);
    plait_status status = part && solution
                              ? solve_each(covariance, groups, part, solution, whitening, observer)
                              : PLAIT_ERROR_MEMORY;
    plait_free(part);
    plait_free(solution);
    return status;
}
