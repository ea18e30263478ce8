/* Labelling channels from their metrics, by the rules of the International Brain Laboratory. */
#ifndef PLAIT_DSP_QUALITY_LABELS_H
#define PLAIT_DSP_QUALITY_LABELS_H

#include <plait/quality.h>

#include "base/text.h"
#include "dsp/quality/metrics.h"

/* The rows of a table that has a column for each spatial column: a plait_quality's fields. */
enum {
    PLAIT_ROW_LABEL,
    PLAIT_ROW_SIMILARITY,
    PLAIT_ROW_TREND,
    PLAIT_ROW_NOISE,
    PLAIT_ROW_RMS,
    PLAIT_QUALITY_ROWS
};

static inline float *plait_quality_row(const plait_signal *signal, float *table, int64_t row) {
    return table + row * signal->columns.spatial;
}

typedef struct plait_thresholds {
    double dead, noisy; /* how far below and above its trend a similarity may lie */
    double outside;     /* the least trend within the brain */
    double noise;       /* 0: chosen from the signal's rate, unit and median noise */
} plait_thresholds;

/* Fills in the table from finished metrics. Appends one line to `findings`, such as "2 dead (AP7,
 * AP90); 34 outside (AP350 to AP383)", or nothing if all is well. */
plait_status plait_labels_assign(const plait_metrics *metrics, plait_thresholds thresholds,
                                 float *table, plait_text *findings);

/* Starts another item of that line. */
static inline void plait_findings_add(plait_text *findings) {
    plait_text_append(findings, findings->length ? "; " : "");
}

#endif
