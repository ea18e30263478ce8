#ifndef PLAIT_DSP_WHITEN_ZCA_H
#define PLAIT_DSP_WHITEN_ZCA_H

#include "dsp/geometry.h"
#include "dsp/whiten/eigen.h"

/* The symmetric inverse square root of a size x size covariance, which is overwritten. 1e-6 of the
 * mean eigenvalue is added to each, so flat and duplicate channels stay finite in any unit. The
 * covariance of silence gives the identity, and that of values beyond 2^48 is refused. */
plait_status plait_zca_solve(const plait_eigen_solver *solver, double *covariance, int64_t size,
                             float *whitening);

/* Column c of `whitening` is zero, but for the weights that c has in the solution for the columns
 * of group c, which holds it. */
plait_status plait_zca_solve_locally(const plait_eigen_solver *solver, const double *covariance,
                                     const plait_groups *groups, float *whitening);

#endif
