/* What the float64 routines of plait/series.h share: addressing samples in strided arrays, and
 * assigning channels to SIMD lanes.
 *
 * No lane depends on another and no operation is fused, so every vector width gives the same
 * bytes. */
#ifndef PLAIT_DSP_SERIES_SERIES_H
#define PLAIT_DSP_SERIES_SERIES_H

#include <plait/series.h>

#include "base/dispatch.h"

#include <string.h>

enum {
    PLAIT_MOST_DOUBLES = 8 /* in the widest vector */
};

static inline int64_t plait_series_length(const plait_series *series) {
    return series->shape.extents[series->shape.rank - 1];
}

static inline int64_t plait_series_stride(const plait_series *series) {
    return series->strides[series->shape.rank - 1];
}

/* Unlike plait_dtype_size, this folds to a constant. */
static inline size_t plait_series_sample_size(plait_dtype dtype) {
    return dtype == PLAIT_INT16 ? 2 : dtype == PLAIT_FLOAT32 ? 4 : 8;
}

/* A sample need not be aligned. */
static inline double plait_series_read(const char *from, plait_dtype dtype) {
    union {
        int16_t whole;
        float single;
        double wide;
    } sample;
    memcpy(&sample, from, plait_series_sample_size(dtype));
    return dtype == PLAIT_INT16     ? (double)sample.whole
           : dtype == PLAIT_FLOAT32 ? sample.single
                                    : sample.wide;
}

static inline void plait_series_write(char *to, plait_dtype dtype, double value) {
    if (dtype == PLAIT_FLOAT32)
        memcpy(to, &(float){(float)value}, sizeof(float));
    else
        memcpy(to, &value, sizeof value);
}

/* A series over a dense array of doubles, channel after channel. */
plait_series plait_series_of(double *values, int64_t channels, int64_t length);

double plait_series_get(const plait_series *series, int64_t channel, int64_t frame);
void plait_series_set(const plait_series *series, int64_t channel, int64_t frame, double value);

/* One call of a routine. */
typedef struct plait_series_call {
    plait_stream *stream;
    plait_series output, input;
    plait_observer observer;
    int64_t channels;
    int threads;
    plait_isa isa;
    int lanes; /* doubles in a vector */
} plait_series_call;

/* Fills in `call`, and checks all the arguments but the output's length. */
plait_status plait_series_begin(plait_series_call *call, plait_stream *stream, plait_series output,
                                plait_series input, const plait_series_options *options);
plait_status plait_series_check_length(const plait_series_call *call, int64_t length);

/* Switches to shorter vectors while at least half of the lanes would be idle. */
void plait_series_fit_lanes(plait_series_call *call, int64_t busy_lanes);

/* The samples that one vector works on: for each lane, a channel from some frame on. */
typedef struct plait_lanes {
    char *data;
    plait_dtype dtype;
    int64_t length, stride;
    int count;     /* lanes in use */
    bool adjacent; /* all lanes are in use, and their samples are consecutive in memory */
    int64_t firsts[PLAIT_MOST_DOUBLES];  /* each lane's first frame, in ascending order */
    int64_t offsets[PLAIT_MOST_DOUBLES]; /* the byte offset of that frame from `data` */
} plait_lanes;

/* Finds the samples of vector number `vector`. Each channel is cut into `blocks` pieces that start
 * `step` frames apart. Pieces are numbered block after block, and each vector takes consecutive
 * ones. */
plait_lanes plait_lanes_find(const plait_series_call *call, const plait_series *series,
                             int64_t vector, int64_t blocks, int64_t step);

/* The driver for work in which each piece, one block of one channel, can be done alone. Even one
 * channel then fills the lanes and the threads. */

typedef struct plait_pieces {
    const char *activity;
    int64_t blocks;
    int64_t input_step, output_step; /* frames from one block to the next */
    int64_t scratch;                 /* vectors that a batch needs */
    double cost;                     /* roughly, a batch's arithmetic in vectors */
    const void *params;              /* the routine's own parameters */
} plait_pieces;

/* The context of a routine's task: as many pieces as a vector has lanes. */
typedef struct plait_batch {
    plait_lanes output, input;
    const void *params;
    void *scratch;
} plait_batch;

/* Runs `task`, built for the call's instruction set, on every batch, and reports progress. */
plait_status plait_pieces_run(const plait_series_call *call, const plait_pieces *pieces,
                              plait_task *task);

#endif
