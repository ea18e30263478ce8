#include "dsp/whiten/zca.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/frames.h"
#include "dsp/whiten/eigen.h"

#include <math.h>
#include <string.h>

#define RIDGE 1e-6

/* The sum over the eigenvectors v of scale x v v'. */
static plait_status compose(const double *vectors, const double *scales, int64_t size, double *row,
                            float *whitening, plait_observer observer) {
    for (int64_t i = 0; i < size; i++) {
        PLAIT_TRY(plait_eigen_poll(observer));
        memset(row, 0, (size_t)size * sizeof *row);
        for (int64_t k = 0; k < size; k++)
            plait_add_multiple(row, vectors + k * size, scales[k] * vectors[k * size + i], i + 1);
        for (int64_t j = 0; j <= i; j++)
            whitening[i * size + j] = whitening[j * size + i] = plait_signal_round(row[j]);
    }
    return PLAIT_OK;
}

plait_status plait_zca_solve(double *covariance, int64_t size, float *whitening,
                             plait_observer observer) {
    double *scales = plait_allocate(2 * (size_t)size, sizeof *scales);
    if (!scales)
        return PLAIT_ERROR_MEMORY;
    double trace = 0;
    for (int64_t i = 0; i < size; i++)
        trace += covariance[i * size + i];
    double ridge = trace > 0 ? RIDGE * trace / (double)size : 1;

    plait_status status = plait_eigen_solve(covariance, size, scales, observer);
    if (status == PLAIT_OK) {
        for (int64_t k = 0; k < size; k++)
            scales[k] = 1 / sqrt(fmax(scales[k], 0) + ridge);
        status = compose(covariance, scales, size, scales + size, whitening, observer);
    }
    plait_free(scales);
    return status;
}
