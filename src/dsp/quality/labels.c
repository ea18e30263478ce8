#include "dsp/quality/labels.h"

#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "dsp/geometry.h"

#include <math.h>
#include <string.h>

enum {
    TREND_REACH = 5,  /* channels either side, in depth order */
    NOISE_RATIO = 10, /* to the usual channel's, where no fixed threshold suits */
    NAMED_RUNS = 16   /* of each label, so that the line fits a message */
};

#define SPIKE_BAND_NOISE 0.02 /* uV^2/Hz */
#define FIELD_BAND_NOISE 1.4
#define LEAST_MEAN_SIMILARITY 0.1

const char *plait_label_name(plait_label label) {
    static const char *const names[] = {[PLAIT_LABEL_GOOD] = "good",
                                        [PLAIT_LABEL_DEAD] = "dead",
                                        [PLAIT_LABEL_NOISY] = "noisy",
                                        [PLAIT_LABEL_OUTSIDE] = "outside",
                                        [PLAIT_LABEL_LISTED] = "listed"};
    return (size_t)label < PLAIT_COUNT(names) ? names[label] : NULL;
}

typedef struct judge {
    const plait_signal *signal;
    plait_thresholds limits;
    float *labels, *trends, *similarities, *noises, *sizes;
    double *scratch;
} judge;

/* The median over the channels that are not flat, or 0. */
static double usual(const judge *self, const float *values) {
    int count = 0;
    for (int column = 0; column < self->signal->columns.spatial; column++)
        if (self->sizes[column] > 0)
            self->scratch[count++] = values[column];
    return plait_median(self->scratch, count);
}

/* The fixed thresholds are those of Neuropixels probes. If even the usual channel fails one, the
 * recording is of another kind. */
static double choose_noise_limit(const judge *self) {
    bool has_spikes = plait_fraction_to_double(self->signal->rate) > PLAIT_FIELD_RATE;
    double fixed = has_spikes ? SPIKE_BAND_NOISE : FIELD_BAND_NOISE;
    double noise = usual(self, self->noises);
    bool in_microvolts = strcmp(plait_signal_channel(self->signal, 0)->unit, "uV") == 0;
    return in_microvolts && noise < fixed ? fixed : NOISE_RATIO * noise;
}

static void find_trends(const judge *self, const int *columns, int count) {
    for (int i = 0; i < count; i++) {
        int64_t first = plait_max(i - TREND_REACH, 0), stop = plait_min(i + TREND_REACH + 1, count);
        for (int64_t near = first; near < stop; near++)
            self->scratch[near - first] = self->similarities[columns[near]];
        self->trends[columns[i]] = (float)plait_median(self->scratch, stop - first);
    }
}

/* `columns` go from the tip up. */
static void label_shank(const judge *self, const int *columns, int count) {
    bool outside = true;
    for (int i = count - 1; i >= 0; i--) {
        int column = columns[i];
        double excess = (double)self->similarities[column] - self->trends[column];
        outside = outside && self->trends[column] < self->limits.outside;
        if (self->noises[column] > self->limits.noise || excess > self->limits.noisy)
            self->labels[column] = PLAIT_LABEL_NOISY;
        else if (self->sizes[column] == 0 || excess < -self->limits.dead)
            self->labels[column] = PLAIT_LABEL_DEAD;
        else
            self->labels[column] = outside ? PLAIT_LABEL_OUTSIDE : PLAIT_LABEL_GOOD;
    }
}

/* Similarities mean nothing after a reference. A median reference leaves a median that is smaller
 * than that of independent noise, and a mean reference leaves similarities that add up to zero. */
static bool is_coherent(const judge *self, double median_rms) {
    int count = self->signal->columns.spatial;
    double total = 0;
    for (int column = 0; column < count; column++)
        total += self->similarities[column];
    return median_rms * sqrt(count) >= usual(self, self->sizes) &&
           fabs(total) >= LEAST_MEAN_SIMILARITY * count;
}

static void label_shanks(judge *self, const plait_groups *shanks, bool coherent) {
    if (self->limits.noise == 0)
        self->limits.noise = choose_noise_limit(self);
    if (!coherent)
        self->limits.dead = self->limits.noisy = INFINITY;
    if (!coherent || self->limits.outside <= 0 || !plait_geometry_is_known(self->signal))
        self->limits.outside = -INFINITY;
    for (int i = 0; i < shanks->count; i++) {
        find_trends(self, plait_group_columns(shanks, i), plait_group_size(shanks, i));
        label_shank(self, plait_group_columns(shanks, i), plait_group_size(shanks, i));
    }
}

static void name_channels(const plait_signal *signal, const float *labels, float label,
                          plait_text *text) {
    int runs = 0, count = signal->columns.spatial;
    for (int first = 0; first < count && runs <= NAMED_RUNS; first++) {
        if (labels[first] != label)
            continue;
        int last = first;
        while (last + 1 < count && labels[last + 1] == label &&
               signal->channels[last + 1] == signal->channels[last] + 1)
            last++;
        plait_text_append(text, runs++ ? ", " : "");
        plait_text_append(text,
                          runs > NAMED_RUNS ? "..." : plait_signal_channel(signal, first)->name);
        if (runs <= NAMED_RUNS && last > first + 1) {
            plait_text_format(text, " to %s", plait_signal_channel(signal, last)->name);
            first = last;
        }
    }
}

static void describe(const plait_signal *signal, const float *labels, plait_text *findings) {
    for (plait_label label = PLAIT_LABEL_DEAD; plait_label_name(label); label++) {
        int count = 0;
        for (int column = 0; column < signal->columns.spatial; column++)
            count += labels[column] == (float)label;
        if (count == 0)
            continue;
        plait_findings_add(findings);
        plait_text_format(findings, "%d %s (", count, plait_label_name(label));
        name_channels(signal, labels, (float)label, findings);
        plait_text_append(findings, ")");
    }
}

static void pass_judgement(judge *self, const plait_survey *survey, const plait_groups *shanks,
                           plait_text *findings) {
    for (int column = 0; column < self->signal->columns.spatial; column++) {
        self->similarities[column] = plait_survey_measure(survey, PLAIT_MEASURE_SIMILARITY, column);
        self->noises[column] = plait_survey_measure(survey, PLAIT_MEASURE_NOISE, column);
        self->sizes[column] = plait_survey_measure(survey, PLAIT_MEASURE_RMS, column);
    }
    if (usual(self, self->sizes) == 0) {
        plait_text_append(findings, "every channel is flat, so none stands out as bad");
        return;
    }
    bool coherent = is_coherent(self, plait_survey_measure(survey, PLAIT_MEASURE_MEDIAN_RMS, 0));
    label_shanks(self, shanks, coherent);
    describe(self->signal, self->labels, findings);
    if (!coherent) {
        plait_findings_add(findings);
        plait_text_append(findings, "the channels have nothing in common, so only flat and noisy "
                                    "ones can be found: put it before any reference");
    }
}

plait_status plait_labels_judge(const plait_signal *signal, const plait_survey *survey,
                                plait_thresholds thresholds, float *table, plait_text *findings) {
    judge self = {
        .signal = signal,
        .limits = thresholds,
        .labels = plait_quality_row(signal, table, PLAIT_ROW_LABEL),
        .trends = plait_quality_row(signal, table, PLAIT_ROW_TREND),
        .similarities = plait_quality_row(signal, table, PLAIT_ROW_SIMILARITY),
        .noises = plait_quality_row(signal, table, PLAIT_ROW_NOISE),
        .sizes = plait_quality_row(signal, table, PLAIT_ROW_RMS),
        .scratch = plait_allocate((size_t)signal->columns.spatial, sizeof(double)),
    };
    plait_groups shanks = {0};
    plait_status status =
        self.scratch ? plait_geometry_shanks(signal, &shanks) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        pass_judgement(&self, survey, &shanks, findings);
    plait_groups_release(&shanks);
    plait_free(self.scratch);
    return status;
}
