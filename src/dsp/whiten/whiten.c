#include "dsp/whiten/whiten.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/geometry.h"
#include "dsp/measure/statistics.h"
#include "dsp/measure/summary.h"
#include "dsp/sparse/sparse.h"
#include "dsp/whiten/eigen.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define RIDGE 1e-6
#define MOST_POWER 0x1p96 /* beyond it, weights that matter fall below the floor */

/* The ZCA whitening matrix: the symmetric inverse square root of a size x size covariance, which is
 * overwritten. 1e-6 of the mean eigenvalue is added to each, so flat and duplicate channels stay
 * finite in any unit. The covariance of silence gives the identity, and that of values beyond 2^48
 * is refused. */
static plait_status solve_zca(const plait_eigen_solver *solver, double *covariance, int64_t size,
                              float *whitening) {
    double trace = 0;
    for (int64_t i = 0; i < size; i++)
        trace += covariance[i * size + i];
    if (trace / (double)size > MOST_POWER)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the signal is too large to whiten in float32: scale it down first");
    double *scales = plait_allocate((size_t)size, sizeof *scales);
    if (!scales)
        return PLAIT_ERROR_MEMORY;
    double ridge = trace > 0 ? RIDGE * trace / (double)size : 1;

    plait_status status = plait_eigen_solve(solver, covariance, size, scales);
    if (status == PLAIT_OK) {
        for (int64_t k = 0; k < size; k++)
            scales[k] = 1 / sqrt(fmax(scales[k], 0) + ridge);
        plait_eigen_composition job = {.vectors = covariance, .scales = scales, .size = size};
        job.sum = whitening;
        status = plait_eigen_run(solver, PLAIT_VECTOR_PICK(plait_eigen_compose, solver->isa), &job,
                                 size);
    }
    plait_free(scales);
    return status;
}

static bool repeats_previous(const plait_groups *groups, int index) {
    int size = plait_group_size(groups, index);
    return index > 0 && size == plait_group_size(groups, index - 1) &&
           memcmp(plait_group_columns(groups, index), plait_group_columns(groups, index - 1),
                  (size_t)size * sizeof *groups->columns) == 0;
}

/* Solves the ZCA of each group's submatrix of the covariance, and keeps only its centre's weights.
 * A group with the same columns as the one before reuses its solution. `part` and `solution` are
 * scratch. */
static plait_status solve_each(const plait_eigen_solver *solver, const double *covariance,
                               const plait_groups *groups, double *part, float *solution,
                               float *whitening) {
    int64_t count = groups->count;
    memset(whitening, 0, (size_t)(count * count) * sizeof *whitening);
    for (int centre = 0; centre < count; centre++) {
        const int *columns = plait_group_columns(groups, centre);
        int64_t size = plait_group_size(groups, centre), own = 0;
        if (!repeats_previous(groups, centre)) {
            for (int64_t i = 0; i < size * size; i++)
                part[i] = covariance[columns[i / size] * count + columns[i % size]];
            PLAIT_TRY(solve_zca(solver, part, size, solution));
        }
        while (columns[own] != centre)
            own++;
        for (int64_t i = 0; i < size; i++)
            whitening[columns[i] * count + centre] = solution[own * size + i];
    }
    return PLAIT_OK;
}

/* Local ZCA. For each column c, whitens the columns of group c, which includes c, and stores c's
 * own weights in column c of `whitening`. The rest of that column is zero. */
static plait_status solve_local_zca(const plait_eigen_solver *solver, const double *covariance,
                                    const plait_groups *groups, float *whitening) {
    size_t most = (size_t)groups->longest * (size_t)groups->longest;
    double *part = plait_allocate(most, sizeof *part);
    float *solution = plait_allocate(most, sizeof *solution);
    plait_status status = part && solution
                              ? solve_each(solver, covariance, groups, part, solution, whitening)
                              : PLAIT_ERROR_MEMORY;
    plait_free(part);
    plait_free(solution);
    return status;
}

enum {
    MATRIX,
    NEAREST,
    RADIUS,
    OFFSETS,
    UNUSED
};

enum {
    OFFSETS_REMOVE,
    OFFSETS_KEEP
};

enum {
    /* For the memory estimate: each weight, its float64 sum, the pipeline's copy, and its text in
     * the record. */
    FLOATS_PER_WEIGHT = 11
};

typedef struct whitener {
    union {
        plait_operator base;
        plait_sparse local; /* it has no terms unless the whitening is local */
    };
    /* The spatial x spatial whitening matrix, followed by a row of means. While fitting, it is
     * scratch for each piece's X'X. */
    float *weights;
    bool removes_offsets;
    bool centres; /* whether the means are subtracted */
    plait_summariser centring;
    plait_gram gram; /* while fitting; its sums belong to the whitener */
    plait_matmul *matmul;
    plait_buffer *matrix; /* width x pitch: a piece's X'X, and then the weights */
    plait_buffer *totals, *ones, *means;
} whitener;

static int64_t weight_count(const whitener *self) {
    int64_t size = self->base.output.columns.spatial;
    return size * size;
}

static float *means_of(const whitener *self) {
    return self->weights + weight_count(self);
}

static bool is_local(const whitener *self) {
    return self->local.terms.count > 0;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    plait_columns columns = base->output.columns;
    int64_t floats = 2 * (int64_t)columns.width * columns.pitch +
                     FLOATS_PER_WEIGHT * weight_count((const whitener *)base);
    demand.bytes += floats * (int64_t)sizeof(float);
    return is_local((const whitener *)base) ? plait_sparse_demand(base, demand) : demand;
}

static plait_status upload_local_weights(whitener *self, plait_stream *stream) {
    const plait_groups *terms = &self->local.terms;
    for (int column = 0; column < terms->count; column++)
        for (int i = 0; i < plait_group_size(terms, column); i++)
            plait_sparse_weights(&self->local, column)[i] =
                self->weights[(int64_t)plait_group_columns(terms, column)[i] * terms->count +
                              column];
    return plait_sparse_load(&self->local, stream);
}

/* Pads the matrix with an identity, which is exact, for the columns that are neither spatial nor
 * cleared. */
static plait_status upload_weights(whitener *self, plait_stream *stream) {
    if (is_local(self))
        return upload_local_weights(self, stream);
    plait_columns columns = self->base.output.columns;
    float *padded = plait_allocate((size_t)plait_buffer_count(self->matrix), sizeof *padded);
    if (!padded)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < columns.spatial; i++)
        memcpy(padded + i * columns.pitch, self->weights + i * columns.spatial,
               (size_t)columns.spatial * sizeof *padded);
    for (int64_t i = columns.spatial + self->local.cleared; i < columns.width; i++)
        padded[i * columns.pitch + i] = 1;
    plait_status status = plait_stream_write(stream, plait_buffer_span(self->matrix), padded);
    plait_free(padded);
    return status;
}

static plait_status upload_means(whitener *self, plait_stream *stream) {
    plait_columns columns = self->base.output.columns;
    PLAIT_TRY(
        plait_summariser_make(&self->centring, plait_stream_device(stream), PLAIT_SUMMARY_CENTRED));
    float *padded = plait_allocate((size_t)columns.pitch, sizeof *padded);
    if (!padded)
        return PLAIT_ERROR_MEMORY;
    memcpy(padded, means_of(self), (size_t)columns.spatial * sizeof *padded);
    plait_buffer_release(self->means);
    self->means = NULL;
    plait_status status = plait_upload(stream, PLAIT_FLOAT32, padded, columns.pitch, &self->means);
    plait_free(padded);
    return status;
}

static plait_status centre(const whitener *self, plait_stream *stream, plait_frames *frames) {
    return self->centres ? plait_frames_centre(frames, stream, &self->centring, self->means)
                         : PLAIT_OK;
}

/* Uploads the weights if they are known, or else sets up the sums for fitting. Local whitening
 * needs the dense matrix product only while it is fitted. */
static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    whitener *self = (whitener *)base;
    plait_device *device = plait_stream_device(stream);
    plait_columns columns = base->output.columns;
    if (self->centres)
        PLAIT_TRY(upload_means(self, stream));
    if (is_local(self) && !base->unfitted)
        return upload_local_weights(self, stream);
    PLAIT_TRY(plait_matmul_create(device, &self->matmul));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  (int64_t)columns.width * columns.pitch, &self->matrix));
    if (!base->unfitted)
        return upload_weights(self, stream);
    self->gram = (plait_gram){.size = columns.spatial,
                              .matmul = self->matmul,
                              .product = self->matrix,
                              .fetched = self->weights,
                              .sums = self->gram.sums};
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, columns.spatial,
                                  &self->totals));
    float ones[PLAIT_GRAM_PIECE];
    for (int i = 0; i < PLAIT_GRAM_PIECE; i++)
        ones[i] = 1;
    return plait_upload(stream, PLAIT_FLOAT32, ones, PLAIT_GRAM_PIECE, &self->ones);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    whitener *self = (whitener *)base;
    PLAIT_TRY(centre(self, stream, frames));
    if (is_local(self))
        return plait_sparse_run(base, stream, step, frames);
    plait_columns columns = frames->columns;
    plait_matrix input =
        plait_frames_matrix(plait_operator_swap_buffers(base, step, frames), columns.analogue);
    plait_matrix weights = {.span = plait_buffer_span(self->matrix),
                            .rows = columns.analogue,
                            .columns = columns.width,
                            .pitch = columns.pitch};
    return plait_matmul_launch(self->matmul, stream, plait_frames_matrix(*frames, columns.width),
                               input, weights, NULL);
}

static plait_matrix column_totals(const whitener *self) {
    int size = self->base.output.columns.spatial;
    return (plait_matrix){
        .span = {self->totals, 0, size}, .rows = 1, .columns = size, .pitch = size};
}

/* Adds the frames, less any means, to X'X and to the column totals from which offsets are found.
 * The totals are the product of a row of ones with the frames. */
static plait_status observe(plait_operator *base, plait_stream *stream, plait_frames frames) {
    whitener *self = (whitener *)base;
    PLAIT_TRY(centre(self, stream, &frames));
    for (int64_t start = frames.range.start; start < frames.range.stop;) {
        plait_range range = {start, plait_min(start + PLAIT_GRAM_PIECE, frames.range.stop)};
        plait_matrix part =
            plait_frames_matrix(plait_frames_part(frames, range), frames.columns.spatial);
        plait_matrix ones = {.span = plait_buffer_span(self->ones),
                             .rows = 1,
                             .columns = part.rows,
                             .pitch = part.rows};
        PLAIT_TRY(plait_matmul_launch(self->matmul, stream, column_totals(self), ones, part,
                                      PLAIT_MATMUL_OPTIONS(.accumulate = self->gram.rows > 0)));
        PLAIT_TRY(plait_gram_add(&self->gram, stream, part));
        start = range.stop;
    }
    return PLAIT_OK;
}

static void forget(plait_operator *base) {
    whitener *self = (whitener *)base;
    memset(self->gram.sums, 0, (size_t)weight_count(self) * sizeof *self->gram.sums);
    self->gram.rows = 0;
    self->centres = base->observes_again; /* a fit that failed starts from the beginning */
    base->coefficients.rows = base->coefficients.columns + self->centres;
}

/* If any channel has a DC offset, which would be whitened as if it were signal, arranges to
 * subtract the means. The offsets' squares also swamp the float32 sums, so the data is then
 * observed again. */
static plait_status look_for_offsets(whitener *self, plait_stream *stream) {
    int64_t size = self->base.output.columns.spatial;
    double rows = (double)self->gram.rows;
    float *means = means_of(self);
    PLAIT_TRY(plait_stream_read(stream, means, column_totals(self).span));
    bool found = false;
    for (int64_t i = 0; i < size; i++) {
        means[i] = plait_signal_round(means[i] / rows);
        found = found || plait_is_offset(means[i], self->gram.sums[i * size + i], rows);
    }
    if (!found)
        return PLAIT_OK;
    PLAIT_TRY(upload_means(self, stream));
    self->base.observes_again = true;
    return PLAIT_OK;
}

/* Corrects the covariance and the means for the residual offset, since the first means were
 * float32. */
static plait_status refine_means(whitener *self, plait_stream *stream) {
    int64_t size = self->base.output.columns.spatial;
    double rows = (double)self->gram.rows;
    float *totals = self->weights, *means = means_of(self);
    PLAIT_TRY(plait_stream_read(stream, totals, column_totals(self).span));
    for (int64_t i = 0; i < size; i++) {
        for (int64_t j = 0; j < size; j++)
            self->gram.sums[i * size + j] -= totals[i] / rows * (totals[j] / rows);
        means[i] = plait_signal_round(means[i] + totals[i] / rows);
    }
    return upload_means(self, stream);
}

static plait_status solve(whitener *self, const plait_device *device, plait_observer observer) {
    const plait_groups *terms = &self->local.terms;
    int size = is_local(self) ? terms->longest : self->base.output.columns.spatial;
    plait_eigen_solver solver;
    plait_status status = plait_eigen_solver_make(&solver, device, size, observer);
    if (status == PLAIT_OK)
        status = is_local(self) ? solve_local_zca(&solver, self->gram.sums, terms, self->weights)
                                : solve_zca(&solver, self->gram.sums, size, self->weights);
    plait_eigen_solver_release(&solver);
    return status;
}

static plait_status fit(plait_operator *base, plait_stream *stream, plait_observer observer) {
    whitener *self = (whitener *)base;
    PLAIT_TRY(plait_gram_finish(&self->gram, stream));
    for (int64_t i = 0; i < weight_count(self); i++)
        self->gram.sums[i] /= (double)self->gram.rows;
    if (self->centres)
        PLAIT_TRY(refine_means(self, stream));
    else if (self->removes_offsets)
        PLAIT_TRY(look_for_offsets(self, stream));
    if (base->observes_again)
        return PLAIT_OK;
    PLAIT_TRY(solve(self, plait_stream_device(stream), observer));
    return upload_weights(self, stream);
}

static void release(plait_operator *base) {
    whitener *self = (whitener *)base;
    plait_sparse_release(base);
    plait_matmul_release(self->matmul);
    plait_buffer_release(self->matrix);
    plait_buffer_release(self->totals);
    plait_buffer_release(self->ones);
    plait_buffer_release(self->means);
    plait_free(self->weights);
    plait_free(self->gram.sums);
}

/* Fails if a given matrix has a weight outside a column's neighbourhood, which the sparse product
 * would ignore. It relies on each column's terms being in ascending order. */
static plait_status check_locality(const whitener *self) {
    const plait_groups *terms = &self->local.terms;
    for (int column = 0; column < terms->count; column++) {
        const int *term = plait_group_columns(terms, column);
        const int *end = term + plait_group_size(terms, column);
        for (int row = 0; row < terms->count; row++) {
            if (term < end && *term == row)
                term++;
            else if (self->weights[(int64_t)row * terms->count + column] != 0)
                return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                                  "the matrix mixes '%s' into '%s', which is not near enough",
                                  plait_signal_channel(&self->base.input, row)->name,
                                  plait_signal_channel(&self->base.input, column)->name);
        }
    }
    return PLAIT_OK;
}

/* Takes a given whitening matrix in place of a fitted one. An extra last row holds the means to
 * subtract first, as the coefficients of a fit that found offsets do. */
static plait_status take_matrix(whitener *self, const plait_setting *given) {
    int size = self->base.output.columns.spatial;
    self->centres = given->rows == size + 1;
    if (given->rows != size + self->centres || given->columns != size)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the matrix is %" PRId64 " x %" PRId64
                          ", but the recording has %d signal channels in use",
                          given->rows, given->columns, size);
    double largest = 0;
    for (int64_t i = 0; i < weight_count(self); i++) {
        largest = fmax(largest, fabs(given->values[i]));
        self->weights[i] = plait_signal_round(given->values[i]);
    }
    for (int i = 0; self->centres && i < size; i++)
        means_of(self)[i] = plait_signal_confine(given->values[weight_count(self) + i]);
    self->base.coefficients.rows = given->rows;
    PLAIT_TRY(check_locality(self));
    return plait_signal_grow(&self->base.output, largest * size);
}

static plait_status find_neighbourhoods(whitener *self, const plait_setting *settings) {
    if (!settings[NEAREST].present && !settings[RADIUS].present)
        return PLAIT_OK;
    plait_annulus annulus = {.inner = -1, .with_centre = true};
    PLAIT_TRY(plait_annulus_read(&settings[NEAREST], &settings[RADIUS], &annulus));
    annulus.least--; /* a channel is the nearest to itself */
    return plait_sparse_set_annuli(&self->local, annulus);
}

static plait_status set_up(whitener *self, const plait_setting *settings) {
    PLAIT_TRY(find_neighbourhoods(self, settings));
    int size = self->base.output.columns.spatial;
    self->weights = plait_allocate((size_t)(weight_count(self) + size), sizeof *self->weights);
    if (!self->weights)
        return PLAIT_ERROR_MEMORY;
    self->base.output.whitened = true;
    self->base.output.peak = 0;
    self->removes_offsets = settings[OFFSETS].number == OFFSETS_REMOVE;
    self->local.cleared = plait_count_cleared(&self->base.input, &settings[UNUSED]);
    self->base.out_of_place = self->base.needs_units = true;
    self->base.cost = size / 2; /* a matrix product runs at twice the usual rate */
    self->base.coefficients = (plait_coefficients){
        .name = "matrix", .values = self->weights, .rows = size, .columns = size};
    if (settings[MATRIX].values)
        return take_matrix(self, &settings[MATRIX]);
    self->base.unfitted = true;
    self->gram.sums = plait_allocate_aligned((size_t)weight_count(self) * sizeof *self->gram.sums);
    return self->gram.sums ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {.demand = find_demand,
                                             .prepare = prepare,
                                             .run = run,
                                             .observe = observe,
                                             .forget = forget,
                                             .fit = fit,
                                             .release = release};
    PLAIT_TRY(plait_geometry_require_columns(input));
    if (input->columns.width > PLAIT_GRAM_MOST_COLUMNS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%d channels are too many: the limit is %d",
                          input->columns.analogue, PLAIT_GRAM_MOST_COLUMNS);
    whitener *self = plait_operator_allocate(sizeof *self, &type, input, created);
    return self ? set_up(self, settings) : PLAIT_ERROR_MEMORY;
}

static const plait_stage_parameter matrix = {
    .name = "matrix",
    .type = PLAIT_TAKES_ARRAY,
    .help = "a .npy or text file with W, for frames x W, in place of a fitted one"};
static const plait_stage_parameter nearest = {
    .name = "nearest",
    .type = PLAIT_TAKES_COUNT,
    .help = "whiten each channel among this many nearest ones, itself included"};
static const plait_stage_parameter radius = {
    .name = "radius", .type = PLAIT_TAKES_POSITIVE, .help = "or: among those within this many um"};
static const plait_stage_parameter offsets = {
    .name = "offsets",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "remove",
    .choices = (const char *const[]){[OFFSETS_REMOVE] = "remove", [OFFSETS_KEEP] = "keep", NULL},
    .help = "remove the channels' means if fitting finds offsets, or keep them"};

const plait_stage_row plait_whiten_stage = {
    .stage = {.name = "whiten",
              .help = "Decorrelate the channels and give each unit variance (ZCA)",
              .example = "whiten",
              .arithmetic = 1},
    .create = create,
    .parameters = {&matrix, &nearest, &radius, &offsets, &plait_unused_parameter},
    .implied = {[OFFSETS] = "keep", [UNUSED] = "keep"},
};
