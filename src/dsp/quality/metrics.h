/* Channel metrics for bad-channel detection: each spatial column is measured in evenly spaced
 * windows.
 *
 * The columns are measured as they were before any filter or reference, since those hide faults. A
 * window is high-passed at 300 Hz, or at 1 Hz if its rate is that of field potentials. Each metric
 * is the median over the windows, leaving out those in which every column is flat. */
#ifndef PLAIT_DSP_QUALITY_METRICS_H
#define PLAIT_DSP_QUALITY_METRICS_H

#include "base/dispatch.h"
#include "dsp/operator.h"

/* The highest rate, in Hz, that is taken to hold field potentials and no spikes. */
#define PLAIT_FIELD_RATE 2600

typedef enum plait_metric {
    PLAIT_METRIC_SIMILARITY, /* plait/quality.h says what these are */
    PLAIT_METRIC_NOISE,
    PLAIT_METRIC_RMS,
    PLAIT_METRIC_MEDIAN_RMS, /* the RMS of the median of the column's shank */
    PLAIT_METRIC_BACKGROUND, /* the RMS of the quieter blocks, without spikes and blinks */
    PLAIT_METRIC_COUNT
} plait_metric;

typedef struct plait_metrics plait_metrics;

/* Creates the metrics of an operator's input, and sets the operator's fitting windows. The caller
 * releases them, also after a failure. The operator calls the next four from its functions of the
 * same names. */
plait_status plait_metrics_create(plait_operator *owner, plait_metrics **metrics);
plait_demand plait_metrics_demand(const plait_metrics *metrics, plait_demand demand);
plait_status plait_metrics_prepare(plait_metrics *metrics, plait_stream *stream);
void plait_metrics_forget(plait_metrics *metrics);
plait_status plait_metrics_observe(plait_metrics *metrics, plait_stream *stream,
                                   plait_frames frames);

/* The signal that is measured: the spatial columns of the operator's input, and no others. */
const plait_signal *plait_metrics_signal(const plait_metrics *metrics);

/* A finite value, once all the windows have been observed. */
float plait_metrics_get(const plait_metrics *metrics, plait_metric metric, int column);

void plait_metrics_release(plait_metrics *metrics);

/* There are two routines, between which each shank's median is subtracted from each frame. Both
 * take the frames, scratch for a copy of them, the state and the sums. They go through a column in
 * order, and keep separate sums for each block of a window.
 *
 * The first subtracts a column's first value, and runs it through two sixth-order Butterworth
 * high-pass filters in turn: one against slow changes, whose result replaces the column and its
 * copy, and one at 0.8 of the Nyquist frequency. It sums the squares of both results with fused
 * multiply-adds. A filter is three state-variable sections:
 *
 *     high = flush(scale x (fma(-feedback, band, x) - low))      the output
 *     mid  = fma(gain, high, band)
 *     band = flush(fma(gain, high, mid))
 *     low  = flush(fma(2 gain, mid, low))
 *
 * The second recovers the median as the copy minus the column, flushed. It sums the median's
 * products with what is left of the column, and with itself. */

enum {
    PLAIT_METRICS_SECTIONS = 6, /* of both filters together */
    PLAIT_METRICS_BLOCK = 32    /* frames */
};

/* The rows of a block's sums and those of the state, which have the frames' width. metrics.plk
 * repeats them. */
enum {
    PLAIT_METRICS_POWER,
    PLAIT_METRICS_HIGH_POWER,
    PLAIT_METRICS_PRODUCT,
    PLAIT_METRICS_MEDIAN_POWER,
    PLAIT_METRICS_SUMS
};

enum {
    PLAIT_METRICS_OFFSET,
    PLAIT_METRICS_BANDS,
    PLAIT_METRICS_LOWS = PLAIT_METRICS_BANDS + PLAIT_METRICS_SECTIONS,
    PLAIT_METRICS_ROWS = PLAIT_METRICS_LOWS + PLAIT_METRICS_SECTIONS
};

typedef struct plait_metrics_section {
    float gain, feedback, scale;
} plait_metrics_section;

/* `Params` in metrics.plk. */
typedef struct plait_metrics_params {
    int32_t frames, width, pitch;
    int32_t start;     /* the first frame's position in its window */
    int32_t filtering; /* whether it goes on from the state, or starts anew */
    plait_metrics_section sections[PLAIT_METRICS_SECTIONS];
} plait_metrics_params;

/* A task is a strip. */
PLAIT_VECTOR_DECLARE(plait_metrics_filter);
PLAIT_VECTOR_DECLARE(plait_metrics_correlate);

#endif
