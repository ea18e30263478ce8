/* Discrete Fourier transforms of any length, along time, of every column of a batch of blocks.
 *
 * No result depends on another column or block, or on the device. radix.h, chirp.h and
 * fold.h state the arithmetic. Every pass flushes values below the signal's floor to
 * zero. */
#ifndef PLAIT_DSP_FFT_DFT_H
#define PLAIT_DSP_FFT_DFT_H

#include <plait/buffer.h>
#include <plait/stream.h>

/* The inputs and outputs of a transform. */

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
    int64_t rows; /* rows in each block; the transform pads them with zeros */

    /* Optional detrending and windowing: give both spans or neither. Row r then counts as
     *     ((value - origin) - fma(slope, r - (rows - 1) / 2, mean)) x taper[r],
     * where `trends` holds rows of origins, means and slopes for each block, without padding. */
    plait_span taper, trends;
} plait_dft_input;

/* How a complex transform reads its input rows. */
typedef enum plait_dft_reading {
    PLAIT_DFT_PAIRS,
    PLAIT_DFT_SWAPPED, /* the imaginary part comes first */
    PLAIT_DFT_SINGLES, /* each row is a real point */
} plait_dft_reading;

enum {
    PLAIT_DFT_LONGEST = 1 << 24
};

typedef struct plait_dft_size {
    int64_t length; /* from 1 to PLAIT_DFT_LONGEST */
    bool real;
    /* The largest batch. Only a length with a prime factor above 7 needs these, to size its
     * scratch. */
    int64_t blocks;
    int width;
} plait_dft_size;

/* The rows that a block of spectra must have. Those of a real signal start with bins 0 to
 * length / 2, which for an even length is all: length + 2 rows. */
int64_t plait_dft_rows(plait_dft_size size);

/* The device memory that a transform holds. */
int64_t plait_dft_bytes(plait_dft_size size);

typedef struct plait_dft plait_dft;

/* Compiles, and uploads the tables. The caller releases `*dft` after a failure too. */
plait_status plait_dft_create(plait_stream *stream, plait_dft_size size, plait_dft **dft);
void plait_dft_release(plait_dft *dft);

/* The calls below queue their work. All of a call's blocks agree in count and width. */

/* Bin k is the sum over n of x[n] exp(-2 pi i k n / length). */
plait_status plait_dft_forward(const plait_dft *dft, plait_stream *stream, plait_blocks spectra,
                               const plait_dft_input *input);

/* The inverse, unscaled: it gives `length` times the signal, and may overwrite the spectra. A real
 * signal of odd length is treated as complex, and needs all of its bins. */
plait_status plait_dft_inverse(const plait_dft *dft, plait_stream *stream, plait_blocks signal,
                               plait_blocks spectra);

/* The circular convolution of a real signal of even length with a filter, whose `response` comes
 * from plait_dft_response. `output` gets `length` rows a block, and may be where the input was.
 * `scratch` has plait_dft_rows rows a block, and overlaps neither. */
plait_status plait_dft_convolve(const plait_dft *dft, plait_stream *stream, plait_blocks output,
                                const plait_dft_input *input, plait_blocks scratch,
                                plait_span response);

/* The spectrum of `count` taps, divided by `length`, computed in double precision: length + 2
 * values. `length` is a power of two, at least 2 and at least `count`. Waits for the device. */
plait_status plait_dft_response(plait_stream *stream, const double *taps, int64_t count,
                                int64_t length, plait_buffer **response);

/* Adds the squared magnitude of bins 0 to length / 2 of a real signal to `sums`, block after block,
 * by Kahan summation. Each bin has two rows of `width` values, whose total is its sum. A square
 * below 2^-100 counts as zero. */
plait_status plait_dft_add_power(const plait_dft *dft, plait_stream *stream, plait_span sums,
                                 const plait_dft_input *input, plait_blocks scratch);

#endif
