#include "dsp/codec/codec.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/narrow/narrow.h"
#include "dsp/routine.h"

#include <stdatomic.h>

/* A run of consecutive channels that map to consecutive columns, over the frames of one task. */
typedef struct run {
    int64_t frames, count;
    int64_t stored, stored_pitch; /* the index of its first stored value */
    float *values;                /* in the frame numbered 0 */
    int64_t first, pitch;
    const float *scale, *bias;
    float least;
} run;

/* Looks up the run that starts at `channel` in the map. A place of `width` or more is a digital
 * channel, whose values are in the digital buffer and not in the frames. */
static run find_run(const plait_routine_job *job, int64_t task, int64_t channel) {
    const plait_codec_params *params = job->params;
    const float *map = (const float *)job->data[PLAIT_CODEC_MAP] + channel;
    int64_t channels = params->channels, frame = task * plait_codec_task_frames(params);
    int64_t place = (int64_t)map[PLAIT_MAP_PLACE * channels];
    bool digital = place >= params->width;
    float *values = job->data[digital ? PLAIT_CODEC_DIGITAL : PLAIT_CODEC_SIGNAL];
    int64_t pitch = digital ? params->digital : params->pitch;
    return (run){
        .frames = plait_min(plait_codec_task_frames(params), params->frames - frame),
        .count = (int64_t)map[PLAIT_MAP_RUN * channels],
        .stored = frame * channels + channel,
        .stored_pitch = channels,
        .values = values + (digital ? place - params->width : place),
        .first = frame,
        .pitch = pitch,
        .scale = map + PLAIT_MAP_SCALE * channels,
        .bias = map + PLAIT_MAP_BIAS * channels,
        .least = params->least,
    };
}

enum {
    MERGED_FRAMES = 4 * PLAIT_STRIP
};

typedef struct merged_map {
    float scale[MERGED_FRAMES * PLAIT_MOST_NARROW_COLUMNS],
        bias[MERGED_FRAMES * PLAIT_MOST_NARROW_COLUMNS];
} merged_map;

/* Treats many narrow frames as one long frame, so that they fill vectors, if both the stored frames
 * and the signal are contiguous. */
static run merge_frames(run of, merged_map *map) {
    if (of.count > PLAIT_MOST_NARROW_COLUMNS || of.count != of.pitch ||
        of.count != of.stored_pitch || of.frames % MERGED_FRAMES != 0)
        return of;
    int64_t count = MERGED_FRAMES * of.count;
    for (int64_t i = 0, column = 0; i < count; i++) {
        map->scale[i] = of.scale[column];
        map->bias[i] = of.bias[column];
        column = column + 1 < of.count ? column + 1 : 0;
    }
    of.frames /= MERGED_FRAMES;
    of.first /= MERGED_FRAMES;
    of.count = of.pitch = of.stored_pitch = count;
    of.scale = map->scale;
    of.bias = map->bias;
    return of;
}

/* A run is walked in steps of `lanes`: whole vectors, of which the last overlaps the one before,
 * or single values where the run is shorter than a vector. */
PLAIT_INLINE vfloat load(const float *from, int lanes) {
    return lanes == 1 ? vsplat(*from) : vload(from);
}

PLAIT_INLINE void store(float *to, vfloat values, int lanes) {
    if (lanes == 1)
        *to = values[0];
    else
        vstore(to, values);
}

PLAIT_INLINE vfloat load_stored(const void *stored, int64_t at, bool int16, int lanes) {
    if (!int16)
        return load((const float *)stored + at, lanes);
    const int16_t *from = (const int16_t *)stored + at;
    return lanes == 1 ? vsplat(*from) : __builtin_convertvector(vload_int16(from), vfloat);
}

/* Prefetches both sides: neither is in cache, and hardware prefetching comes too late. */
PLAIT_INLINE void prefetch_ahead(const void *stored, int64_t at, bool int16, const float *values) {
    const int64_t bytes = 2048, size = int16 ? sizeof(int16_t) : sizeof(float);
    __builtin_prefetch((const char *)stored + at * size + bytes);
    __builtin_prefetch((const char *)values + bytes);
}

/* Returns whether every value was acceptable. */
PLAIT_INLINE bool decode_run(const void *stored, run of, bool int16, int lanes) {
    vint accepted = vfirst(PLAIT_LANES);
    for (int64_t frame = 0; frame < of.frames; frame++) {
        float *values = of.values + (of.first + frame) * of.pitch;
        for (int64_t next = 0; next < of.count; next += lanes) {
            int64_t i = plait_min(next, of.count - lanes);
            int64_t at = of.stored + frame * of.stored_pitch + i;
            vfloat value = vfma(load_stored(stored, at, int16, lanes), load(of.scale + i, lanes),
                                load(of.bias + i, lanes));
            prefetch_ahead(stored, at, int16, values + i);
            vint fits = vabs(value) < PLAIT_SIGNAL_CEILING;
            accepted &= fits;
            store(values + i, (vfloat)((vint)vflush(value) & fits), lanes);
        }
    }
    return vsum_int(accepted) == -PLAIT_LANES;
}

/* Finds the first invalid value of a run that had one, and reports it in the counters. */
static void note_fault(const plait_routine_job *job, run of, bool int16) {
    for (int64_t i = 0; i < of.frames * of.count; i++) {
        int64_t column = i % of.count, at = of.stored + i / of.count * of.stored_pitch + column;
        vfloat value = vfma(load_stored(job->data[PLAIT_CODEC_STORED], at, int16, 1),
                            vsplat(of.scale[column]), vsplat(of.bias[column]));
        if (vabs(value)[0] < PLAIT_SIGNAL_CEILING || of.scale[column] == 0)
            continue;
        plait_counter_min(job->data[PLAIT_CODEC_COUNTERS], PLAIT_COUNTER_FAULT, at);
        return;
    }
}

PLAIT_INLINE void decode(const plait_routine_job *job, int64_t task, bool int16) {
    const plait_codec_params *params = job->params;
    const void *stored = job->data[PLAIT_CODEC_STORED];
    int64_t first = task * PLAIT_CODEC_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_CODEC_TASK_FRAMES, params->frames);
    if (params->analogue < params->width && params->pitch >= params->width) {
        float *last_strip = (float *)job->data[PLAIT_CODEC_SIGNAL] + params->width - PLAIT_STRIP;
        for (int64_t frame = first; frame < stop; frame++)
            memset(last_strip + frame * params->pitch, 0, PLAIT_STRIP * sizeof(float));
    }
    for (int64_t channel = 0; channel < params->channels;) {
        merged_map map;
        run of = merge_frames(find_run(job, task, channel), &map);
        if (!(of.count < PLAIT_LANES ? decode_run(stored, of, int16, 1)
                                     : decode_run(stored, of, int16, PLAIT_LANES)))
            note_fault(job, of, int16);
        channel += of.count;
    }
}

void PLAIT_VECTOR_NAME(plait_decode_int16)(void *context, int64_t index) {
    decode(context, index, true);
}

void PLAIT_VECTOR_NAME(plait_decode_float32)(void *context, int64_t index) {
    decode(context, index, false);
}

/* Returns the mask of the values that were clamped. */
PLAIT_INLINE vint store_int16(int16_t *to, vfloat values, int lanes) {
    /* Floats this large are one apart, so the sum is rounded to an integer, half to even. */
    const vfloat rounder = vsplat(0x1.8p23F);
    vfloat rounded = values + rounder;
    vfloat kept = vmin(vmax(rounded, rounder + INT16_MIN), rounder + INT16_MAX);
    vint integers = (vint)kept - (vint)rounder;
    if (lanes == 1)
        *to = (int16_t)integers[0];
    else
        vstore_int16(to, integers);
    return kept != rounded;
}

/* Returns how many values were clamped. */
PLAIT_INLINE int32_t encode_run(void *stored, run of, bool int16, int lanes) {
    vint clipped = {0};
    for (int64_t frame = 0; frame < of.frames; frame++) {
        const float *values = of.values + (of.first + frame) * of.pitch;
        for (int64_t next = 0; next < of.count; next += lanes) {
            int64_t i = plait_min(next, of.count - lanes);
            int64_t at = of.stored + frame * of.stored_pitch + i;
            vfloat value =
                vfma(load(values + i, lanes), load(of.scale + i, lanes), load(of.bias + i, lanes));
            prefetch_ahead(stored, at, int16, values + i);
            if (!int16)
                store((float *)stored + at, (vfloat)((vint)value & (vabs(value) >= of.least)),
                      lanes);
            else if (i == next)
                clipped -= store_int16((int16_t *)stored + at, value, lanes);
            else
                clipped -=
                    store_int16((int16_t *)stored + at, value, lanes) & ~vfirst((int)(next - i));
        }
    }
    return lanes == 1 ? clipped[0] : vsum_int(clipped);
}

PLAIT_INLINE void encode(const plait_routine_job *job, int64_t task, bool int16) {
    const plait_codec_params *params = job->params;
    void *stored = job->data[PLAIT_CODEC_STORED];
    int32_t clipped = 0;
    for (int64_t channel = 0; channel < params->channels;) {
        merged_map map;
        run of = merge_frames(find_run(job, task, channel), &map);
        clipped += of.count < PLAIT_LANES ? encode_run(stored, of, int16, 1)
                                          : encode_run(stored, of, int16, PLAIT_LANES);
        channel += of.count;
    }
    if (clipped > 0)
        atomic_fetch_add((atomic_uint *)job->data[PLAIT_CODEC_COUNTERS] + PLAIT_COUNTER_CLIPPED,
                         (unsigned)clipped);
}

void PLAIT_VECTOR_NAME(plait_encode_int16)(void *context, int64_t index) {
    encode(context, index, true);
}

void PLAIT_VECTOR_NAME(plait_encode_float32)(void *context, int64_t index) {
    encode(context, index, false);
}
