/* The cubic parts of the eigensolver and of whitening's matrix, as tasks. Each value is made by one
 * task, in an order that the split does not change. Matrices are size x size, row after row. */
#ifndef PLAIT_DSP_WHITEN_EIGEN_VECTOR_H
#define PLAIT_DSP_WHITEN_EIGEN_VECTOR_H

#include "base/dispatch.h"

enum {
    PLAIT_EIGEN_TASK_ROWS = 16,    /* of every task but a rotation's, */
    PLAIT_EIGEN_TASK_COLUMNS = 32, /* which takes columns */
    PLAIT_EIGEN_STEPS = 16         /* of the QR method, that are applied at a time */
};

/* Takes v w' + w v' off the leading count x count block, unless `v` is NULL. Each row's product
 * with `next` then goes to `products`. */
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

/* Step s rotates rows k and k + 1 by turns[s x size + k], for k from its `first` up to `last`. */
typedef struct plait_eigen_rotations {
    double *matrix;
    int64_t size, count;
    struct {
        int64_t first, last;
    } steps[PLAIT_EIGEN_STEPS];
    plait_rotation *turns;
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

/* Four sums take turns, but the first has the values that are left over. */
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
