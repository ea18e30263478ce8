#include "dsp/reference/common.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

#include <math.h>

/* The columns of one frame: whole vectors, and a last one of which only some lanes count. */
typedef struct row {
    float *values;
    int count, last;
    vint in_last;
} row;

PLAIT_INLINE vfloat last_vector(const row *of, float filler) {
    return vselect(of->in_last, vload(of->values + of->last), vsplat(filler));
}

PLAIT_INLINE float find_mean(const row *of, float reciprocal) {
    vfloat sums[PLAIT_STRIP_VECTORS] = {0};
    for (int strip = 0; strip < of->count; strip += PLAIT_STRIP) {
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_STRIP_VECTORS; i++) {
            int at = strip + i * PLAIT_LANES;
            if (at <= of->last)
                sums[i] += at < of->last ? vload(of->values + at) : last_vector(of, 0);
        }
    }
    for (int half = PLAIT_STRIP_VECTORS / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            sums[i] += sums[i + half];
    /* One Newton step makes the product with the reciprocal as accurate as a division. */
    vfloat sum = vsplat(vsum(sums[0])), mean = sum * reciprocal;
    return vfma(vfma(-mean, vsplat((float)of->count), sum), vsplat(reciprocal), mean)[0];
}

PLAIT_INLINE int count_below(const row *of, float pivot) {
    vint counts[2] = {last_vector(of, INFINITY) < pivot};
    int at = 0;
    for (; at + 4 * PLAIT_LANES <= of->last; at += 4 * PLAIT_LANES) {
        PLAIT_UNROLL
        for (int64_t i = 0; i < 4; i++)
            counts[i % 2] += vload(of->values + at + i * PLAIT_LANES) < pivot;
    }
    for (; at < of->last; at += PLAIT_LANES)
        counts[0] += vload(of->values + at) < pivot;
    return -vsum_int(counts[0] + counts[1]);
}

typedef struct neighbours {
    float least; /* of the values at or above one bound */
    float most;  /* of those below another */
} neighbours;

PLAIT_INLINE neighbours find_neighbours(const row *of, float floor, float ceiling) {
    const vfloat infinity = vsplat(INFINITY);
    vfloat least = infinity, most = -infinity;
    for (int at = 0; at <= of->last; at += PLAIT_LANES) {
        vfloat values = at < of->last ? vload(of->values + at) : last_vector(of, INFINITY);
        least = vmin(least, vselect(values < floor, infinity, values));
        most = vmax(most, vselect(values < ceiling, values, -infinity));
    }
    return (neighbours){vleast(least), vmost(most)};
}

/* An estimate of the median, and of the spacing of values near it, for a normal distribution. */
typedef struct estimate {
    float centre, spacing;
} estimate;

/* The mean uses every value, since it must be close. The deviation uses only a subset. */
PLAIT_INLINE estimate estimate_median(const row *of, float reciprocal) {
    float origin = of->values[0];
    vfloat first = last_vector(of, origin) - origin;
    vfloat sums[4] = {first}, squares = first * first;
    int at = 0, sampled = of->count - of->last;
    for (; at + 4 * PLAIT_LANES <= of->last; at += 4 * PLAIT_LANES, sampled += PLAIT_LANES) {
        PLAIT_UNROLL
        for (int64_t i = 0; i < 4; i++)
            sums[i] += vload(of->values + at + i * PLAIT_LANES) - origin;
        vfloat values = vload(of->values + at) - origin;
        squares += values * values;
    }
    for (; at < of->last; at += PLAIT_LANES, sampled += PLAIT_LANES) {
        vfloat values = vload(of->values + at) - origin;
        sums[0] += values;
        squares += values * values;
    }
    float mean = vsum((sums[0] + sums[1]) + (sums[2] + sums[3])) * reciprocal;
    float deviation = sqrtf(fabsf(vsum(squares) / (float)sampled - mean * mean));
    return (estimate){origin + mean, 2.5F * deviation * reciprocal};
}

/* The midpoint of two floats in the order of their bits, so that bisection ends within 32 steps. */
static float middle_float(float low, float high) {
    int32_t keys[2];
    memcpy(keys, (float[]){low, high}, sizeof keys);
    for (int i = 0; i < 2; i++)
        keys[i] = keys[i] < 0 ? keys[i] ^ INT32_MAX : keys[i];
    int32_t bits = keys[0] / 2 + keys[1] / 2;
    bits = bits < 0 ? bits ^ INT32_MAX : bits;
    memcpy(&low, &bits, sizeof low);
    return low;
}

/* The search's bracket: `below` values are less than `low`, and `above` values are less than
 * `ceiling`, none of them greater than `high`. The wanted rank is at least `below`, and less than
 * `above`. */
typedef struct bracket {
    float low, high, ceiling;
    int below, above;
} bracket;

enum {
    GUESSES = 4,        /* pivots taken from the estimate, while the bracket is unbounded */
    INTERPOLATIONS = 12 /* pivots before interpolation gives way to bisection */
};

/* Selection by interpolation search: looks for a pivot that has half of the values below it, by
 * counting with vectors. The estimate affects only the time; the result is exact.
 * `reciprocal` is 1 / count. */
PLAIT_INLINE float find_median(const row *of, float reciprocal) {
    int rank = of->count / 2;
    bool odd = of->count % 2;
    float goal = 0.5F * (float)of->count;
    estimate guess = estimate_median(of, reciprocal);
    bracket range = {
        .low = -INFINITY, .high = INFINITY, .ceiling = INFINITY, .below = 0, .above = of->count};
    float pivot = guess.centre;
    for (int tries = 1;; tries++) {
        int count = count_below(of, pivot);
        if (count == rank || (odd && count == rank + 1)) {
            neighbours middle = find_neighbours(of, pivot, pivot);
            return !odd ? 0.5F * (middle.most + middle.least)
                        : (count == rank ? middle.least : middle.most);
        }
        bool stalled = count == range.below || count == range.above;
        if (count < rank)
            range = (bracket){.low = pivot,
                              .high = range.high,
                              .ceiling = range.ceiling,
                              .below = count,
                              .above = range.above};
        else
            range = (bracket){.low = range.low,
                              .high = pivot,
                              .ceiling = pivot,
                              .below = range.below,
                              .above = count};

        bool unbounded = isinf(range.high - range.low);
        if (unbounded && !stalled && tries < GUESSES) {
            pivot += (goal - (float)count) * guess.spacing;
            continue;
        }
        if (unbounded || stalled) { /* shrink to actual values: no pivot separates ties */
            neighbours ends = find_neighbours(of, range.low, range.ceiling);
            if (!(ends.least < ends.most))
                return ends.most;
            range.low = ends.least;
            range.high = ends.most;
        }
        float fraction = (goal - (float)range.below) / (float)(range.above - range.below);
        pivot = tries < INTERPOLATIONS ? range.low + fraction * (range.high - range.low)
                                       : middle_float(range.low, range.high);
        if (!(pivot > range.low && pivot <= range.high))
            pivot = range.high;
    }
}

typedef float finder(const row *of, float reciprocal);

PLAIT_INLINE row make_row(float *values, int count) {
    int last = (int)plait_round_down(count - 1, PLAIT_LANES);
    return (row){.values = values, .count = count, .last = last, .in_last = vfirst(count - last)};
}

PLAIT_INLINE void subtract_within(const row *of, float reference) {
    for (int at = 0; at < of->last; at += PLAIT_LANES)
        vstore(of->values + at, vflush(vload(of->values + at) - reference));
    vfloat values = vload(of->values + of->last);
    vstore(of->values + of->last, vselect(of->in_last, vflush(values - reference), values));
}

PLAIT_INLINE void subtract_listed(float *frame, const int32_t *lists, int64_t groups, float *spare,
                                  finder find) {
    const int32_t *owners = lists + groups * PLAIT_GROUP_FIELDS, *fields = lists;
    for (int32_t group = 0; group < groups; group++, fields += PLAIT_GROUP_FIELDS) {
        const int32_t *sources = lists + fields[PLAIT_GROUP_SOURCES];
        row of = make_row(spare, fields[PLAIT_GROUP_COUNT]);
        for (int i = 0; i < of.count; i++)
            spare[i] = frame[sources[i]];
        float reciprocal = 0;
        memcpy(&reciprocal, &fields[PLAIT_GROUP_RECIPROCAL], sizeof reciprocal);
        float reference = find(&of, reciprocal);
        for (int at = fields[PLAIT_GROUP_START]; at < fields[PLAIT_GROUP_STOP]; at += PLAIT_LANES) {
            vint owned = vload_int(owners + at) == group;
            vfloat values = vload(frame + at);
            vstore(frame + at, vselect(owned, vflush(values - reference), values));
        }
    }
}

PLAIT_INLINE void subtract(const plait_routine_job *job, int64_t task, finder find) {
    const plait_common_params *params = job->params;
    row of = make_row(NULL, params->columns);
    int64_t first = task * PLAIT_COMMON_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_COMMON_TASK_FRAMES, params->frames);
    for (int64_t frame = first; frame < stop; frame++) {
        of.values = (float *)job->data[0] + frame * params->pitch;
        if (params->groups)
            subtract_listed(of.values, job->data[1], params->groups,
                            (float *)job->data[2] + task * params->pitch, find);
        else
            subtract_within(&of, find(&of, params->reciprocal));
        plait_common_clear(params, of.values);
    }
}

void PLAIT_VECTOR_NAME(plait_subtract_mean)(void *context, int64_t index) {
    subtract(context, index, find_mean);
}

void PLAIT_VECTOR_NAME(plait_subtract_median)(void *context, int64_t index) {
    subtract(context, index, find_median);
}
