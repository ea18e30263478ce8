/* Statistics of a signal: moments, the Gram matrix and medians. First, each column's mean, variance
 * and extremes.
 *
 * The device summarises blocks of 256 frames, as summary.h states, and the host merges those
 * in order, in double precision. */
#ifndef PLAIT_DSP_MEASURE_STATISTICS_H
#define PLAIT_DSP_MEASURE_STATISTICS_H

#include <plait/matmul.h>

#include "dsp/measure/rechunker.h"
#include "dsp/measure/summary.h"

#include <stdint.h>

typedef struct plait_column_moments {
    double mean, squares; /* the sum of squared differences from the mean */
    double least, most;
} plait_column_moments;

/* Add frames to its `rechunker`. The results cover the runs that have ended. */
typedef struct plait_moments {
    plait_rechunker rechunker;
    int64_t frames;
    plait_column_moments *columns; /* one for each analogue column */

    plait_summariser summariser;
    plait_buffer *summaries;
    float *fetched;
} plait_moments;

/* The memory that it needs, on the device and on the host together. */
int64_t plait_moments_bytes(plait_columns columns);

/* The caller releases it, also after a failure. */
plait_status plait_moments_make(plait_moments *moments, plait_device *device,
                                plait_columns columns);
void plait_moments_release(plait_moments *moments);

/* Whether a mean is an offset: it holds over 1% of the mean square, `power`, and is over 5 standard
 * errors from zero. */
bool plait_is_offset(double mean, double power, double frames);

/* The Gram matrix X'X, for rows of X that arrive in parts of any length. Each piece of 512 rows is
 * one float32 matrix product, and the pieces' products are added in double precision. */

enum {
    PLAIT_GRAM_PIECE = 512,
    PLAIT_GRAM_MOST_COLUMNS = 8192 /* eigenvectors take time as the cube of this */
};

/* It borrows all that it points to. The arrays have size x size values, and `sums` starts as
 * zeros. */
typedef struct plait_gram {
    int64_t size;
    const plait_matmul *matmul;
    plait_buffer *product;
    float *fetched;
    double *sums;
    int64_t rows; /* so far */
} plait_gram;

plait_status plait_gram_add(plait_gram *gram, plait_stream *stream, plait_matrix rows);

/* Completes the sums, after the last part. Fails if they are not finite. */
plait_status plait_gram_finish(plait_gram *gram, plait_stream *stream);

/* The exact median and median absolute deviation (MAD) of many values, on the host. */

typedef struct plait_dispersion {
    double median;
    double noise; /* the MAD, scaled to the standard deviation of a normal distribution */
} plait_dispersion;

/* Overwrites the values, of which there must be at least one. Absolute deviations are rounded to
 * float32. The time is linear in the count, even in the worst case. */
plait_dispersion plait_find_dispersion(float *values, int64_t count);

#endif
