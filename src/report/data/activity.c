/* Each channel's rate of spikes and its power in a band, and the band in which noise is compared.
 */
#include "report/data/data.h"

#include <plait/detect.h>
#include <plait/measure.h>

#include "base/memory.h"

#include <math.h>

enum {
    LEAST_SPIKE_RATE = 15000, /* Hz */
    LEAST_REFERENCED = 16,    /* the median of fewer channels would hold their spikes */
    NOISE_FRAMES = 8192,
    THRESHOLD = 5 /* times the noise */
};

double plait_side_band_power(const plait_side *side, int row, plait_band band) {
    if (side->bins == 0)
        return NAN;
    double step = side->rate / (double)side->length, sum = 0;
    for (int64_t bin = 0; bin < side->bins; bin++) {
        double middle = (double)bin * step;
        double width = fmin(middle + step / 2, band.high) - fmax(middle - step / 2, band.low);
        if (width > 0)
            sum += side->power[row * side->bins + bin] * width;
    }
    return sum;
}

typedef struct counter {
    plait_report_data *data;
    int count;            /* of the channels that are searched */
    int *channels, *rows; /* for each of those: its index in the input, and its row */
    double *levels;       /* and its threshold */
} counter;

static plait_status count_spikes(void *context, const plait_detection *found, int64_t count) {
    const counter *self = context;
    for (int64_t i = 0; i < count; i++)
        self->data->spike_rates[self->rows[found[i].channel]]++;
    return PLAIT_OK;
}

/* Finds each searched row's spike rate in Hz, by counting peaks beyond THRESHOLD times its noise in
 * the sampled windows. A channel without noise gets an infinite level, and so no spikes. */
static plait_status search_windows(counter *self, plait_plan *plan) {
    plait_report_data *data = self->data;
    PLAIT_TRY(plait_plan_measure(plan, data->range,
                                 PLAIT_MEASURES(.noise = self->levels, .sample = NOISE_FRAMES)));
    for (int i = 0; i < self->count; i++) {
        self->levels[i] = self->levels[i] > 0 ? THRESHOLD * self->levels[i] : INFINITY;
        data->spike_rates[self->rows[i]] = 0;
    }
    int64_t frames = 0;
    for (int i = 0; i < data->windows.count; i++) {
        PLAIT_TRY(plait_plan_detect(plan, data->windows.items[i],
                                    PLAIT_DETECT_OPTIONS(.levels = self->levels), count_spikes,
                                    self));
        frames += plait_range_length(data->windows.items[i]);
    }
    for (int i = 0; i < self->count; i++)
        data->spike_rates[self->rows[i]] *= data->sides->rate / (double)frames;
    return PLAIT_OK;
}

/* Counts spikes on the chosen input channels with a fixed pipeline of its own, independent of the
 * user's: a band-pass filter, then a median reference if there are enough channels. */
static plait_status search(counter *self) {
    const plait_plan *plan = self->data->plan;
    plait_plan_options options = plait_inspector_options(plan, self->data->temporary);
    plait_recording *view = NULL;
    plait_pipeline *pipeline = NULL;
    plait_plan *inspector = NULL;
    plait_status status = plait_recording_remap(plan->input, self->channels, self->count, &view);
    if (status == PLAIT_OK)
        status = plait_pipeline_create(&pipeline);
    if (status == PLAIT_OK)
        status = plait_pipeline_add(pipeline, "bandpass:300,6000");
    if (status == PLAIT_OK && self->count >= LEAST_REFERENCED)
        status = plait_pipeline_add(pipeline, "cmr:isolated=allow");
    if (status == PLAIT_OK)
        status = plait_plan_create(pipeline, view, &options, &inspector);
    if (status == PLAIT_OK)
        status = search_windows(self, inspector);
    plait_plan_release(inspector);
    plait_pipeline_release(pipeline);
    plait_recording_release(view);
    return status;
}

/* Measures the spike rates of the spatial rows whose windows are finite; other rows get NaN. If
 * there is no such row, or the data is bad, the report goes without spike rates. */
static plait_status search_usable_rows(counter *self) {
    plait_report_data *data = self->data;
    for (int row = 0; row < data->rows.count; row++) {
        data->spike_rates[row] = NAN;
        if (data->sides->non_finite[row] > 0 ||
            !plait_channel_is_spatial(data->rows.items[row].channel))
            continue;
        self->channels[self->count] = data->rows.items[row].before;
        self->rows[self->count++] = row;
    }
    plait_status status = self->count > 0 ? search(self) : PLAIT_ERROR_DATA;
    if (status != PLAIT_ERROR_DATA)
        return status;
    /* The filter met a sample that is not finite, outside the windows. */
    plait_free(data->spike_rates);
    data->spike_rates = NULL;
    return PLAIT_OK;
}

plait_status plait_report_data_count_spikes(plait_report_data *data) {
    if (data->rows.layout != PLAIT_IN_COLUMNS || data->sides->rate < LEAST_SPIKE_RATE)
        return PLAIT_OK;
    size_t rows = (size_t)data->rows.count;
    counter self = {.data = data,
                    .channels = plait_allocate(rows, sizeof(int)),
                    .rows = plait_allocate(rows, sizeof(int)),
                    .levels = data->scratch};
    data->spike_rates = plait_allocate(rows, sizeof *data->spike_rates);
    plait_status status = self.channels && self.rows && data->spike_rates
                              ? search_usable_rows(&self)
                              : PLAIT_ERROR_MEMORY;
    plait_free(self.channels);
    plait_free(self.rows);
    return status;
}

/* The frequency below which lies a share of a spectrum's power. */
static double find_edge(const plait_side *side, const double *spectrum, double share) {
    double total = 0, sum = 0;
    for (int64_t bin = 0; bin < side->bins; bin++)
        total += spectrum[bin];
    int64_t bin = 0;
    while (bin < side->bins - 1 && sum + spectrum[bin] < share * total)
        sum += spectrum[bin++];
    return total > 0 ? (double)bin * side->rate / (double)side->length : NAN;
}

/* A positive frequency, with two significant digits. */
static double round_edge(double hertz, double (*direction)(double)) {
    double step = 1;
    while (hertz >= 100 * step)
        step *= 10;
    while (hertz < 10 * step)
        step /= 10;
    return direction(hertz / step) * step;
}

/* The band holds from 1% to 99% of the power in the output's median spectrum, rounded outwards and
 * limited to both sides' Nyquist frequencies. A side's noise is the median RMS in that band. */
plait_status plait_report_data_compare_noise(plait_report_data *data) {
    const plait_side *after = &data->sides[1];
    data->band = (plait_band){NAN, NAN};
    if (data->side_count < 2 || data->sides->bins == 0 || after->bins == 0)
        return PLAIT_OK;
    double *values = plait_allocate((size_t)(after->bins + data->rows.count), sizeof *values);
    if (!values)
        return PLAIT_ERROR_MEMORY;
    for (int64_t bin = 0; bin < after->bins; bin++)
        values[bin] = plait_report_data_spread(data, after->power + bin, after->bins).median;
    double half = after->rate / (double)after->length / 2;
    double low = find_edge(after, values, 0.01), high = find_edge(after, values, 0.99);
    if (!isnan(low))
        data->band = (plait_band){
            low > half ? round_edge(low - half, floor) : 0,
            fmin(round_edge(high + half, ceil), fmin(after->rate, data->sides->rate) / 2)};
    for (int side = 0; side < 2; side++) {
        for (int row = 0; row < data->rows.count; row++)
            values[row] = data->rows.items[row].after < 0
                              ? NAN
                              : sqrt(plait_side_band_power(&data->sides[side], row, data->band));
        data->band_noise[side] = plait_report_data_spread(data, values, 1).median;
    }
    plait_free(values);
    return PLAIT_OK;
}
