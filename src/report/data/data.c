/* Choosing a report's channels and windows, and collecting its data. */
#include "report/data/data.h"

#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "pipeline/plan/storage.h"
#include "recording/description.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ROWS = 4096
};

static int compare_scales(const plait_row *a, const plait_row *b) {
    int kinds = (int)a->channel->kind - (int)b->channel->kind;
    return kinds ? kinds : strcmp(a->channel->unit, b->channel->unit);
}

static int by_scale(const void *one, const void *other) {
    const plait_row *a = one, *b = other;
    int scales = compare_scales(a, b);
    return scales ? scales : a->before - b->before;
}

static int by_place(const void *one, const void *other) {
    const plait_row *first = one, *second = other;
    const plait_channel *a = first->channel, *b = second->channel;
    if (a->shank != b->shank)
        return a->shank < b->shank ? -1 : 1;
    if (a->y != b->y)
        return a->y > b->y ? -1 : 1;
    return second->before - first->before;
}

/* Keeps the channels of the first kind that have its most common unit. */
static void keep_commonest(plait_rows *rows) {
    plait_row *items = rows->items;
    qsort(items, (size_t)rows->count, sizeof *items, by_scale);
    int best = 0, most = 0;
    for (int first = 0, i = 0; i < rows->count && items[i].channel->kind == items->channel->kind;
         i++) {
        first = compare_scales(&items[first], &items[i]) == 0 ? first : i;
        best = i - first >= most ? first : best;
        most = (int)plait_max(most, i - first + 1);
    }
    memmove(items, items + best, (size_t)most * sizeof *items);
    rows->count = most;
}

/* Drops the channels that the stages drop, if those are the majority, and then keeps at most
 * MOST_ROWS. */
static void thin_out(plait_rows *rows) {
    int kept = 0, count = 0, met = 0;
    for (int i = 0; i < rows->count; i++)
        kept += rows->items[i].after >= 0;
    bool only_kept = kept > 0 && 2 * kept < rows->count;
    int64_t step = plait_divide_up(only_kept ? kept : rows->count, MOST_ROWS);
    for (int i = 0; i < rows->count; i++)
        if ((!only_kept || rows->items[i].after >= 0) && met++ % step == 0)
            rows->items[count++] = rows->items[i];
    rows->count = count;
}

/* The sites count as a probe's columns if at least half of them share an x with an earlier site. */
static void find_layout(plait_rows *rows) {
    int stacked = 0;
    for (int i = 0; i < rows->count; i++) {
        const plait_channel *channel = rows->items[i].channel;
        if (!isfinite(channel->x) || !isfinite(channel->y))
            return;
        int below = 0;
        while (below < i && (rows->items[below].channel->x != channel->x ||
                             rows->items[below].channel->y == channel->y))
            below++;
        stacked += below < i;
    }
    rows->layout = 2 * stacked >= rows->count ? PLAIT_IN_COLUMNS : PLAIT_SCATTERED;
    if (rows->layout == PLAIT_SCATTERED)
        return;
    qsort(rows->items, (size_t)rows->count, sizeof *rows->items, by_place);
    for (int i = 1; i < rows->count; i++)
        rows->shanks += rows->items[i].channel->shank != rows->items[i - 1].channel->shank;
}

plait_status plait_rows_choose(plait_rows *rows, const plait_description *input,
                               const plait_signal *output) {
    int count = plait_description_channels(input);
    *rows = (plait_rows){
        .items = plait_allocate((size_t)count, sizeof *rows->items), .count = count, .shanks = 1};
    if (!rows->items)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        rows->items[i] =
            (plait_row){.channel = plait_description_channel(input, i), .before = i, .after = -1};
    for (int i = plait_description_channels(output->description) - 1; i >= 0; i--)
        rows->items[output->origins ? output->origins[i] : i].after = i;
    keep_commonest(rows);
    thin_out(rows);
    find_layout(rows);
    return PLAIT_OK;
}

enum {
    SHORT_WINDOW = 1 << 13, /* frames at the slower of the two rates */
    LONG_WINDOW = 1 << 16,
    WINDOW_VALUES = 1 << 22,      /* a window is lengthened up to this many values */
    MOST_WINDOW_VALUES = 1 << 24, /* the limit for one window, which is held in memory */
    MEASURED_VALUES = 1 << 25,    /* the limit for all windows together */
    FILTERED_VALUES = 1 << 29,    /* the limit for all their halos together */
    LEAST_WINDOWS = 2,
    EXCERPT = 900, /* frames at the slower rate */
    FEW_ROWS = 32
};

/* The total halo of the chain, in input frames. */
static double count_halo(const plait_chain *chain) {
    double halo = 0;
    for (int i = 0; i < chain->count; i++) {
        const plait_operator *each = chain->operators[i];
        halo += (double)(each->before + each->after) * plait_fraction_to_double(chain->input.rate) /
                plait_fraction_to_double(each->input.rate);
    }
    return halo;
}

/* Shifts and trims a window so that it lies within `free`, and within the segment that contains its
 * middle. */
static plait_range confine(plait_range window, const plait_description *input, plait_range free) {
    int64_t length = plait_range_length(window), middle = window.start + length / 2;
    plait_range segment = input->segments[plait_description_find_segment(input, middle)].frames;
    int64_t first = plait_max(segment.start, free.start), stop = plait_min(segment.stop, free.stop);
    int64_t start = plait_max(plait_min(window.start, stop - length), first);
    return (plait_range){start, plait_min(start + length, stop)};
}

static void choose_excerpt(plait_windows *self, int64_t wanted) {
    for (int i = 1; i < self->count; i++) {
        int64_t longer =
            plait_range_length(self->items[i]) - plait_range_length(self->items[self->shown]);
        if (longer > 0 || (longer == 0 && i <= self->count / 2))
            self->shown = i;
    }
    plait_range window = self->items[self->shown];
    int64_t length = plait_min(wanted, plait_range_length(window));
    int64_t start = window.start + (plait_range_length(window) - length) / 2;
    self->excerpt = (plait_range){start, start + length};
}

/* Chooses the windows' length and number from fixed budgets of values, and centres one window in
 * each equal part of the range. */
plait_windows plait_windows_place(const plait_plan *plan, plait_range range, int rows) {
    const plait_description *input = plait_recording_describe(plan->input);
    double ratio = plait_fraction_to_double(plan->chain.ratio), slowing = fmax(1 / ratio, 1);
    double width = fmax(input->channels, plan->output->channels * ratio), slow = LONG_WINDOW;
    while (slow > SHORT_WINDOW && slow * slowing * width > WINDOW_VALUES)
        slow /= 2;
    double frames = ceil(fmin(slow * slowing, MOST_WINDOW_VALUES / width));
    double affordable =
        fmin(MEASURED_VALUES / frames, FILTERED_VALUES / (count_halo(&plan->chain) + 1));
    int64_t all = plait_range_length(range);
    int64_t count = plait_clamp((int64_t)(affordable / width), LEAST_WINDOWS, PLAIT_MOST_WINDOWS);
    /* A short range is covered entirely, by an odd number of windows so that their median is one of
     * them. */
    count = plait_min(count, plait_divide_up(all, (int64_t)frames) | 1);
    int64_t share = all / count, length = plait_min((int64_t)frames, share);

    plait_windows self = {0};
    for (int64_t i = 0, start = range.start + (share - length) / 2; i < count;
         i++, start += share) {
        plait_range window = confine((plait_range){start, start + length}, input, range);
        if (window.start >= window.stop)
            continue;
        self.items[self.count++] = window;
        range.start = window.stop;
    }
    int64_t shown = rows == 1 ? LONG_WINDOW : rows <= FEW_ROWS ? 2 * EXCERPT : EXCERPT;
    choose_excerpt(&self, (int64_t)fmin((double)shown * slowing, frames));
    return self;
}

/* Measures the input and, if there are stages, the output. If the data makes the stages fail, that
 * is only a warning: the error is kept in `refusal`, and the report shows the input alone. */
static plait_status measure_sides(plait_report_data *self, plait_stream *stream) {
    plait_plan *plan = self->plan;
    PLAIT_TRY(
        plait_side_measure(self->sides, plan, false, &self->rows, &self->windows, stream, NULL));
    self->side_count = 1;
    if (plan->chain.count == 0)
        return PLAIT_OK;
    plait_status status = plait_plan_fit(plan);
    if (status == PLAIT_OK && !self->path) {
        status = plait_storage_choose(plan, NULL);
        /* Still make the page if a real run would fail and ask for another sample type. */
        status = status == PLAIT_ERROR_ARGUMENT ? PLAIT_OK : status;
    }
    if (status == PLAIT_OK)
        status = plait_side_measure(self->sides + 1, plan, true, &self->rows, &self->windows,
                                    stream, self->path ? NULL : self->edits);
    self->side_count += status == PLAIT_OK;
    if (status != PLAIT_ERROR_DATA)
        return status;
    plait_error_keep(&self->refusal, status);
    plait_observer_warn(plan->options.observer, "the report shows only the input: %s",
                        self->refusal.message);
    return PLAIT_OK;
}

static plait_status measure_on_host(plait_report_data *self) {
    const plait_device *own = self->plan->options.device;
    int threads = own ? plait_device_describe(own)->threads : 0;
    plait_device *host = NULL;
    plait_stream *stream = NULL;
    plait_status status = plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = threads), &host);
    if (status == PLAIT_OK)
        status = plait_stream_create(host, &stream);
    if (status == PLAIT_OK)
        status = measure_sides(self, stream);
    plait_stream_release(stream);
    plait_device_release(host);
    return status;
}

/* Reserves memory from the plan's limit. The two sides and the health check run one after another,
 * so they share the temporary part. */
static plait_status reserve_memory(plait_report_data *self) {
    plait_plan *plan = self->plan;
    int64_t kept = 0, granted = 0;
    self->temporary = plait_health_count_bytes(&self->rows);
    for (int after = 0; after <= (plan->chain.count > 0); after++) {
        plait_side_bytes side = plait_side_count_bytes(plan, after, &self->rows, &self->windows);
        kept += side.kept;
        self->temporary = plait_max(self->temporary, side.temporary);
    }
    return plait_plan_reserve_memory(plan, kept + self->temporary, kept + self->temporary,
                                     &granted);
}

plait_status plait_report_data_prepare(plait_report_data *data) {
    plait_plan *plan = data->plan;
    data->input = plait_recording_describe(plan->input);
    PLAIT_TRY(plait_rows_choose(&data->rows, data->input, plait_plan_signal(plan)));
    data->windows = plait_windows_place(plan, data->range, data->rows.count);
    return reserve_memory(data);
}

plait_status plait_report_data_make(plait_report_data *data) {
    if (!data->path) {
        plait_text_release(&data->plan->write_log.lines);
        PLAIT_TRY(plait_storage_restore(data->plan, NULL));
    }
    PLAIT_TRY(plait_report_data_prepare(data));
    data->scratch = plait_allocate((size_t)data->rows.count, sizeof *data->scratch);
    if (!data->scratch)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(measure_on_host(data));
    PLAIT_TRY(plait_health_classify(&data->health, data->plan, data->side_count > 1, &data->rows,
                                    data->sides, data->temporary));
    for (int i = 0; !data->path && i < data->windows.count; i++)
        PLAIT_TRY(plait_survey_read(data->survey, data->plan->input, data->windows.items[i],
                                    (plait_observer){0}));
    PLAIT_TRY(plait_events_create(data->input, &data->timing));
    PLAIT_TRY(plait_report_data_list_replaced(data));
    PLAIT_TRY(plait_report_data_compare_noise(data));
    return plait_report_data_count_spikes(data);
}

void plait_report_data_release(plait_report_data *data) {
    plait_free(data->rows.items);
    plait_side_release(data->sides);
    plait_side_release(data->sides + 1);
    plait_free(data->health.verdicts);
    plait_events_release(data->timing);
    plait_free(data->spike_rates);
    plait_free(data->scratch);
}

static double find_percentile(const double *sorted, int count, double share) {
    double place = share * (count - 1);
    double below = sorted[(int)floor(place)], above = sorted[(int)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

plait_spread plait_report_data_spread(const plait_report_data *data, const double *values,
                                      int64_t stride) {
    int count = 0;
    for (int pass = 0; pass < 2 && count == 0; pass++)
        for (int row = 0; row < data->rows.count; row++)
            if (isfinite(values[row * stride]) && (pass || !data->health.verdicts[row].label))
                data->scratch[count++] = values[row * stride];
    if (count == 0)
        return (plait_spread){NAN, NAN, NAN};
    plait_sort(data->scratch, count);
    return (plait_spread){find_percentile(data->scratch, count, 0.05),
                          find_percentile(data->scratch, count, 0.5),
                          find_percentile(data->scratch, count, 0.95)};
}
