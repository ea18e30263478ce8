#include "dsp/whiten/eigen.h"

#include "base/error.h"
#include "base/memory.h"
#include "recording/observer.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Householder reflections make the matrix tridiagonal, and shifted QR steps make it diagonal. All
 * the long loops run along rows, so that they vectorise without reordering a sum. */

enum {
    STEPS_FOR_EACH_VALUE = 30
};

plait_status plait_eigen_poll(plait_observer observer) {
    return plait_observer_report(observer, (plait_progress){"finding eigenvectors", 0, 1});
}

void plait_add_multiple(double *restrict sum, const double *restrict term, double factor,
                        int64_t count) {
    for (int64_t i = 0; i < count; i++)
        sum[i] += factor * term[i];
}

static double dot(const double *a, const double *b, int64_t count) {
    double sums[4] = {0};
    int64_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* Replaces `row` with the v for which I - v v' takes it to a multiple of its last axis, and returns
 * that multiple. A row that is already negligible gets v = 0. */
static double make_reflection(double *row, int64_t count, double negligible) {
    double length = sqrt(dot(row, row, count)), *last = &row[count - 1];
    if (length <= negligible) {
        memset(row, 0, (size_t)count * sizeof *row);
        return 0;
    }
    double image = *last > 0 ? -length : length;
    double scale = 1 / sqrt(length * (length + fabs(*last)));
    *last -= image;
    for (int64_t i = 0; i < count; i++)
        row[i] *= scale;
    return image;
}

/* Reflects the leading count x count block from both sides. */
static void reflect_block(double *matrix, int64_t size, const double *v, int64_t count,
                          double *work) {
    for (int64_t i = 0; i < count; i++)
        work[i] = dot(matrix + i * size, v, count);
    plait_add_multiple(work, v, -dot(work, v, count) / 2, count);
    for (int64_t i = 0; i < count; i++) {
        double *row = matrix + i * size, of_v = v[i], of_work = work[i];
        for (int64_t j = 0; j < count; j++)
            row[j] -= of_v * work[j] + of_work * v[j];
    }
}

/* `beside[i]` joins values i and i + 1. The matrix becomes the change of basis, a vector a row. */
static plait_status make_tridiagonal(double *matrix, int64_t size, double *diagonal, double *beside,
                                     double negligible, double *work, plait_observer observer) {
    for (int64_t k = size - 1; k >= 0; k--) {
        double *row = matrix + k * size;
        PLAIT_TRY(plait_eigen_poll(observer));
        diagonal[k] = row[k];
        if (k > 0) {
            beside[k - 1] = make_reflection(row, k, negligible);
            reflect_block(matrix, size, row, k, work);
        }
    }
    for (int64_t k = 0; k < size; k++) {
        PLAIT_TRY(plait_eigen_poll(observer));
        double *v = matrix + k * size;
        for (int64_t i = 0; i < k; i++) {
            double *row = matrix + i * size;
            plait_add_multiple(row, v, -dot(row, v, k), k);
        }
        memset(v, 0, (size_t)size * sizeof *v);
        v[k] = 1;
    }
    return PLAIT_OK;
}

static void rotate_rows(double *restrict a, double *restrict b, int64_t count, double cosine,
                        double sine) {
    for (int64_t i = 0; i < count; i++) {
        double first = a[i], second = b[i];
        a[i] = cosine * first + sine * second;
        b[i] = cosine * second - sine * first;
    }
}

/* One QR step on values `first` to `last`, with Wilkinson's shift: the first rotation makes a bulge
 * beside the diagonal, and the others chase it off the end. */
static void step_qr(double *vectors, int64_t size, double *diagonal, double *beside, int64_t first,
                    int64_t last) {
    double half_gap = (diagonal[last - 1] - diagonal[last]) / 2;
    double square = beside[last - 1] * beside[last - 1];
    double root = copysign(sqrt(half_gap * half_gap + square), half_gap);
    double x = diagonal[first] - (diagonal[last] - square / (half_gap + root));
    double bulge = beside[first];
    for (int64_t k = first; k < last; k++) {
        double length = sqrt(x * x + bulge * bulge);
        double cosine = length > 0 ? x / length : 1, sine = length > 0 ? bulge / length : 0;
        if (k > first)
            beside[k - 1] = length;
        double turn = (diagonal[k + 1] - diagonal[k]) * sine + 2 * beside[k] * cosine;
        diagonal[k] += sine * turn;
        diagonal[k + 1] -= sine * turn;
        x = beside[k] = cosine * turn - beside[k];
        if (k + 1 < last) {
            bulge = sine * beside[k + 1];
            beside[k + 1] *= cosine;
        }
        rotate_rows(vectors + k * size, vectors + (k + 1) * size, size, cosine, sine);
    }
}

static plait_status make_diagonal(double *vectors, int64_t size, double *diagonal, double *beside,
                                  double negligible, plait_observer observer) {
    int64_t steps = STEPS_FOR_EACH_VALUE * size;
    for (int64_t last = size - 1; last > 0;) {
        PLAIT_TRY(plait_eigen_poll(observer));
        int64_t first = last;
        while (first > 0 && !(fabs(beside[first - 1]) <= negligible))
            first--;
        if (first == last)
            last--;
        else if (steps-- > 0)
            step_qr(vectors, size, diagonal, beside, first, last);
        else
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the eigenvalues did not converge");
    }
    return PLAIT_OK;
}

plait_status plait_eigen_solve(double *matrix, int64_t size, double *values,
                               plait_observer observer) {
    double *beside = plait_allocate(2 * (size_t)size, sizeof *beside);
    if (!beside)
        return PLAIT_ERROR_MEMORY;
    double negligible = DBL_EPSILON * sqrt(dot(matrix, matrix, size * size));
    plait_status status =
        make_tridiagonal(matrix, size, values, beside, negligible, beside + size, observer);
    if (status == PLAIT_OK)
        status = make_diagonal(matrix, size, values, beside, negligible, observer);
    plait_free(beside);
    return status;
}
