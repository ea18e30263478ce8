/* The data behind the report on one plan: the channels that it shows, the windows that it samples,
 * what is measured in them before and after the stages, and the bad channels. The cost does not
 * grow with the length of the recording. */
#ifndef PLAIT_REPORT_DATA_DATA_H
#define PLAIT_REPORT_DATA_DATA_H

#include <plait/description.h>

#include "base/error.h"
#include "base/text.h"
#include "dsp/edits.h"
#include "dsp/signal.h"
#include "pipeline/plan/plan.h"

/* One channel that the figures show. */
typedef struct plait_row {
    const plait_channel *channel; /* in the input */
    int before, after; /* its index in the input, and in the output (-1 if it is dropped) */
} plait_row;

/* The channels that the figures show, from top to bottom. */
typedef struct plait_rows {
    plait_row *items; /* for plait_free */
    int count;
    enum {
        PLAIT_UNPLACED,
        PLAIT_SCATTERED, /* as on an EEG cap: kept in the recording's order */
        PLAIT_IN_COLUMNS /* as on a probe: sorted by shank, then from the top down */
    } layout;
    int shanks;
} plait_rows;

/* Chooses channels that can share one scale: the first kind present (signal, auxiliary, digital),
 * in its most common unit. If the stages keep fewer than half of those, only the kept ones are
 * chosen. More than 4,096 are thinned out evenly. */
plait_status plait_rows_choose(plait_rows *rows, const plait_description *input,
                               const plait_signal *output);

enum {
    PLAIT_MOST_WINDOWS = 8
};

/* The ranges of the input that are sampled, in order. They are not empty, do not overlap, and do
 * not span a gap. */
typedef struct plait_windows {
    plait_range items[PLAIT_MOST_WINDOWS];
    int count;
    int shown;           /* index of the longest; ties go to the one nearest the middle */
    plait_range excerpt; /* the part of that window that is drawn sample by sample */
} plait_windows;

/* Spreads the windows over `range`, which is not empty. With few `rows`, the excerpt is longer. */
plait_windows plait_windows_place(const plait_plan *plan, plait_range range, int rows);

enum {
    PLAIT_SPECTROGRAM_BINS = 257
};

/* Measurements of the windows on one side of the stages: their input, or their output. They are
 * taken on the host in double precision. Samples that are not finite are ignored, and NaN means
 * that there is no result. */
typedef struct plait_side {
    const char *unit; /* as it is displayed */
    double rate;

    /* For each row: the median of the windows' standard deviations, and the number of samples that
     * are not finite. */
    double *noise, *non_finite;

    /* Rows x bins: the power spectral density by Welch's method with transforms of `length`,
     * averaged over the windows. `bins` may be 0. */
    int64_t length, bins;
    double *power;

    /* Rows x frames: the excerpt, with each row's mean subtracted. `frames` may be 0. */
    int64_t frames;
    double *excerpt;

    /* Only if there is a single row: the excerpt's spectrogram, columns x
     * PLAIT_SPECTROGRAM_BINS. */
    int64_t columns, hop;
    double *spectrogram;
} plait_side;

/* The memory that plait_side_measure leaves allocated in the side, and what it needs only while it
 * runs. */
typedef struct plait_side_bytes {
    int64_t kept, temporary;
} plait_side_bytes;

plait_side_bytes plait_side_count_bytes(plait_plan *plan, bool after, const plait_rows *rows,
                                        const plait_windows *windows);

/* Measures the input, or with `after` the output. `side` must be zeroed; release it even after a
 * failure. `stream` belongs to a CPU device. `edits` is NULL, or gets what the stages replace. */
plait_status plait_side_measure(plait_side *side, plait_plan *plan, bool after,
                                const plait_rows *rows, const plait_windows *windows,
                                plait_stream *stream, plait_edits *edits);
void plait_side_release(plait_side *side);

typedef struct plait_band {
    double low, high; /* Hz */
} plait_band;

/* The integral of a row's spectrum over a band, or NaN. */
double plait_side_band_power(const plait_side *side, int row, plait_band band);

/* A unit for display, such as "µV" for "uV". */
const char *plait_display_unit(const char *unit);

typedef struct plait_verdict {
    const char *label;  /* NULL if good; else a plait_label's name, "non-finite" or "unused" */
    const char *action; /* NULL, or what a stage does about it, such as "interpolated" */
    char reason[160];
    bool missed; /* the pipeline's own bad_channels stage did not find it */
} plait_verdict;

/* Which channels are bad, and why. */
typedef struct plait_health_check {
    plait_verdict *verdicts; /* one for each row, for plait_free */
    bool staged;             /* the pipeline has a bad_channels stage, whose labels come first */
    enum {
        PLAIT_CHECKED_AS_PROBE,  /* by bad_channels, run on the input for the report */
        PLAIT_CHECKED_BY_SIZE,   /* the same, but ignoring the similarity of neighbours */
        PLAIT_CHECKED_BY_WINDOWS /* only flat and non-finite channels were looked for */
    } method;
} plait_health_check;

/* The options of a plan that examines the input of `plan`, within `memory` if that has a limit. */
plait_plan_options plait_inspector_options(const plait_plan *plan, int64_t memory);

/* The least `memory` for plait_health_classify, which applies it only if the plan has a limit. */
int64_t plait_health_count_bytes(const plait_rows *rows);

/* Labels the bad channels. The labels of the plan's own stages are used if `work` is true, meaning
 * that the stages ran. The input is always checked too, since a stage after a low-pass filter or a
 * reference cannot see every fault. */
plait_status plait_health_classify(plait_health_check *health, plait_plan *plan, bool work,
                                   const plait_rows *rows, const plait_side *before,
                                   int64_t memory);

/* The RMS and the clipping of a whole output, accumulated while it is written. Time is divided into
 * `spans` of `span` frames each; the last may be shorter. */
typedef struct plait_output_stats {
    const plait_description *output; /* borrowed */
    int64_t frames, span, spans;
    double least, most; /* the limits of the sample type */

    /* Spans x channels: sums of squares, and counts of samples at the limits. */
    double *squares, *at_limits;
    double *zeros; /* for each channel, the stored number of a physical 0 */
    double *loaded;
    int64_t clipped; /* the writer's count, for the caller to set */
} plait_output_stats;

/* Release it also after a failure. */
plait_status plait_output_stats_start(plait_output_stats *stats, const plait_description *output,
                                      int64_t frames);
void plait_output_stats_release(plait_output_stats *stats);

/* Adds `count` stored frames. `first` is the position of the first among the `frames` in all. */
void plait_output_stats_add(plait_output_stats *stats, int64_t first, const void *frames,
                            int64_t count);

/* For one channel over a range of spans: its RMS in its own unit, and the number of samples at the
 * type's limits. */
double plait_output_stats_rms(const plait_output_stats *stats, int channel, plait_range spans);
double plait_output_stats_at_limits(const plait_output_stats *stats, int channel,
                                    plait_range spans);

enum {
    PLAIT_SURVEY_SPANS = 500, /* equal parts of the range */
    PLAIT_MOST_WORDS = 64,
    PLAIT_WORD_BITS = 32,
    PLAIT_ERROR_FLAGS = 6
};

/* The error flags in the SY word of a SpikeGLX probe. */
typedef struct plait_error_flag {
    const char *name;
    int bit;
} plait_error_flag;

extern const plait_error_flag plait_error_flags[PLAIT_ERROR_FLAGS];

/* A digital channel, with counts for each bit. */
typedef struct plait_word {
    int channel;
    uint32_t flag_mask; /* the bits that are error flags */
    uint32_t last;
    int64_t high[PLAIT_WORD_BITS], rises[PLAIT_WORD_BITS];
} plait_word;

/* Saturation and digital lines, in the frames of the input that it is given. */
typedef struct plait_survey {
    const plait_description *input; /* borrowed */
    plait_range range;
    int64_t frames, next; /* how many it was given, and the one after the latest */
    int limited;          /* channels that have limits */
    /* For each channel: the samples at or beyond its limits, and those as stored numbers or NaN. */
    double *saturated, *low, *high;
    double *loaded;
    plait_word *words;
    int word_count;
    bool has_saturation[PLAIT_SURVEY_SPANS], has_flags[PLAIT_SURVEY_SPANS];
} plait_survey;

/* Release it also after a failure. */
plait_status plait_survey_start(plait_survey *survey, const plait_description *input,
                                plait_range range);
void plait_survey_release(plait_survey *survey);

/* Both add frames of its range, in order. The first takes stored frames, and a survey as its
 * context. */
plait_status plait_survey_add(void *context, plait_range range, const void *frames);
plait_status plait_survey_read(plait_survey *survey, plait_recording *input, plait_range range,
                               plait_observer observer);

int plait_survey_find_span(const plait_survey *survey, int64_t frame);
int64_t plait_survey_count_saturated(const plait_survey *survey);

/* What one stage replaced. */
typedef struct plait_replaced {
    const char *stage, *action; /* such as "mute" and "muted" */
    bool whole;                 /* in the whole range, and not only in the windows */
    int64_t count, frames;      /* periods, and their frames of the input */
    bool spans[PLAIT_SURVEY_SPANS];
} plait_replaced;

/* The caller sets the first six fields, whose pointers are borrowed, and zeroes the rest. */
typedef struct plait_report_data {
    plait_plan *plan;
    plait_range range;               /* of the input; not empty */
    const char *path;                /* where the output was written; NULL if it was not */
    const plait_output_stats *stats; /* the statistics of that output; or NULL */
    /* With a `path` these two cover the whole run. Otherwise they are given empty, and are filled
     * from the windows. */
    plait_survey *survey;
    plait_edits *edits;

    const plait_description *input;
    plait_events *timing; /* an empty list, which knows the time of each frame */
    plait_rows rows;
    plait_windows windows;
    int64_t temporary;   /* bytes for temporary buffers, which the measuring steps use in turn */
    plait_side sides[2]; /* before the stages, and after */
    int side_count;      /* 1 if there are no stages, or if they failed with `refusal` */
    plait_error refusal;
    plait_health_check health;
    double *spike_rates; /* for each row, in Hz; NULL unless the input is a probe's spike band */
    /* The band that holds 98% of the output's power, and each side's RMS in it for the median
     * channel. The band is NaN unless both sides have a spectrum. */
    plait_band band;
    double band_noise[2];
    plait_replaced replaced[PLAIT_MAX_STAGES];
    int replaced_count;
    double *scratch; /* a value for each row */
} plait_report_data;

/* Call one of these two, and release the data even after a failure. The first reads no samples: it
 * only checks that the plan's memory limit leaves room for the report. */
plait_status plait_report_data_prepare(plait_report_data *data);
plait_status plait_report_data_make(plait_report_data *data);
void plait_report_data_release(plait_report_data *data);

/* The last steps of plait_report_data_make. */
plait_status plait_report_data_count_spikes(plait_report_data *data);
plait_status plait_report_data_compare_noise(plait_report_data *data);
plait_status plait_report_data_list_replaced(plait_report_data *data);

/* Percentiles as NumPy interpolates them, or NaN. */
typedef struct plait_spread {
    double low, median, high; /* the 5th, 50th and 95th */
} plait_spread;

/* The percentiles of one value per row, `stride` apart. NaN is ignored, and so are bad channels
 * unless all are bad. */
plait_spread plait_report_data_spread(const plait_report_data *data, const double *values,
                                      int64_t stride);

#endif
