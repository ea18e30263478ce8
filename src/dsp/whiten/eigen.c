#include "dsp/whiten/eigen.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "recording/observer.h"

#include <plait/eigen.h>

#include <float.h>
#include <math.h>
#include <string.h>

/* Householder reflections make the matrix tridiagonal, and shifted QR steps make it diagonal. All
 * the long loops run along rows, so that they vectorise without reordering a sum. */

enum {
    STEPS_FOR_EACH_VALUE = 30,
    ROWS_FOR_EACH_THREAD = 64,
    REFLECTIONS_AT_ONCE = PLAIT_EIGEN_TASK_ROWS
};

plait_status plait_eigen_solver_make(plait_eigen_solver *solver, const plait_device *device,
                                     int64_t size, plait_observer observer) {
    const plait_device_info *info = device ? plait_device_describe(device) : NULL;
    bool cpu = info && info->target == PLAIT_TARGET_CPU;
    int threads = cpu ? info->threads : info ? plait_machine_threads() : 1;
    *solver = (plait_eigen_solver){.observer = observer};
    if (cpu)
        solver->isa = info->isa;
    else
        PLAIT_TRY(plait_machine_isa(&solver->isa));
    return plait_pool_create((int)plait_clamp(size / ROWS_FOR_EACH_THREAD, 1, threads),
                             &solver->pool);
}

void plait_eigen_solver_release(plait_eigen_solver *solver) {
    plait_pool_release(solver->pool);
}

/* Reports no progress, since the time is hard to predict, but lets the observer cancel. */
static plait_status run_tasks(const plait_eigen_solver *solver, plait_task *task, void *job,
                              int64_t count) {
    PLAIT_TRY(
        plait_observer_report(solver->observer, (plait_progress){"finding eigenvectors", 0, 1}));
    plait_pool_run(solver->pool, count, task, job);
    return PLAIT_OK;
}

plait_status plait_eigen_run(const plait_eigen_solver *solver, plait_task *task, void *job,
                             int64_t rows) {
    return run_tasks(solver, task, job, plait_divide_up(rows, PLAIT_EIGEN_TASK_ROWS));
}

static double dot(const double *a, const double *b, int64_t count) {
    double sums[4] = {0};
    for (int64_t i = 0; i + 4 <= count; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    return plait_finish_dot(sums, a, b, count);
}

/* Replaces `row` with the Householder vector v for which I - v v' takes it to a multiple of its
 * last axis, and returns that multiple. A row that is already negligible gets v = 0. */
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

typedef struct problem {
    const plait_eigen_solver *solver;
    double *matrix;
    int64_t size;
    double *diagonal, *off_diagonal; /* off_diagonal[i] joins values i and i + 1 */
    double negligible;
    double *work; /* two rows */
    plait_rotation *rotations;
} problem;

/* Householder tridiagonalisation, from the last row up. Each reflection is applied from both sides
 * during the pass over the matrix that prepares the next, and is stored in the row that it came
 * from. */
static plait_status make_tridiagonal(const problem *self) {
    plait_task *reduce = PLAIT_VECTOR_PICK(plait_eigen_reduce, self->solver->isa);
    plait_eigen_reduction job = {.matrix = self->matrix, .size = self->size};
    for (int64_t k = self->size - 1;; k--) {
        double *row = self->matrix + k * self->size;
        if (k < self->size - 1)
            plait_reduce_row(row, job.v, job.w, k, k + 1);
        self->diagonal[k] = row[k];
        if (k == 0)
            return PLAIT_OK;
        self->off_diagonal[k - 1] = make_reflection(row, k, self->negligible);
        job.count = k;
        job.next = row;
        job.products = self->work + k % 2 * self->size;
        PLAIT_TRY(plait_eigen_run(self->solver, reduce, &job, k));
        plait_add_multiple(job.products, row, -dot(job.products, row, k) / 2, k);
        job.v = row;
        job.w = job.products;
    }
}

/* Accumulates the reflections into the orthogonal matrix, in place, with a basis vector in each
 * row. */
static plait_status make_basis(const problem *self) {
    plait_task *reflect = PLAIT_VECTOR_PICK(plait_eigen_reflect, self->solver->isa);
    int64_t size = self->size;
    for (int64_t first = 0; first < size; first += REFLECTIONS_AT_ONCE) {
        int64_t stop = plait_min(first + REFLECTIONS_AT_ONCE, size);
        plait_eigen_reflections above = {.matrix = self->matrix,
                                         .size = size,
                                         .top = 0,
                                         .bottom = first,
                                         .first = first,
                                         .stop = stop};
        PLAIT_TRY(plait_eigen_run(self->solver, reflect, &above, first));
        for (int64_t k = first; k < stop; k++) {
            plait_eigen_reflections within = {.matrix = self->matrix,
                                              .size = size,
                                              .top = first,
                                              .bottom = k,
                                              .first = k,
                                              .stop = k + 1};
            PLAIT_TRY(plait_eigen_run(self->solver, reflect, &within, k - first));
            memset(self->matrix + k * size, 0, (size_t)size * sizeof *self->matrix);
            self->matrix[k * size + k] = 1;
        }
    }
    return PLAIT_OK;
}

/* One QR step on values `first` to `last`, with Wilkinson's shift: the first rotation makes a bulge
 * beside the diagonal, and the others chase it off the end. */
static void step_qr(double *diagonal, double *off_diagonal, int64_t first, int64_t last,
                    plait_rotation *rotations) {
    double half_gap = (diagonal[last - 1] - diagonal[last]) / 2;
    double square = off_diagonal[last - 1] * off_diagonal[last - 1];
    double root = copysign(sqrt(half_gap * half_gap + square), half_gap);
    double x = diagonal[first] - (diagonal[last] - square / (half_gap + root));
    double bulge = off_diagonal[first];
    for (int64_t k = first; k < last; k++) {
        double length = sqrt(x * x + bulge * bulge);
        double cosine = length > 0 ? x / length : 1, sine = length > 0 ? bulge / length : 0;
        if (k > first)
            off_diagonal[k - 1] = length;
        double change = (diagonal[k + 1] - diagonal[k]) * sine + 2 * off_diagonal[k] * cosine;
        diagonal[k] += sine * change;
        diagonal[k + 1] -= sine * change;
        x = off_diagonal[k] = cosine * change - off_diagonal[k];
        if (k + 1 < last) {
            bulge = sine * off_diagonal[k + 1];
            off_diagonal[k + 1] *= cosine;
        }
        rotations[k] = (plait_rotation){cosine, sine};
    }
}

static plait_status rotate_basis(const problem *self, plait_eigen_rotations *pending) {
    PLAIT_TRY(run_tasks(self->solver, PLAIT_VECTOR_PICK(plait_eigen_rotate, self->solver->isa),
                        pending, plait_divide_up(self->size, PLAIT_EIGEN_TASK_COLUMNS)));
    pending->count = 0;
    return PLAIT_OK;
}

/* The implicit QR iteration, deflating from the last value. Its Givens rotations are applied to the
 * basis in batches. */
static plait_status make_diagonal(const problem *self) {
    plait_eigen_rotations pending = {self->matrix, self->size, .rotations = self->rotations};
    int64_t steps = STEPS_FOR_EACH_VALUE * self->size;
    for (int64_t last = self->size - 1; last > 0;) {
        int64_t first = last;
        while (first > 0 && !(fabs(self->off_diagonal[first - 1]) <= self->negligible))
            first--;
        if (first == last) {
            last--;
            continue;
        }
        if (steps-- == 0)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the eigenvalues did not converge");
        step_qr(self->diagonal, self->off_diagonal, first, last,
                self->rotations + pending.count * self->size);
        pending.steps[pending.count].first = first;
        pending.steps[pending.count].last = last;
        if (++pending.count == PLAIT_EIGEN_STEPS)
            PLAIT_TRY(rotate_basis(self, &pending));
    }
    return rotate_basis(self, &pending);
}

static plait_status solve(const problem *self) {
    PLAIT_TRY(make_tridiagonal(self));
    PLAIT_TRY(make_basis(self));
    return make_diagonal(self);
}

plait_status plait_eigen_solve(const plait_eigen_solver *solver, double *matrix, int64_t size,
                               double *values) {
    problem self = {.solver = solver, .size = size};
    self.matrix = matrix;
    self.diagonal = values;
    self.negligible = DBL_EPSILON * sqrt(dot(matrix, matrix, size * size));
    self.off_diagonal = plait_allocate((size_t)size, sizeof *self.off_diagonal);
    self.work = plait_allocate(2 * (size_t)size, sizeof *self.work);
    self.rotations = plait_allocate(PLAIT_EIGEN_STEPS * (size_t)size, sizeof *self.rotations);
    plait_status status =
        self.off_diagonal && self.work && self.rotations ? solve(&self) : PLAIT_ERROR_MEMORY;
    plait_free(self.off_diagonal);
    plait_free(self.work);
    plait_free(self.rotations);
    return status;
}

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

/* Copies an eigenvector with the sign that makes its largest element positive. */
static void copy_with_positive_peak(double *to, const double *vector, int64_t size) {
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
        copy_with_positive_peak(vectors + rank * size, work + i * size, size);
    }
    return PLAIT_OK;
}

plait_status plait_eigen_decompose_on(const plait_device *device, const double *matrix, int size,
                                      double *values, double *vectors, plait_observer observer) {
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
    return plait_eigen_decompose_on(NULL, matrix, size, values, vectors, observer);
}
