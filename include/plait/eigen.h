/* Eigenvalues and eigenvectors of a real symmetric matrix, with the same bytes on every machine. */
#ifndef PLAIT_EIGEN_H
#define PLAIT_EIGEN_H

#include <plait/observer.h>
#include <plait/status.h>

/* `matrix` is size x size and finite; only its lower triangle is read. `values` gets the
 * eigenvalues from the greatest down, and each row of `vectors` the unit eigenvector of one, whose
 * largest entry is positive. `vectors` may be `matrix`. It works on the calling thread, in time
 * that grows as the cube of the size. */
PLAIT_API plait_status plait_eigen_decompose(const double *matrix, int size, double *values,
                                             double *vectors, plait_observer observer);

#endif
