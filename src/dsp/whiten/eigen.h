/* Eigenvalues and eigenvectors of a real symmetric matrix.
 *
 * LAPACK's results depend on its build and the processor. These do not: they come from arithmetic
 * and square roots in one fixed order. */
#ifndef PLAIT_DSP_WHITEN_EIGEN_H
#define PLAIT_DSP_WHITEN_EIGEN_H

#include <plait/observer.h>

#include "base/dispatch.h"
#include "base/pool.h"

/* The host's threads and instruction set, on which the results do not depend. */
typedef struct plait_eigen_solver {
    plait_pool *pool;
    plait_isa isa;
    plait_observer observer;
} plait_eigen_solver;

/* For matrices of up to `size` rows. It takes the threads of a CPU device, for another device the
 * machine's, and for NULL only the caller's. It is released also after a failure. */
plait_status plait_eigen_solver_make(plait_eigen_solver *solver, const plait_device *device,
                                     int64_t size, plait_observer observer);
void plait_eigen_solver_release(plait_eigen_solver *solver);

/* Runs one of the tasks below over so many rows. The observer may cancel it first. */
plait_status plait_eigen_run(const plait_eigen_solver *solver, plait_task *task, void *job,
                             int64_t rows);

/* `matrix` is size x size, and its rows become unit eigenvectors. `values` gets their eigenvalues,
 * in no particular order. */
plait_status plait_eigen_solve(const plait_eigen_solver *solver, double *matrix, int64_t size,
                               double *values);

/* Like plait_eigen_decompose, with the threads that plait_eigen_solver_make chooses for
 * `device`. */
plait_status plait_eigen_decompose_on(const plait_device *device, const double *matrix, int size,
                                      double *values, double *vectors, plait_observer observer);

/* The O(n^3) parts of the eigensolver and of whitening's matrix, as tasks. Each value is made by
 * one task, in an order that the split does not change. Matrices are size x size, row after row. */

enum {
    PLAIT_EIGEN_TASK_ROWS = 16,    /* rows in a task, except a rotation's */
    PLAIT_EIGEN_TASK_COLUMNS = 32, /* columns in a rotation's task */
    PLAIT_EIGEN_STEPS = 16         /* QR steps whose rotations are applied together */
};

/* Subtracts v w' + w v' from the leading count x count block, unless `v` is NULL. Each row's
 * product with `next` then goes to `products`. */
typedef struct plait_eigen_reduction {
    double *matrix;
    int64_t size, count;
    const double *v, *w, *next;
    double *products;
} plait_eigen_reduction;

/* Reflects rows `top` up to `bottom` in each of the rows from `first` up to `stop`, in turn. Row k
 * is a v of length k, and its reflection is I - v v'. */
typedef struct plait_eigen_reflections {
    double *matrix;
    int64_t size, top, bottom, first, stop;
} plait_eigen_reflections;

typedef struct plait_rotation {
    double cosine, sine;
} plait_rotation;

/* Step s rotates rows k and k + 1 by rotations[s x size + k], for k from its `first` up to
 * `last`. */
typedef struct plait_eigen_rotations {
    double *matrix;
    int64_t size, count;
    struct {
        int64_t first, last;
    } steps[PLAIT_EIGEN_STEPS];
    plait_rotation *rotations;
} plait_eigen_rotations;

/* `sum` gets scale x v v', summed over the rows v of `vectors` in order. */
typedef struct plait_eigen_composition {
    const double *vectors, *scales;
    int64_t size;
    float *sum;
} plait_eigen_composition;

PLAIT_VECTOR_DECLARE(plait_eigen_reduce);
PLAIT_VECTOR_DECLARE(plait_eigen_reflect);
PLAIT_VECTOR_DECLARE(plait_eigen_rotate);
PLAIT_VECTOR_DECLARE(plait_eigen_compose);

/* Finishes a dot product that was accumulated in four interleaved sums. The leftover terms go to
 * the first. */
static inline double plait_finish_dot(const double sums[4], const double *a, const double *b,
                                      int64_t count) {
    double first = sums[0];
    for (int64_t i = count - count % 4; i < count; i++)
        first += a[i] * b[i];
    return (first + sums[2]) + (sums[1] + sums[3]);
}

static inline void plait_add_multiple(double *restrict sum, const double *restrict term,
                                      double factor, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sum[i] += factor * term[i];
}

static inline void plait_reduce_row(double *restrict row, const double *v, const double *w,
                                    int64_t index, int64_t count) {
    double of_v = v[index], of_w = w[index];
    for (int64_t j = 0; j < count; j++)
        row[j] -= of_v * w[j] + of_w * v[j];
}

#endif
