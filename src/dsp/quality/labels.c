#include "dsp/quality/labels.h"

#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "dsp/geometry.h"

#include <math.h>
#include <string.h>

enum {
    TREND_REACH = 5,    /* channels either side, in depth order */
    NOISE_RATIO = 10,   /* noisy above this times the median, where no fixed threshold applies */
    LEAST_COMPARED = 3, /* the fewest channels whose median one outlier cannot move */
    LOUD_RATIO = 5,     /* without similarities: noisy above this times the median background */
    FAINT_RATIO = 20,   /* and dead below the median background divided by this */
    NAMED_RUNS = 16     /* runs of channels named for each label, to keep the message short */
};

#define SPIKE_BAND_NOISE 0.02 /* uV^2/Hz */
#define FIELD_BAND_NOISE 1.4
#define LEAST_MEAN_SIMILARITY 0.1

#define PROBE_SPACING 1000 /* um: electrodes further apart need not be alike */
#define PROBE_RATE 2400    /* Hz: EEG is seldom sampled as fast */
#define LEAST_PROBE_RATE 1000

const char *plait_label_name(plait_label label) {
    static const char *const names[] = {[PLAIT_LABEL_GOOD] = "good",
                                        [PLAIT_LABEL_DEAD] = "dead",
                                        [PLAIT_LABEL_NOISY] = "noisy",
                                        [PLAIT_LABEL_OUTSIDE] = "outside",
                                        [PLAIT_LABEL_LISTED] = "listed"};
    return (size_t)label < PLAIT_COUNT(names) ? names[label] : NULL;
}

typedef struct labeller {
    const plait_signal *signal;
    const plait_metrics *metrics;
    plait_thresholds limits;
    float *labels, *trends, *similarities, *noises, *sizes, *backgrounds;
    double *scratch;
    double spacing; /* the median distance between neighbours; 0 without positions */
} labeller;

/* The columns of one shank, from the tip up. */
typedef struct shank {
    const int *columns;
    int count;
} shank;

/* The median over the channels that are not flat, or 0. */
static double median_of(const labeller *self, shank of, const float *values) {
    int count = 0;
    for (int i = 0; i < of.count; i++)
        if (self->sizes[of.columns[i]] > 0)
            self->scratch[count++] = values[of.columns[i]];
    return plait_median(self->scratch, count);
}

/* Whether a shank belongs to a probe, and not to an EEG cap or a grid. At sample rates that both
 * use, a probe is at least twice as long as it is wide. */
static bool is_probe(const labeller *self, shank of) {
    double rate = plait_fraction_to_double(self->signal->rate);
    if (self->spacing > PROBE_SPACING || rate < LEAST_PROBE_RATE)
        return false;
    if (rate >= PROBE_RATE || self->spacing == 0)
        return rate >= PROBE_RATE;
    double left = INFINITY, right = -INFINITY;
    for (int i = 0; i < of.count; i++) {
        left = fmin(left, plait_signal_channel(self->signal, of.columns[i])->x);
        right = fmax(right, plait_signal_channel(self->signal, of.columns[i])->x);
    }
    double length = plait_signal_channel(self->signal, of.columns[of.count - 1])->y -
                    plait_signal_channel(self->signal, of.columns[0])->y;
    return length >= 2 * (right - left);
}

/* The noise above which a channel is noisy. The fixed thresholds are those for Neuropixels probes.
 * If even the median channel exceeds one, the recording is of another kind, and the limit is
 * relative. */
static double choose_noise_limit(const labeller *self, double median_noise, bool probe) {
    bool has_spikes = plait_fraction_to_double(self->signal->rate) > PLAIT_FIELD_RATE;
    double fixed = has_spikes ? SPIKE_BAND_NOISE : FIELD_BAND_NOISE;
    if (strcmp(plait_signal_channel(self->signal, 0)->unit, "uV") != 0)
        return NOISE_RATIO * median_noise;
    return probe && median_noise < fixed ? fixed : fmax(NOISE_RATIO * median_noise, fixed);
}

/* A channel's trend is the running median of the similarities along the shank. */
static void find_trends(const labeller *self, shank of) {
    for (int i = 0; i < of.count; i++) {
        int64_t first = plait_max(i - TREND_REACH, 0);
        int64_t stop = plait_min(i + TREND_REACH + 1, of.count);
        for (int64_t near = first; near < stop; near++)
            self->scratch[near - first] = self->similarities[of.columns[near]];
        self->trends[of.columns[i]] = (float)plait_median(self->scratch, stop - first);
    }
}

/* Whether a shank's channels share a common signal, without which similarities mean nothing. A
 * median reference leaves a median smaller than that of independent noise, and a mean reference
 * leaves similarities that sum to zero. */
static bool is_coherent(const labeller *self, shank of) {
    double total = 0;
    for (int i = 0; i < of.count; i++)
        total += self->similarities[of.columns[i]];
    double median = plait_metrics_get(self->metrics, PLAIT_METRIC_MEDIAN_RMS, of.columns[0]);
    return median * sqrt(of.count) >= median_of(self, of, self->sizes) &&
           fabs(total) >= LEAST_MEAN_SIMILARITY * of.count;
}

static void label_by_similarity(const labeller *self, shank of) {
    bool outside = self->limits.outside > 0 && plait_geometry_is_known(self->signal);
    for (int i = of.count - 1; i >= 0; i--) {
        int column = of.columns[i];
        double excess = (double)self->similarities[column] - self->trends[column];
        outside = outside && self->trends[column] < self->limits.outside;
        plait_label label = excess > self->limits.noisy   ? PLAIT_LABEL_NOISY
                            : excess < -self->limits.dead ? PLAIT_LABEL_DEAD
                            : outside                     ? PLAIT_LABEL_OUTSIDE
                                                          : PLAIT_LABEL_GOOD;
        self->labels[column] = (float)label;
    }
}

static void label_by_background(const labeller *self, shank of, double median_background) {
    for (int i = 0; i < of.count; i++) {
        double size = self->backgrounds[of.columns[i]];
        plait_label label = size > LOUD_RATIO * median_background    ? PLAIT_LABEL_NOISY
                            : size * FAINT_RATIO < median_background ? PLAIT_LABEL_DEAD
                                                                     : PLAIT_LABEL_GOOD;
        self->labels[of.columns[i]] = (float)label;
    }
}

static void label_noisy_and_flat(const labeller *self, shank of, double noise_limit) {
    for (int i = 0; i < of.count; i++) {
        if (self->noises[of.columns[i]] > noise_limit)
            self->labels[of.columns[i]] = PLAIT_LABEL_NOISY;
        else if (self->sizes[of.columns[i]] == 0)
            self->labels[of.columns[i]] = PLAIT_LABEL_DEAD;
    }
}

/* Labels one shank. Returns false for a probe's shank whose channels have nothing in common. A
 * shank with too few channels for a median of its own is compared with `all`. */
static bool label_shank(const labeller *self, shank of, shank all) {
    bool probe = is_probe(self, of), compared = of.count >= LEAST_COMPARED;
    bool coherent = is_coherent(self, of);
    shank peers = compared ? of : all;
    find_trends(self, of);
    if (probe && compared && coherent)
        label_by_similarity(self, of);
    else if (peers.count >= LEAST_COMPARED)
        label_by_background(self, of, median_of(self, peers, self->backgrounds));
    double limit = self->limits.noise;
    if (limit == 0)
        limit = choose_noise_limit(self, median_of(self, peers, self->noises), probe);
    label_noisy_and_flat(self, of, limit);
    return coherent || !probe || !compared || median_of(self, of, self->sizes) == 0;
}

/* Appends the names of the channels that have this label. Three or more consecutive channels are
 * written as "A to B", and after NAMED_RUNS items the list ends with "...". */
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

/* Copies each channel's metrics into the labeller, labels the channels shank by shank, and
 * describes the bad ones in `findings`. If every channel is flat, all stay labelled good. */
static void label_all(const labeller *self, const plait_groups *shanks, plait_text *findings) {
    const plait_metrics *metrics = self->metrics;
    shank all = {shanks->columns, self->signal->columns.spatial};
    for (int column = 0; column < all.count; column++) {
        self->labels[column] = PLAIT_LABEL_GOOD;
        self->similarities[column] = plait_metrics_get(metrics, PLAIT_METRIC_SIMILARITY, column);
        self->noises[column] = plait_metrics_get(metrics, PLAIT_METRIC_NOISE, column);
        self->sizes[column] = plait_metrics_get(metrics, PLAIT_METRIC_RMS, column);
        self->backgrounds[column] = plait_metrics_get(metrics, PLAIT_METRIC_BACKGROUND, column);
    }
    if (median_of(self, all, self->sizes) == 0) {
        plait_text_append(findings, "every channel is flat, so none stands out as bad");
        return;
    }
    bool coherent = true;
    for (int i = 0; i < shanks->count; i++)
        coherent &= label_shank(
            self, (shank){plait_group_columns(shanks, i), plait_group_size(shanks, i)}, all);
    describe(self->signal, self->labels, findings);
    if (!coherent) {
        plait_findings_add(findings);
        plait_text_append(findings, "the channels of a shank have nothing in common, as if "
                                    "referenced already, so only their noise and size were judged");
    }
}

plait_status plait_labels_assign(const plait_metrics *metrics, plait_thresholds thresholds,
                                 float *table, plait_text *findings) {
    const plait_signal *signal = plait_metrics_signal(metrics);
    labeller self = {
        .signal = signal,
        .metrics = metrics,
        .limits = thresholds,
        .labels = plait_quality_row(signal, table, PLAIT_ROW_LABEL),
        .trends = plait_quality_row(signal, table, PLAIT_ROW_TREND),
        .similarities = plait_quality_row(signal, table, PLAIT_ROW_SIMILARITY),
        .noises = plait_quality_row(signal, table, PLAIT_ROW_NOISE),
        .sizes = plait_quality_row(signal, table, PLAIT_ROW_RMS),
        .backgrounds = plait_allocate((size_t)signal->columns.spatial, sizeof(float)),
        .scratch = plait_allocate((size_t)signal->columns.spatial, sizeof(double)),
    };
    plait_groups shanks = {0};
    plait_status status = self.backgrounds && self.scratch ? plait_geometry_shanks(signal, &shanks)
                                                           : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK && plait_geometry_is_known(signal))
        status = plait_geometry_spacing(signal, &self.spacing);
    if (status == PLAIT_OK)
        label_all(&self, &shanks, findings);
    plait_groups_release(&shanks);
    plait_free(self.backgrounds);
    plait_free(self.scratch);
    return status;
}
