/* SciPy's routines, in float64 on the CPU, for samples that lie anywhere in the caller's memory.
 *
 * Each call blocks while the threads of `stream`, which is a CPU device's, work on it. The bytes do
 * not depend on the machine, the threads or the strides, but they are not those of a pipeline,
 * which computes in float32. Subnormals count as zero. */
#ifndef PLAIT_SERIES_H
#define PLAIT_SERIES_H

#include <plait/array.h>
#include <plait/observer.h>
#include <plait/spectrum.h>

/* Time runs along the last axis, and each position on the others is a channel. It is fastest if
 * either of the last two axes is contiguous.
 *
 * An input holds int16, float32 or float64. An output holds float32 or float64, has the input's
 * other extents, and shares no memory with it. */
typedef struct plait_series {
    void *data; /* the sample at index 0 of every axis */
    plait_dtype dtype;
    plait_shape shape;
    int64_t strides[PLAIT_MAX_RANK]; /* in bytes, of either sign */
} plait_series;

/* Every call takes these, or NULL. One that is cancelled leaves its output undefined. */
typedef struct plait_series_options {
    size_t size;
    plait_observer observer;
} plait_series_options;

#define PLAIT_SERIES_OPTIONS(...) PLAIT_SIZED(plait_series_options, __VA_ARGS__)

/* Runs `count` sections, as plait/iir.h has them, into an output of the input's length. `states` is
 * NULL to start from rest. Or else it holds channels x count x 2 values, with the channels in C's
 * order: SciPy's zi before the call, and its zf afterwards. */
PLAIT_API plait_status plait_series_sosfilt(plait_stream *stream, plait_series output,
                                            plait_series input, const double *sections, int count,
                                            double *states, const plait_series_options *options);

/* What a signal is taken to do beyond each of its ends. */
typedef enum plait_padding {
    PLAIT_PADDING_ODD = 0,      /* it is turned about its end sample */
    PLAIT_PADDING_EVEN = 1,     /* it is mirrored there */
    PLAIT_PADDING_CONSTANT = 2, /* it stays there */
} plait_padding;

/* Runs the sections forwards and then backwards, each time from their steady state. The input must
 * be longer than the `padded` frames that are added at each end. */
PLAIT_API plait_status plait_series_sosfiltfilt(plait_stream *stream, plait_series output,
                                                plait_series input, const double *sections,
                                                int count, plait_padding padding, int64_t padded,
                                                const plait_series_options *options);

/* Puts `up` - 1 zeros after each sample, convolves that with `length` taps, and keeps every
 * `down`th result from number `first` on, until the output is full. The input is 0 beyond its ends.
 * Each of the four numbers is below 2^31. */
PLAIT_API plait_status plait_series_upfirdn(plait_stream *stream, plait_series output,
                                            plait_series input, const double *taps, int64_t length,
                                            int64_t up, int64_t down, int64_t first,
                                            const plait_series_options *options);

/* The median of an odd `width` of samples around each, into an output of the input's length. The
 * input is 0 beyond its ends, and a NaN counts as positive infinity. */
PLAIT_API plait_status plait_series_medfilt(plait_stream *stream, plait_series output,
                                            plait_series input, int64_t width,
                                            const plait_series_options *options);

/* What plait_plan_welch computes, for samples at `rate` Hz. The output's last axis is frequency. */
PLAIT_API plait_status plait_series_welch(plait_stream *stream, plait_series output,
                                          plait_series input, double rate,
                                          const plait_welch_options *welch,
                                          const plait_series_options *options);

#endif
