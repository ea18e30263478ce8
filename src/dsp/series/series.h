/* What the routines of plait/series.h share: finding samples, and sharing channels among lanes.
 *
 * No lane depends on another and nothing is fused, so every width of vector gives the same bytes.
 */
#ifndef PLAIT_DSP_SERIES_SERIES_H
#define PLAIT_DSP_SERIES_SERIES_H

#include <plait/series.h>

#include <string.h>

enum {
    PLAIT_MOST_DOUBLES = 8 /* in a vector */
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

/* Doubles, channel after channel. */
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

/* Checks all but the output's length. */
plait_status plait_series_begin(plait_series_call *call, plait_stream *stream, plait_series output,
                                plait_series input, const plait_series_options *options);
plait_status plait_series_check_length(const plait_series_call *call, int64_t length);

/* Takes narrower vectors if wider ones would have nothing to put in half of their lanes. */
void plait_series_narrow(plait_series_call *call, int64_t busy_lanes);

/* The samples that one vector works on: for each lane, a channel from some frame on. */
typedef struct plait_lanes {
    char *data;
    plait_dtype dtype;
    int64_t length, stride;
    int count;                           /* of lanes that are busy */
    bool adjacent;                       /* they all are, and their samples lie side by side */
    int64_t firsts[PLAIT_MOST_DOUBLES];  /* those frames, which never fall from lane to lane, */
    int64_t offsets[PLAIT_MOST_DOUBLES]; /* and how many bytes from `data` they are */
} plait_lanes;

/* With each channel cut into `blocks` that are `step` frames apart, the pieces are numbered block
 * after block. This finds the ones of that vector. */
plait_lanes plait_lanes_find(const plait_series_call *call, const plait_series *series,
                             int64_t vector, int64_t blocks, int64_t step);

#endif
