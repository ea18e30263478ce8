#include "dsp/reference/common_vector.h"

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
    /* One correction makes the product as good as a quotient. */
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

/* Where the median would be if the values were normally distributed. */
typedef struct estimate {
    float centre, spacing;
} estimate;

/* The centre must be close, but a sample is enough for the spacing. */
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

/* The middle of the floats from `low` to `high`, counted one by one. */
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

/* `below` values lie under `low`, and `above` under `ceiling`; none of the latter exceeds `high`.
 * The rank that is sought is at least `below`, and less than `above`. */
typedef struct bracket {
    float low, high, ceiling;
    int below, above;
} bracket;

enum {
    GUESSES = 4,        /* before the search gives up on the estimate */
    INTERPOLATIONS = 12 /* before it takes the slow way that is sure */
};

/* Searches for a pivot that has half of the values below it. Only the time depends on the guesses:
 * the result is exact. */
PLAIT_INLINE float find_median(const row *of, float reciprocal) {
    int rank = of->count / 2;
    bool odd = of->count % 2;
    float goal = 0.5F * (float)of->count;
    estimate guess = estimate_median(of, reciprocal);
    bracket range = {-INFINITY, INFINITY, INFINITY, 0, of->count};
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
            range = (bracket){pivot, range.high, range.ceiling, count, range.above};
        else
            range = (bracket){range.low, pivot, pivot, range.below, count};

        bool open = isinf(range.high - range.low);
        if (open && !stalled && tries < GUESSES) {
            pivot += (goal - (float)count) * guess.spacing;
            continue;
        }
        if (open || stalled) { /* there may be ties, which no pivot parts */
            neighbours ends = find_neighbours(of, range.low, range.ceiling);
            if (!(ends.least < ends.most))
                return ends.most;
            range.low = ends.least;
            range.high = ends.most;
        }
        float share = (goal - (float)range.below) / (float)(range.above - range.below);
        pivot = tries < INTERPOLATIONS ? range.low + share * (range.high - range.low)
                                       : middle_float(range.low, range.high);
        if (!(pivot > range.low && pivot <= range.high))
            pivot = range.high;
    }
}

typedef float finder(const row *of, float reciprocal);

PLAIT_INLINE row make_row(float *values, int count) {
    int last = (int)plait_round_down(count - 1, PLAIT_LANES);
    return (row){values, count, last, vfirst(count - last)};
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
    const plait_common_shape *shape = job->shape;
    row of = make_row(NULL, shape->columns);
    int64_t first = task * PLAIT_COMMON_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_COMMON_TASK_FRAMES, shape->frames);
    for (int64_t frame = first; frame < stop; frame++) {
        of.values = (float *)job->data[0] + frame * shape->pitch;
        if (shape->groups)
            subtract_listed(of.values, job->data[1], shape->groups,
                            (float *)job->data[2] + task * shape->pitch, find);
        else
            subtract_within(&of, find(&of, shape->reciprocal));
        plait_common_clear(shape, of.values);
    }
}

void PLAIT_VECTOR_NAME(plait_subtract_mean)(void *context, int64_t index) {
    subtract(context, index, find_mean);
}

void PLAIT_VECTOR_NAME(plait_subtract_median)(void *context, int64_t index) {
    subtract(context, index, find_median);
}
