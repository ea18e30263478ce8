#include <plait/measure.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "dsp/measure/statistics.h"
#include "pipeline/analysis/analysis.h"

#include <math.h>

enum {
    MEAN,
    DEVIATION,
    RMS,
    MINIMUM,
    MAXIMUM,
    MOMENT_COUNT
};

static bool wants_covariance(const plait_measures *measures) {
    return measures->covariance || plait_wants_components(measures);
}

static bool wants_moments(const plait_measures *measures) {
    return measures->mean || measures->deviation || measures->rms || measures->minimum ||
           measures->maximum || wants_covariance(measures);
}

static plait_status refuse_nothing(void) {
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the range is empty, so there is nothing to measure");
}

static plait_status check_covariance(const plait_analysis *analysis,
                                     const plait_measures *measures) {
    plait_columns columns = analysis->signal->columns;
    if (columns.analogue > PLAIT_GRAM_MOST_COLUMNS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "%d channels are too many for a covariance: the limit is %d",
                          columns.analogue, PLAIT_GRAM_MOST_COLUMNS);
    if (plait_wants_components(measures) &&
        (measures->component_count < 1 || measures->component_count > columns.spatial))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot find %d components of %d signal channels in use",
                          measures->component_count, columns.spatial);
    return plait_analysis_need_file(analysis, "a covariance");
}

/* `table` gets a row for each measure. */
static plait_status tabulate(const plait_moments *moments, int64_t columns, double *table) {
    if (moments->frames == 0)
        return refuse_nothing();
    for (int64_t i = 0; i < columns; i++) {
        plait_column_moments of = moments->columns[i];
        double variance = of.squares / (double)moments->frames;
        if (!isfinite(variance))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the signal's variance is too large for float32");
        double row[] = {of.mean, sqrt(variance), sqrt(variance + of.mean * of.mean), of.least,
                        of.most};
        for (int measure = 0; measure < MOMENT_COUNT; measure++)
            table[measure * columns + i] = row[measure];
    }
    return PLAIT_OK;
}

static plait_status find_moments(const plait_analysis *analysis, double *table) {
    plait_columns columns = analysis->signal->columns;
    plait_moments moments;
    plait_status status =
        plait_moments_make(&moments, plait_stream_device(analysis->stream), columns);
    if (status == PLAIT_OK)
        status = plait_analysis_feed(analysis, "measuring", analysis->range, &moments.rechunker);
    if (status == PLAIT_OK)
        status = tabulate(&moments, columns.analogue, table);
    plait_moments_release(&moments);
    return status;
}

static plait_status measure_all_frames(const plait_analysis *analysis,
                                       const plait_measures *measures) {
    int64_t columns = analysis->signal->columns.analogue;
    double *table = plait_allocate((size_t)columns, MOMENT_COUNT * sizeof *table);
    plait_status status = table ? find_moments(analysis, table) : PLAIT_ERROR_MEMORY;
    double *results[] = {measures->mean, measures->deviation, measures->rms, measures->minimum,
                         measures->maximum};
    for (int measure = 0; status == PLAIT_OK && measure < MOMENT_COUNT; measure++)
        plait_analysis_report(analysis, results[measure], table + measure * columns);
    if (status == PLAIT_OK && wants_covariance(measures))
        status = plait_measure_covariance(analysis, table + MEAN * columns, measures);
    plait_free(table);
    return status;
}

/* The noise is measured first and frees its memory, so only the larger of the two needs is
 * reserved. */
static plait_status reserve(plait_analysis *analysis, const plait_measures *measures) {
    plait_columns columns = analysis->signal->columns;
    int64_t least =
        (wants_moments(measures) ? plait_moments_bytes(columns) : 0) +
        (wants_covariance(measures) ? plait_measure_covariance_bytes(columns, measures) : 0);
    int64_t wanted = 0;
    if (measures->median || measures->noise) {
        least = plait_max(least, plait_measure_noise_bytes(analysis, measures->sample, 1));
        wanted = plait_measure_noise_bytes(analysis, measures->sample, columns.analogue);
    }
    return plait_analysis_reserve(analysis, least, plait_max(least, wanted));
}

static plait_status measure(plait_analysis *analysis, void *context) {
    const plait_measures *measures = context;
    if (analysis->range.start == analysis->range.stop)
        return refuse_nothing();
    if (wants_covariance(measures))
        PLAIT_TRY(check_covariance(analysis, measures));
    PLAIT_TRY(reserve(analysis, measures));
    if (measures->median || measures->noise)
        PLAIT_TRY(plait_measure_noise(analysis, measures));
    return wants_moments(measures) ? measure_all_frames(analysis, measures) : PLAIT_OK;
}

plait_status plait_plan_measure(plait_plan *plan, plait_range range,
                                const plait_measures *measures) {
    if (!measures)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_measure was given NULL");
    plait_measures chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, measures));
    return plait_analysis_run(plan, range, measure, &chosen);
}
