/* The covariance, by the corrected two-pass method. A first pass finds the mean, which is
 * subtracted in float32 so that an offset costs no accuracy. The error of rounding that mean is
 * corrected at the end. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/measure/statistics.h"
#include "dsp/measure/summary.h"
#include "dsp/whiten/eigen.h"
#include "pipeline/analysis/analysis.h"

#include <math.h>
#include <string.h>

enum {
    CENTRED_FRAMES = 4 * PLAIT_GRAM_PIECE
};

typedef struct summer {
    plait_centring centring;
    plait_gram gram;
    plait_matmul *matmul;
    float *centres;
} summer;

static plait_status add(void *context, plait_stream *stream, plait_frames frames,
                        const plait_segment *segment) {
    (void)segment;
    summer *self = context;
    while (plait_frames_count(frames) > 0) {
        plait_matrix centred;
        PLAIT_TRY(plait_centring_take(&self->centring, stream, &frames, &centred));
        PLAIT_TRY(plait_gram_add(&self->gram, stream, centred));
    }
    return PLAIT_OK;
}

/* Sets up the second pass: the Gram matrix's buffers, and the subtraction of each column's mean,
 * rounded to float32. */
static plait_status prepare(summer *self, const plait_analysis *analysis, const double *mean) {
    plait_device *device = plait_stream_device(analysis->stream);
    plait_columns columns = analysis->signal->columns;
    int64_t count = (int64_t)columns.analogue * columns.analogue;
    PLAIT_TRY(plait_matmul_create(device, &self->matmul));
    self->centres = plait_allocate((size_t)columns.width, sizeof *self->centres);
    self->gram = (plait_gram){.size = columns.analogue,
                              .matmul = self->matmul,
                              .fetched = plait_allocate((size_t)count, sizeof(float)),
                              .sums = plait_allocate((size_t)count, sizeof(double))};
    if (!self->centres || !self->gram.fetched || !self->gram.sums)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < columns.analogue; i++)
        self->centres[i] = plait_signal_round(mean[i]);
    PLAIT_TRY(
        plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, count, &self->gram.product));
    return plait_centring_make(&self->centring, analysis->stream, columns, self->centres,
                               CENTRED_FRAMES);
}

/* Leaves the covariance in the sums. */
static plait_status sum_up(summer *self, const plait_analysis *analysis, const double *mean) {
    PLAIT_TRY(prepare(self, analysis, mean));
    plait_job job = {.activity = "finding the covariance",
                     .ranges = &analysis->range,
                     .range_count = 1,
                     .scanner = add,
                     .context = self};
    PLAIT_TRY(plait_plan_scan(analysis->plan, job));
    PLAIT_TRY(plait_gram_finish(&self->gram, analysis->stream));
    int64_t size = self->gram.size, frames = self->gram.rows;
    for (int64_t i = 0; i < size; i++)
        for (int64_t j = 0; j < size; j++) {
            double lack = (mean[i] - self->centres[i]) * (mean[j] - self->centres[j]);
            double *sum = &self->gram.sums[i * size + j];
            *sum = (*sum - (double)frames * lack) / (double)plait_max(frames - 1, 1);
        }
    return PLAIT_OK;
}

static void report(const plait_analysis *analysis, double *to, const double *covariance) {
    int64_t size = analysis->signal->columns.analogue, channels = analysis->channels;
    for (int64_t i = 0; i < channels * channels; i++)
        to[i] = NAN;
    for (int64_t i = 0; i < size; i++)
        plait_analysis_report(analysis, to + analysis->signal->channels[i] * channels,
                              covariance + i * size);
}

/* Overwrites the covariance. */
static plait_status find_components(const plait_analysis *analysis, double *covariance,
                                    const plait_measures *measures) {
    const plait_signal *signal = analysis->signal;
    int64_t size = signal->columns.spatial;
    double *values = plait_allocate((size_t)size, sizeof *values);
    if (!values)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < size; i++)
        memmove(covariance + i * size, covariance + i * signal->columns.analogue,
                (size_t)size * sizeof *covariance);
    plait_status status =
        plait_eigen_decompose_on(plait_stream_device(analysis->stream), covariance, (int)size,
                                 values, covariance, analysis->plan->options.observer);
    for (int64_t k = 0; status == PLAIT_OK && measures->variances && k < measures->component_count;
         k++)
        measures->variances[k] = values[k] > 0 ? values[k] : 0;
    for (int64_t k = 0; status == PLAIT_OK && measures->components && k < measures->component_count;
         k++) {
        double *component = measures->components + k * analysis->channels;
        memset(component, 0, (size_t)analysis->channels * sizeof *component);
        for (int64_t i = 0; i < size; i++)
            component[signal->channels[i]] = covariance[k * size + i];
    }
    plait_free(values);
    return status;
}

/* Counts the product on the device and on the host, its sums in double precision, a packed copy,
 * and the eigensolver's copy of the sums. */
int64_t plait_measure_covariance_bytes(plait_columns columns, const plait_measures *measures) {
    int64_t width = columns.width, squares = plait_wants_components(measures) ? 7 : 5;
    return (squares * width * width + 2 * width * CENTRED_FRAMES) * (int64_t)sizeof(float);
}

plait_status plait_measure_covariance(const plait_analysis *analysis, const double *mean,
                                      const plait_measures *measures) {
    summer self = {0};
    plait_status status = sum_up(&self, analysis, mean);
    if (status == PLAIT_OK && measures->covariance)
        report(analysis, measures->covariance, self.gram.sums);
    if (status == PLAIT_OK && plait_wants_components(measures))
        status = find_components(analysis, self.gram.sums, measures);
    plait_centring_release(&self.centring);
    plait_matmul_release(self.matmul);
    plait_buffer_release(self.gram.product);
    plait_free(self.gram.fetched);
    plait_free(self.gram.sums);
    plait_free(self.centres);
    return status;
}
