/* A short window of edges finds every offset between the trains that fits. If several do, as for a
 * periodic wave, the prior must choose. From there a line through the latest pairs predicts the
 * next one, out to both ends, so drift may add up to any number of periods. */
#include "pipeline/align/pairing.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WINDOW = 32,       /* edges that judge an offset, and pairs that predict the next */
    SEEDS = 8,         /* edges that propose offsets, since any one may have no partner */
    LEAST_PATTERN = 4, /* pairs that can tell an offset without a prior */
    JUMP_EDGES = 8,    /* unpaired edges that are searched for another offset */
    LEAST_STRIDE = 16,
    MOST_KNOTS = 2048
};

static const double WINDOW_TOLERANCE = 0.03; /* as a share of the usual interval */
static const double PRIOR_TOLERANCE = 0.35;  /* as a share of the distance between offsets */
static const double WANDER = 20e-6;          /* of a clock's rate, while no pulse is seen */
static const double DEVIATIONS = 8;          /* median ones, which allow for jitter */

typedef struct pairing {
    plait_train from, to;
    double resolution;
    double coarse, fine; /* tolerances: in the window, and along a fitted line */
    plait_range window;  /* of `from` */
    double *offsets;     /* that fit the window, in order */
    int64_t offset_count;
    plait_clock_map *pairs;
} pairing;

/* to = from + offset + slope x (from - centre) */
typedef struct line {
    double centre, offset, slope;
} line;

static double predict(line of, double from) {
    return from + of.offset + of.slope * (from - of.centre);
}

static double offset_of(const double *pair) {
    return pair[PLAIT_CLOCK_TO] - pair[PLAIT_CLOCK_FROM];
}

/* By least squares. */
static line fit_line(plait_clock_map pairs, int64_t start, int64_t stop) {
    line fitted = {0};
    double spread = 0, covariance = 0;
    for (int64_t i = start; i < stop; i++) {
        fitted.centre += pairs.knots[i][PLAIT_CLOCK_FROM] / (double)(stop - start);
        fitted.offset += offset_of(pairs.knots[i]) / (double)(stop - start);
    }
    for (int64_t i = start; i < stop; i++) {
        double apart = pairs.knots[i][PLAIT_CLOCK_FROM] - fitted.centre;
        spread += apart * apart;
        covariance += apart * (offset_of(pairs.knots[i]) - fitted.offset);
    }
    fitted.slope = spread > 0 ? covariance / spread : 0;
    return fitted;
}

static int64_t count_before(plait_train train, double time) {
    int64_t low = 0, high = train.count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (train.times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static double find_nearest(plait_train train, double time) {
    int64_t next = plait_min(count_before(train, time), train.count - 1);
    double before = train.times[plait_max(next - 1, 0)], after = train.times[next];
    return time - before < after - time ? before : after;
}

static int64_t count_matches(const pairing *self, plait_range edges, double offset,
                             double tolerance) {
    int64_t count = 0;
    for (int64_t i = edges.start; i < edges.stop; i++) {
        double expected = self->from.times[i] + offset;
        count += fabs(find_nearest(self->to, expected) - expected) <= tolerance;
    }
    return count;
}

static plait_status find_usual_interval(plait_train train, double *interval) {
    double *intervals = plait_allocate((size_t)train.count, sizeof *intervals);
    if (!intervals)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 1; i < train.count; i++)
        intervals[i - 1] = train.times[i] - train.times[i - 1];
    *interval = plait_median(intervals, train.count - 1);
    plait_free(intervals);
    return PLAIT_OK;
}

/* Places the window around a time, and lists the offsets that match at least half as many of its
 * edges as the best does. Returns that most. `scores` has room for SEEDS of each edge of `to`. */
static int64_t list_offsets(pairing *self, double time, uint8_t *scores) {
    int64_t length = plait_min(WINDOW, self->from.count), seeds = plait_min(SEEDS, length);
    int64_t start =
        plait_clamp(count_before(self->from, time) - length / 2, 0, self->from.count - length);
    const double *seed = self->from.times + start + (length - seeds) / 2;
    int64_t best = 0, count = seeds * self->to.count;
    self->window = (plait_range){start, start + length};
    for (int64_t i = 0; i < count; i++) {
        self->offsets[i] = self->to.times[i / seeds] - seed[i % seeds];
        scores[i] = (uint8_t)count_matches(self, self->window, self->offsets[i], self->coarse);
        best = plait_max(best, scores[i]);
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (2 * (int64_t)scores[i] >= best)
            self->offsets[kept++] = self->offsets[i];
    plait_sort(self->offsets, kept);

    /* Several seeds propose each offset. Their median stands for them. */
    self->offset_count = 0;
    for (int64_t first = 0, next = 1; first < kept; first = next++) {
        while (next < kept && self->offsets[next] - self->offsets[next - 1] <= 2 * self->coarse)
            next++;
        self->offsets[self->offset_count++] = self->offsets[(first + next) / 2];
    }
    return best;
}

static double last_time(plait_train train) {
    return train.times[train.count - 1];
}

/* Tries the middle of where the prior makes the trains overlap, and then other places. */
static plait_status find_offsets(pairing *self, plait_prior prior, int64_t *matches) {
    double first = self->from.times[0], last = last_time(self->from);
    double shift = prior.from_origin - prior.to_origin;
    double places[] = {
        (fmax(first, self->to.times[0] - shift) + fmin(last, last_time(self->to) - shift)) / 2,
        (first + last) / 2,
        (3 * first + last) / 4,
        (first + 3 * last) / 4,
        first,
        last};
    int64_t fewer = plait_min(plait_min(self->from.count, self->to.count), WINDOW);
    int64_t needed = plait_max(plait_divide_up(fewer, 3), 2);
    uint8_t *scores = plait_allocate((size_t)self->to.count, SEEDS);
    self->offsets = plait_allocate((size_t)self->to.count, SEEDS * sizeof *self->offsets);
    *matches = 0;
    for (size_t i = 0; scores && self->offsets && i < PLAIT_COUNT(places) && *matches < needed; i++)
        *matches = list_offsets(self, places[i], scores);
    plait_status status = scores && self->offsets ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    plait_free(scores);
    if (status == PLAIT_OK && *matches < needed)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the %" PRId64 " edges of the first stream and the %" PRId64
                          " of the second are not those of one signal",
                          self->from.count, self->to.count);
    return status;
}

/* Fits a line to the window's matches by medians, so that a few wrong ones do not move it. Also
 * sets the fine tolerance. */
static line fit_window(pairing *self, double offset) {
    double times[WINDOW] = {0}, offsets[WINDOW] = {0}, values[WINDOW * WINDOW / 2] = {0};
    int64_t count = 0, slopes = 0;
    for (int64_t i = self->window.start; i < self->window.stop; i++) {
        times[count] = self->from.times[i];
        offsets[count] = find_nearest(self->to, times[count] + offset) - times[count];
        count += fabs(offsets[count] - offset) <= self->coarse;
    }
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < i; j++)
            if (times[i] - times[j] > self->coarse)
                values[slopes++] = (offsets[i] - offsets[j]) / (times[i] - times[j]);
    line fitted = {.centre = times[count / 2], .slope = plait_median(values, slopes)};
    for (int64_t i = 0; i < count; i++)
        values[i] = offsets[i] - fitted.slope * (times[i] - fitted.centre);
    fitted.offset = plait_median(values, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - fitted.offset);
    self->fine = fmax(2 * self->resolution, DEVIATIONS * plait_median(values, count));
    return fitted;
}

/* Appends pairs for the edges from `index` on, in the direction `step`. The first of them follow
 * `known`, and later ones the pairs before them. */
static void follow(pairing *self, line known, int64_t index, int64_t step) {
    plait_clock_map *pairs = self->pairs;
    int64_t first = pairs->count;
    double span = self->from.times[self->window.stop - 1] - self->from.times[self->window.start];
    double latest = known.centre;
    for (; index >= 0 && index < self->from.count; index += step) {
        double time = self->from.times[index], expected = predict(known, time);
        double found = find_nearest(self->to, expected), apart = fabs(time - latest);
        double tolerance = self->fine + apart * (WANDER + self->resolution / span);
        if (fabs(found - expected) >
            fmin(tolerance, fmax(self->fine, self->coarse / WINDOW_TOLERANCE / 4)))
            continue;
        pairs->knots[pairs->count][PLAIT_CLOCK_FROM] = latest = time;
        pairs->knots[pairs->count++][PLAIT_CLOCK_TO] = found;
        if (pairs->count - first >= WINDOW / 2)
            known = fit_line(*pairs, plait_max(first, pairs->count - WINDOW), pairs->count);
    }
}

static int compare_pairs(const void *one, const void *other) {
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* An edge that bounced has two times, of which the first counts. */
static void pair_all(pairing *self, double offset) {
    plait_clock_map *pairs = self->pairs;
    line known = fit_window(self, offset);
    int64_t middle = count_before(self->from, known.centre), kept = 0;
    pairs->count = 0;
    follow(self, known, middle, 1);
    follow(self, known, middle - 1, -1);
    qsort(pairs->knots, (size_t)pairs->count, sizeof *pairs->knots, compare_pairs);
    for (int64_t i = 0; i < pairs->count; i++)
        if (kept == 0 || pairs->knots[i][PLAIT_CLOCK_TO] > pairs->knots[kept - 1][PLAIT_CLOCK_TO])
            memmove(pairs->knots[kept++], pairs->knots[i], sizeof *pairs->knots);
    pairs->count = kept;
}

static double find_best_offset(const pairing *self) {
    double best = 0;
    for (int64_t i = 0, most = 0; i < self->offset_count; i++) {
        int64_t matches = count_matches(self, self->window, self->offsets[i], self->coarse);
        best = matches > most ? self->offsets[i] : best;
        most = plait_max(most, matches);
    }
    return best;
}

/* The least distance between two offsets that fit. It is infinite if only one does. */
static double find_spacing(const pairing *self) {
    double spacing = INFINITY;
    for (int64_t i = 1; i < self->offset_count; i++)
        spacing = fmin(spacing, self->offsets[i] - self->offsets[i - 1]);
    return spacing;
}

/* The drift is the same whichever offset is right, so the pairs in hand give it. */
static plait_status choose_offset(const pairing *self, plait_prior prior, double *chosen) {
    plait_clock_map pairs = *self->pairs;
    plait_train offsets = {self->offsets, self->offset_count};
    double spacing = offsets.count > 1 ? find_spacing(self) : self->coarse / WINDOW_TOLERANCE;
    if (!prior.known)
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA,
            "the pairing is ambiguous: the pulses repeat every %.3g s, and nothing tells "
            "when each stream started; give option `offset`",
            spacing);
    double span = pairs.knots[pairs.count - 1][PLAIT_CLOCK_FROM] - pairs.knots[0][PLAIT_CLOCK_FROM];
    double elapsed =
        prior.from_origin + self->from.times[(self->window.start + self->window.stop) / 2];
    double expected =
        prior.from_origin - prior.to_origin + elapsed * fit_line(pairs, 0, pairs.count).slope;
    double doubt = fabs(elapsed) * self->resolution / span;
    *chosen = find_nearest(offsets, expected);
    if (fabs(*chosen - expected) + doubt <= PRIOR_TOLERANCE * spacing)
        return PLAIT_OK;
    return PLAIT_FAIL(
        PLAIT_ERROR_DATA,
        "the pairing is ambiguous: the pulses repeat every %.3g s, and the nearest match is "
        "%.3g s (+-%.2g) from where the streams' starts put it; give option `offset`",
        spacing, fabs(*chosen - expected), doubt);
}

/* Whether the unpaired edges of a period of the first clock agree at some other offset. One that is
 * over half a repeat away does not count, since pulses that each stream missed in turn give it. */
static bool match_elsewhere(const pairing *self, double start, double stop, double offset) {
    plait_range from = {count_before(self->from, start), count_before(self->from, stop)};
    plait_range to = {count_before(self->to, start + offset),
                      count_before(self->to, stop + offset)};
    from.stop = plait_min(from.stop, from.start + JUMP_EDGES);
    to.stop = plait_min(to.stop, to.start + JUMP_EDGES);
    int64_t needed = plait_max((from.stop - from.start) / 2, LEAST_PATTERN);
    if (from.stop - from.start < needed || to.stop - to.start < needed)
        return false;
    pairing part = *self;
    part.to = (plait_train){self->to.times + to.start, to.stop - to.start};
    double slope = fit_line(*self->pairs, 0, plait_min(self->pairs->count, WINDOW)).slope;
    double length = self->from.times[from.stop - 1] - self->from.times[from.start];
    double tolerance = self->fine + fabs(slope) * length,
           reach = find_spacing(self) / 2 + self->coarse;
    for (int64_t i = from.start; i < from.stop; i++) {
        for (int64_t j = 0; j < part.to.count; j++) {
            double other = part.to.times[j] - self->from.times[i];
            if (fabs(other - offset) < reach &&
                count_matches(&part, from, other, tolerance) >= needed)
                return true;
        }
    }
    return false;
}

/* Samples that were lost without a trace, or a joint between runs, move the offset at a stroke. */
static plait_status check_pairs(const pairing *self) {
    plait_clock_map pairs = *self->pairs;
    for (int64_t i = 0; i <= pairs.count; i++) {
        const double *before = pairs.knots[plait_max(i - 1, 0)];
        double start =
            i > 0 ? before[PLAIT_CLOCK_FROM] + self->coarse
                  : fmax(self->from.times[0], self->to.times[0] - offset_of(before)) - self->coarse;
        double stop = i < pairs.count ? pairs.knots[i][PLAIT_CLOCK_FROM] - self->coarse : INFINITY;
        if (start < stop && match_elsewhere(self, start, stop, offset_of(before)))
            return PLAIT_FAIL(
                PLAIT_ERROR_DATA,
                "the clocks jump apart near %.1f s of the first stream, as if samples were "
                "lost or two runs were joined: align each part alone",
                i > 0 ? start : stop);
    }
    return PLAIT_OK;
}

static plait_status require_pairs(const pairing *self) {
    return self->pairs->count >= 2
               ? PLAIT_OK
               : PLAIT_FAIL(PLAIT_ERROR_DATA, "the streams have fewer than two edges in common");
}

/* Pairs the two trains of edges at the offset that fits best. If several offsets fit, or too few
 * edges matched to identify a pattern, chooses the offset with the prior and pairs them again. */
static plait_status pair(pairing *self, plait_prior prior) {
    double from_interval = 0, to_interval = 0;
    PLAIT_TRY(find_usual_interval(self->from, &from_interval));
    PLAIT_TRY(find_usual_interval(self->to, &to_interval));
    self->coarse = fmax(WINDOW_TOLERANCE * fmin(from_interval, to_interval), self->resolution);
    int64_t matches = 0;
    PLAIT_TRY(find_offsets(self, prior, &matches));
    double offset = find_best_offset(self);
    pair_all(self, offset);
    PLAIT_TRY(require_pairs(self));
    if (self->offset_count > 1 || matches < LEAST_PATTERN) {
        PLAIT_TRY(choose_offset(self, prior, &offset));
        pair_all(self, offset);
        PLAIT_TRY(require_pairs(self));
    }
    return check_pairs(self);
}

plait_status plait_pair_trains(plait_train from, plait_train to, double resolution,
                               plait_prior prior, plait_clock_map *pairs) {
    if (from.count < 2 || to.count < 2)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "each stream needs two edges or more, but the first has %" PRId64
                          " and the second %" PRId64,
                          from.count, to.count);
    pairs->knots = plait_allocate((size_t)from.count, sizeof *pairs->knots);
    if (!pairs->knots)
        return PLAIT_ERROR_MEMORY;
    pairing self = {.from = from, .to = to, .resolution = resolution, .pairs = pairs};
    plait_status status = pair(&self, prior);
    plait_free(self.offsets);
    return status;
}

/* Each knot is at a pair, on the line through four strides of pairs around it. */
static void place_knots(plait_clock_map pairs, int64_t stride, plait_clock_map *map) {
    int64_t length = plait_min(4 * stride, pairs.count);
    map->count = plait_divide_up(pairs.count - 1, stride) + 1;
    for (int64_t i = 0; i < map->count; i++) {
        int64_t index = i * (pairs.count - 1) / (map->count - 1);
        int64_t start = plait_clamp(index - length / 2, 0, pairs.count - length);
        double time = pairs.knots[index][PLAIT_CLOCK_FROM];
        map->knots[i][PLAIT_CLOCK_FROM] = time;
        map->knots[i][PLAIT_CLOCK_TO] = predict(fit_line(pairs, start, start + length), time);
    }
}

static double find_residual(plait_clock_map map, const double *pair) {
    return pair[PLAIT_CLOCK_TO] -
           plait_clock_map_convert(map, PLAIT_CLOCK_FROM, pair[PLAIT_CLOCK_FROM]);
}

/* Returns the covariance of each residual with the next. Jitter leaves it near zero, but a map that
 * is too stiff for the clocks does not. */
static double measure(plait_clock_map pairs, plait_clock_map map,
                      plait_alignment_summary *summary) {
    double squares = 0, products = 0, last = 0;
    summary->max_residual = 0;
    for (int64_t i = 0; i < pairs.count; i++) {
        double residual = find_residual(map, pairs.knots[i]);
        squares += residual * residual;
        products += residual * last;
        summary->max_residual = fmax(summary->max_residual, fabs(residual));
        last = residual;
    }
    summary->rms_residual = sqrt(squares / (double)pairs.count);
    return products / (double)pairs.count;
}

plait_status plait_fit_clock_map(plait_clock_map pairs, double resolution, plait_clock_map *map,
                                 plait_alignment_summary *summary) {
    map->knots = plait_allocate((size_t)pairs.count, sizeof *map->knots);
    if (!map->knots)
        return PLAIT_ERROR_MEMORY;
    int64_t shortest = plait_divide_up(pairs.count, MOST_KNOTS);
    for (int64_t stride = plait_max(shortest, LEAST_STRIDE); stride >= shortest; stride /= 2) {
        place_knots(pairs, stride, map);
        double covariance = measure(pairs, *map, summary);
        if (summary->max_residual <= resolution ||
            2 * covariance < summary->rms_residual * summary->rms_residual)
            break;
    }
    const double *first = map->knots[0], *last = map->knots[map->count - 1];
    summary->pairs = pairs.count;
    summary->offset = plait_clock_map_convert(*map, PLAIT_CLOCK_FROM, 0);
    summary->drift_ppm =
        (offset_of(first) - offset_of(last)) / (last[PLAIT_CLOCK_TO] - first[PLAIT_CLOCK_TO]) * 1e6;
    return plait_clock_map_check(*map);
}
