#include "dsp/whiten/eigen.h"

#include "base/integer.h"
#include "base/vector.h"
#include "dsp/frames.h"

enum {
    ROWS = 4, /* rows whose products are summed together, to hide latency */
    DOUBLES = PLAIT_LANES / 2,
    ROTATED_VECTORS = 4,
    ROTATED_COLUMNS = ROTATED_VECTORS * DOUBLES,
    ROWS_AHEAD = 8,
    COMPOSED_COLUMNS = 128
};

typedef double four_sums __attribute__((vector_size(4 * sizeof(double))));
typedef double vdouble __attribute__((vector_size(sizeof(vfloat))));

/* The products with `v` of up to ROWS rows, which are `size` apart. */
static void multiply_rows(const double *first, int64_t rows, int64_t size, const double *v,
                          int64_t count, double *products) {
    four_sums sums[ROWS] = {0};
    for (int64_t j = 0; j + 4 <= count; j += 4) {
        PLAIT_UNROLL
        for (int64_t i = 0; i < ROWS; i++) {
            four_sums a, b;
            memcpy(&a, first + plait_min(i, rows - 1) * size + j, sizeof a);
            memcpy(&b, v + j, sizeof b);
            sums[i] += a * b;
        }
    }
    PLAIT_UNROLL
    for (int64_t i = 0; i < ROWS; i++)
        if (i < rows)
            products[i] =
                plait_finish_dot((double[]){sums[i][0], sums[i][1], sums[i][2], sums[i][3]},
                                 first + i * size, v, count);
}

void PLAIT_VECTOR_NAME(plait_eigen_reduce)(void *context, int64_t index) {
    const plait_eigen_reduction job = *(const plait_eigen_reduction *)context;
    int64_t top = index * PLAIT_EIGEN_TASK_ROWS;
    int64_t bottom = plait_min(top + PLAIT_EIGEN_TASK_ROWS, job.count);
    for (; top < bottom; top += ROWS) {
        int64_t rows = plait_min(ROWS, bottom - top);
        for (int64_t i = top; job.v && i < top + rows; i++)
            plait_reduce_row(job.matrix + i * job.size, job.v, job.w, i, job.count);
        multiply_rows(job.matrix + top * job.size, rows, job.size, job.next, job.count,
                      job.products + top);
    }
}

/* Applies the Householder reflections I - v v' to one task's rows (see eigen.h). Each group of ROWS
 * rows goes through all the reflections before the next group starts. */
void PLAIT_VECTOR_NAME(plait_eigen_reflect)(void *context, int64_t index) {
    const plait_eigen_reflections job = *(const plait_eigen_reflections *)context;
    int64_t top = job.top + index * PLAIT_EIGEN_TASK_ROWS;
    int64_t bottom = plait_min(top + PLAIT_EIGEN_TASK_ROWS, job.bottom);
    for (; top < bottom; top += ROWS) {
        int64_t rows = plait_min(ROWS, bottom - top);
        for (int64_t k = job.first; k < job.stop; k++) {
            const double *v = job.matrix + k * job.size;
            double *first = job.matrix + top * job.size, products[ROWS] = {0};
            multiply_rows(first, rows, job.size, v, k, products);
            for (int64_t i = 0; i < rows; i++)
                plait_add_multiple(first + i * job.size, v, -products[i], k);
        }
    }
}

/* The row that each rotation shares with the next stays in registers. `bytes` are those of a
 * vector, or of one value. */
PLAIT_INLINE void rotate_columns(const plait_eigen_rotations *job, int64_t step, int64_t column,
                                 int vectors, size_t bytes) {
    int64_t size = job->size, first = job->steps[step].first, last = job->steps[step].last;
    const plait_rotation *rotations = job->rotations + step * size;
    double *row = job->matrix + first * size + column;
    vdouble upper[ROTATED_VECTORS] = {0};
    for (int64_t j = 0; j < vectors; j++)
        memcpy(&upper[j], row + j * DOUBLES, bytes);
    for (int64_t k = first; k < last; k++, row += size) {
        plait_rotation by = rotations[k];
        const double *later = row + plait_min(ROWS_AHEAD, last - k) * size;
        PLAIT_UNROLL
        for (int64_t j = 0; j < vectors; j++) {
            vdouble lower = {0};
            __builtin_prefetch(later + j * DOUBLES, 1);
            memcpy(&lower, row + size + j * DOUBLES, bytes);
            vdouble done = by.cosine * upper[j] + by.sine * lower;
            memcpy(row + j * DOUBLES, &done, bytes);
            upper[j] = by.cosine * lower - by.sine * upper[j];
        }
    }
    for (int64_t j = 0; j < vectors; j++)
        memcpy(row + j * DOUBLES, &upper[j], bytes);
}

void PLAIT_VECTOR_NAME(plait_eigen_rotate)(void *context, int64_t index) {
    const plait_eigen_rotations *job = context;
    int64_t column = index * PLAIT_EIGEN_TASK_COLUMNS;
    int64_t stop = plait_min(column + PLAIT_EIGEN_TASK_COLUMNS, job->size);
    for (; column + ROTATED_COLUMNS <= stop; column += ROTATED_COLUMNS)
        for (int64_t step = 0; step < job->count; step++)
            rotate_columns(job, step, column, ROTATED_VECTORS, sizeof(vdouble));
    for (; column + DOUBLES <= stop; column += DOUBLES)
        for (int64_t step = 0; step < job->count; step++)
            rotate_columns(job, step, column, 1, sizeof(vdouble));
    for (; column < stop; column++)
        for (int64_t step = 0; step < job->count; step++)
            rotate_columns(job, step, column, 1, sizeof(double));
}

/* Makes the part of some rows that lies below the diagonal, and mirrors it. */
void PLAIT_VECTOR_NAME(plait_eigen_compose)(void *context, int64_t index) {
    const plait_eigen_composition job = *(const plait_eigen_composition *)context;
    int64_t size = job.size, top = index * PLAIT_EIGEN_TASK_ROWS;
    int64_t bottom = plait_min(top + PLAIT_EIGEN_TASK_ROWS, size);
    for (int64_t left = 0; left < bottom; left += COMPOSED_COLUMNS) {
        int64_t columns = plait_min(COMPOSED_COLUMNS, bottom - left);
        _Alignas(vdouble) double sums[PLAIT_EIGEN_TASK_ROWS][COMPOSED_COLUMNS] = {0};
        for (int64_t k = 0; k < size; k++) {
            const double *v = job.vectors + k * size;
            for (int64_t i = top; i < bottom; i++)
                plait_add_multiple(sums[i - top], v + left, job.scales[k] * v[i], columns);
        }
        for (int64_t i = top; i < bottom; i++)
            for (int64_t j = left; j < left + columns && j <= i; j++)
                job.sum[i * size + j] = job.sum[j * size + i] =
                    plait_signal_round(sums[i - top][j - left]);
    }
}
