/* What the Fourier transforms read and write. */
#ifndef PLAIT_DSP_FFT_BLOCKS_H
#define PLAIT_DSP_FFT_BLOCKS_H

#include <plait/buffer.h>

/* Blocks of float32 rows, whose columns are transformed each alone. Complex point k of a column has
 * its real part in row 2k and its imaginary part in row 2k + 1. */
typedef struct plait_blocks {
    plait_span span; /* from the first block's first row; fewer than 2^31 values */
    int64_t count;
    int64_t stride; /* rows from one block to the next; blocks that are only read may overlap */
    int width;      /* whole strips */
    int pitch;      /* values from one row to the next */
} plait_blocks;

enum {
    PLAIT_TREND_ROWS = 3
};

/* The input of a transform. It overlaps no output. */
typedef struct plait_dft_input {
    plait_blocks blocks;
    int64_t rows; /* that each block has; the transform takes any more to be zeros */

    /* Both or neither. Row r then counts as
     *     ((value - origin) - fma(slope, r - (rows - 1) / 2, mean)) x taper[r],
     * where `trends` holds rows of origins, means and slopes for each block, without padding. */
    plait_span taper, trends;
} plait_dft_input;

/* How a transform of complex points takes its rows. */
typedef enum plait_dft_reading {
    PLAIT_DFT_PAIRS,
    PLAIT_DFT_SWAPPED, /* the imaginary part comes first */
    PLAIT_DFT_SINGLES, /* a row is a point, which is real */
} plait_dft_reading;

#endif
