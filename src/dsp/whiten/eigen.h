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

/* Runs a task of eigen_vector.h for so many rows, and first lets the observer cancel. */
plait_status plait_eigen_run(const plait_eigen_solver *solver, plait_task *task, void *job,
                             int64_t rows);

/* `matrix` is size x size, and its rows become unit eigenvectors. `values` gets their eigenvalues,
 * in no particular order. */
plait_status plait_eigen_solve(const plait_eigen_solver *solver, double *matrix, int64_t size,
                               double *values);

/* As plait_eigen_decompose, with the threads that go with `device`. */
plait_status plait_eigen_decompose_beside(const plait_device *device, const double *matrix,
                                          int size, double *values, double *vectors,
                                          plait_observer observer);

#endif
