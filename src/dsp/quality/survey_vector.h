/* The two routines of a survey, between which each frame loses its shanks' medians. Both take the
 * frames, room for a copy of them, the state and the sums. They go through a column in order, and
 * add up each block of a window apart.
 *
 * The first takes a column's first value off it, and runs it through two sixth-order Butterworth
 * high-pass filters in turn: one against slow changes, whose result replaces the column and its
 * copy, and one at 0.8 of the Nyquist frequency. It sums the squares of both results with fused
 * multiply-adds. A filter is three state-variable sections:
 *
 *     high = flush(scale x (fma(-feedback, band, x) - low))      the output
 *     mid  = fma(gain, high, band)
 *     band = flush(fma(gain, high, mid))
 *     low  = flush(fma(2 gain, mid, low))
 *
 * The second finds the median as the column's flushed loss against its copy. It sums the median's
 * products with what is left of the column, and with itself. */
#ifndef PLAIT_DSP_QUALITY_SURVEY_VECTOR_H
#define PLAIT_DSP_QUALITY_SURVEY_VECTOR_H

#include "base/dispatch.h"

enum {
    PLAIT_SURVEY_SECTIONS = 6, /* of both filters together */
    PLAIT_SURVEY_BLOCK = 32    /* frames */
};

/* The rows of a block's sums and those of the state, which have the frames' width. survey.plk
 * repeats them. */
enum {
    PLAIT_SURVEY_POWER,
    PLAIT_SURVEY_HIGH_POWER,
    PLAIT_SURVEY_PRODUCT,
    PLAIT_SURVEY_MEDIAN_POWER,
    PLAIT_SURVEY_SUMS
};

enum {
    PLAIT_SURVEY_OFFSET,
    PLAIT_SURVEY_BANDS,
    PLAIT_SURVEY_LOWS = PLAIT_SURVEY_BANDS + PLAIT_SURVEY_SECTIONS,
    PLAIT_SURVEY_ROWS = PLAIT_SURVEY_LOWS + PLAIT_SURVEY_SECTIONS
};

typedef struct plait_survey_section {
    float gain, feedback, scale;
} plait_survey_section;

/* `Shape` in survey.plk. */
typedef struct plait_survey_shape {
    int32_t frames, width, pitch;
    int32_t start;     /* of the frames in their window */
    int32_t filtering; /* whether it goes on from the state, or starts anew */
    plait_survey_section sections[PLAIT_SURVEY_SECTIONS];
} plait_survey_shape;

/* A task is a strip. */
PLAIT_VECTOR_DECLARE(plait_survey_filter);
PLAIT_VECTOR_DECLARE(plait_survey_correlate);

#endif
