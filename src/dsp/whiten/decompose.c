#include <plait/eigen.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "base/memory.h"
#include "dsp/whiten/eigen.h"

#include <math.h>

/* Fills both triangles, scaled by a power of two so that no square overflows or vanishes. */
static plait_status load(const double *matrix, int64_t size, double *work, int *exponent) {
    double largest = 0;
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j <= i; j++) {
            if (!isfinite(matrix[i * size + j]))
                return PLAIT_FAIL(PLAIT_ERROR_DATA, "the matrix has %g in row %d, column %d",
                                  matrix[i * size + j], (int)i, (int)j);
            largest = fmax(largest, fabs(matrix[i * size + j]));
        }
    frexp(largest, exponent);
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j <= i; j++)
            work[i * size + j] = work[j * size + i] = ldexp(matrix[i * size + j], -*exponent);
    return PLAIT_OK;
}

static void copy_upright(double *to, const double *vector, int64_t size) {
    double largest = 0;
    for (int64_t i = 0; i < size; i++)
        largest = fabs(vector[i]) > fabs(largest) ? vector[i] : largest;
    for (int64_t i = 0; i < size; i++)
        to[i] = largest < 0 ? 0 - vector[i] : vector[i];
}

/* `work` has room for the matrix and one more row. */
static plait_status decompose(const plait_eigen_solver *solver, const double *matrix, int64_t size,
                              double *work, double *values, double *vectors) {
    double *found = work + size * size;
    int exponent = 0;
    PLAIT_TRY(load(matrix, size, work, &exponent));
    PLAIT_TRY(plait_eigen_solve(solver, work, size, found));
    for (int64_t i = 0; i < size; i++) {
        int64_t rank = 0;
        for (int64_t j = 0; j < size; j++)
            rank += found[j] > found[i] || (found[j] == found[i] && j < i);
        values[rank] = ldexp(found[i], exponent);
        copy_upright(vectors + rank * size, work + i * size, size);
    }
    return PLAIT_OK;
}

plait_status plait_eigen_decompose_beside(const plait_device *device, const double *matrix,
                                          int size, double *values, double *vectors,
                                          plait_observer observer) {
    if (!matrix || !values || !vectors || size < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "plait_eigen_decompose was given NULL, or a size below 1");
    double *work = plait_allocate((size_t)size * ((size_t)size + 1), sizeof *work);
    if (!work)
        return PLAIT_ERROR_MEMORY;
    plait_float_mode callers_mode = plait_float_mode_set(plait_float_mode_strict());
    plait_eigen_solver solver;
    plait_status status = plait_eigen_solver_make(&solver, device, size, observer);
    if (status == PLAIT_OK)
        status = decompose(&solver, matrix, size, work, values, vectors);
    plait_eigen_solver_release(&solver);
    plait_float_mode_set(callers_mode);
    plait_free(work);
    return status;
}

plait_status plait_eigen_decompose(const double *matrix, int size, double *values, double *vectors,
                                   plait_observer observer) {
    return plait_eigen_decompose_beside(NULL, matrix, size, values, vectors, observer);
}
