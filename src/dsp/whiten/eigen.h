/* Eigenvalues and eigenvectors of a real symmetric matrix.
 *
 * LAPACK's results depend on its build and the processor. These do not: they come from arithmetic
 * and square roots in one fixed order. */
#ifndef PLAIT_DSP_WHITEN_EIGEN_H
#define PLAIT_DSP_WHITEN_EIGEN_H

#include <plait/observer.h>
#include <plait/status.h>

/* `matrix` is size x size, and its rows become unit eigenvectors. `values` gets their eigenvalues,
 * in no particular order. */
plait_status plait_eigen_solve(double *matrix, int64_t size, double *values,
                               plait_observer observer);

/* Lets the observer cancel. The time is hard to foretell, so no progress is claimed. */
plait_status plait_eigen_poll(plait_observer observer);

/* sum += factor x term, the step that the solver and its users are made of. */
void plait_add_multiple(double *restrict sum, const double *restrict term, double factor,
                        int64_t count);

#endif
