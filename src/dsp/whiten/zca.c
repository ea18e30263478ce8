#include "dsp/whiten/zca.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/whiten/eigen_vector.h"

#include <math.h>
#include <string.h>

#define RIDGE 1e-6
#define MOST_POWER 0x1p96 /* beyond it, weights that matter fall below the floor */

plait_status plait_zca_solve(const plait_eigen_solver *solver, double *covariance, int64_t size,
                             float *whitening) {
    double trace = 0;
    for (int64_t i = 0; i < size; i++)
        trace += covariance[i * size + i];
    if (trace / (double)size > MOST_POWER)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the signal is too large to whiten in float32: scale it down first");
    double *scales = plait_allocate((size_t)size, sizeof *scales);
    if (!scales)
        return PLAIT_ERROR_MEMORY;
    double ridge = trace > 0 ? RIDGE * trace / (double)size : 1;

    plait_status status = plait_eigen_solve(solver, covariance, size, scales);
    if (status == PLAIT_OK) {
        for (int64_t k = 0; k < size; k++)
            scales[k] = 1 / sqrt(fmax(scales[k], 0) + ridge);
        plait_eigen_composition job = {covariance, scales, .size = size};
        job.sum = whitening;
        status = plait_eigen_run(solver, PLAIT_VECTOR_PICK(plait_eigen_compose, solver->isa), &job,
                                 size);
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

static plait_status solve_each(const plait_eigen_solver *solver, const double *covariance,
                               const plait_groups *groups, double *part, float *solution,
                               float *whitening) {
    int64_t count = groups->count;
    memset(whitening, 0, (size_t)(count * count) * sizeof *whitening);
    for (int centre = 0; centre < count; centre++) {
        const int *columns = plait_group_columns(groups, centre);
        int64_t size = plait_group_size(groups, centre), own = 0;
        if (!repeats_previous(groups, centre)) {
            for (int64_t i = 0; i < size * size; i++)
                part[i] = covariance[columns[i / size] * count + columns[i % size]];
            PLAIT_TRY(plait_zca_solve(solver, part, size, solution));
        }
        while (columns[own] != centre)
            own++;
        for (int64_t i = 0; i < size; i++)
            whitening[columns[i] * count + centre] = solution[own * size + i];
    }
    return PLAIT_OK;
}

plait_status plait_zca_solve_locally(const plait_eigen_solver *solver, const double *covariance,
                                     const plait_groups *groups, float *whitening) {
    size_t most = (size_t)groups->longest * (size_t)groups->longest;
    double *part = plait_allocate(most, sizeof *part);
    float *solution = plait_allocate(most, sizeof *solution);
    plait_status status = part && solution
                              ? solve_each(solver, covariance, groups, part, solution, whitening)
                              : PLAIT_ERROR_MEMORY;
    plait_free(part);
    plait_free(solution);
    return status;
}
