/* X'X, for rows of X that come in parts of any length. That of each piece of rows is one float32
 * matrix product, and those are added in double precision. */
#ifndef PLAIT_DSP_MEASURE_GRAM_H
#define PLAIT_DSP_MEASURE_GRAM_H

#include <plait/matmul.h>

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

#endif
